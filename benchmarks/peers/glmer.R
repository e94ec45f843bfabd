# The multilevel Rasch model by lme4, for `groups.py agreement` and `timed.R`.
#
# Usage: Rscript glmer.R TABLE.csv NAGQ OUT.csv. The table has the columns group, item_* and perhaps
# x_*. Writes a row for the SDs between and within, for each slope, and for each group's mean about
# the mean item at average covariates.

suppressPackageStartupMessages(library(lme4))

multilevel <- function(table, points) {
  scores <- as.matrix(table[startsWith(names(table), "item_")])
  covariates <- names(table)[startsWith(names(table), "x_")]
  person <- c(row(scores))
  long <- data.frame(score = c(scores), item = factor(col(scores)), person = factor(person),
                     group = factor(table$group)[person])
  for (name in covariates) long[[name]] <- (table[[name]] - mean(table[[name]]))[person]
  terms <- c("0", "item", covariates, "(1 | group)", "(1 | person)")
  fit <- glmer(reformulate(terms, "score"), long, binomial, nAGQ = points,
               control = glmerControl(optimizer = "nloptwrap", calc.derivs = FALSE))

  groups <- ranef(fit, whichel = "group", condVar = TRUE)$group
  origin <- mean(fixef(fit)[seq_len(ncol(scores))])
  errors <- if (length(covariates)) sqrt(diag(vcov(fit)))[covariates]
  data.frame(
    what = rep(c("between", "within", "slope", "group"), c(1, 1, length(covariates), nrow(groups))),
    mean = c(sqrt(unlist(VarCorr(fit))[c("group", "person")]), fixef(fit)[covariates],
             origin + groups[, 1]),
    sd = c(NA, NA, errors, sqrt(attr(groups, "postVar"))))
}

if (sys.nframe() == 0) {
  arguments <- commandArgs(trailingOnly = TRUE)
  found <- multilevel(read.csv(arguments[1]), as.integer(arguments[2]))
  write.csv(found, arguments[3], row.names = FALSE)
}
