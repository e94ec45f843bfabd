# Groups' means and their errors by TAM or lme4, against the clock, for `groups.py timing`.
#
# Usage: Rscript timed.R TABLE.csv METHOD OUT.csv. The table has the columns group and item_*.
# Writes, one to a line: wall seconds, CPU seconds, peak kB, and then each group's mean.

arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[2]
here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
if (method == "glmer") {
  source(file.path(here, "glmer.R"))
} else {
  suppressPackageStartupMessages(library(TAM))
}
table <- read.csv(arguments[1])
set.seed(1)

by_glmer <- function() subset(multilevel(table, 0), what == "group")

by_tam <- function() {
  scores <- table[startsWith(names(table), "item_")]
  group <- as.integer(factor(table$group))
  sizes <- tabulate(group)
  total <- rowSums(scores)
  regressors <- switch(method,
    `tam-factor` = model.matrix(~ factor(group))[, -1, drop = FALSE],
    `tam-means` = scale((rowsum(total, group)[group] - total) / (sizes[group] - 1)))
  fit <- tam.mml(scores, Y = regressors, group = if (method == "tam-groups") group, verbose = FALSE)
  # On the model's own nodes. The default draws 2,000, and holds them all for every person.
  drawn <- tam.pv(fit, 10, normal.approx = TRUE, theta.model = TRUE, verbose = FALSE)
  values <- as.matrix(drawn$pv[-1])
  means <- rowsum(values, group) / sizes
  sampling <- rowsum((values - means[group, ])^2, group) / (sizes * (sizes - 1))
  data.frame(mean = rowMeans(means), sd = sqrt(rowMeans(sampling) + 1.1 * apply(means, 1, var)))
}

spent <- system.time(found <- if (method == "glmer") by_glmer() else by_tam())
peak <- gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))
cpu <- spent[["user.self"]] + spent[["sys.self"]]
writeLines(c(spent[["elapsed"]], cpu, peak, found$mean), arguments[3])
