# Weighted means of plausible values by survey and mitools, for `survey.py`.
#
# Usage: Rscript survey.R TABLE.csv TYPE OUT.csv. The table has the columns group, weight, cluster,
# stratum, pv_* and perhaps rep_*. TYPE is "linearised" or a type of svrepdesign. Writes each
# group's mean and standard error.

suppressPackageStartupMessages({library(survey); library(mitools)})
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
type <- arguments[2]

design <- if (type == "linearised") {
  svydesign(~cluster, strata = ~stratum, weights = ~weight, data = table, nest = TRUE)
} else {
  count <- length(grep("^rep_", names(table)))
  suppressWarnings(svrepdesign(
    data = table, weights = ~weight, repweights = "rep_", type = type, mse = TRUE,
    rho = if (type == "Fay") 0.5, scale = if (type == "JK1") (count - 1) / count))
}
each <- lapply(grep("^pv_", names(table), value = TRUE),
               function(pv) svyby(reformulate(pv), ~group, design, svymean))
combined <- MIcombine(lapply(each, coef), lapply(each, function(x) diag(SE(x)^2, nrow(x))))
write.table(cbind(coef(combined), sqrt(diag(vcov(combined)))), arguments[3], sep = ",",
            row.names = FALSE, col.names = FALSE)
