# Marginal maximum likelihood by mirt, for `agreement.py`.
#
# Usage: Rscript mirt.R SCORES.csv MODEL OUT.csv. Writes one row for each item: its slope, its
# guessing probability and its steps, on mirt's own scale.

suppressPackageStartupMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[1], header = FALSE)
model <- arguments[2]
type <- c(rasch = "Rasch", `2pl` = "2PL", `3pl` = "3PL", pcm = "Rasch", gpcm = "gpcm")[[model]]

specification <- sprintf("F = 1-%d", ncol(scores))
if (model == "3pl") {
  # Even a large sample says little about guessing on an easy item, so mirt gets a prior like ours:
  # a normal for the logit of c, with the mean and SD that it has under Beta(4, 12).
  specification <- sprintf("%s\nPRIOR = (1-%d, g, norm, %f, %f)", specification, ncol(scores),
                           digamma(4) - digamma(12), sqrt(trigamma(4) + trigamma(12)))
}
fit <- mirt(scores, mirt.model(specification), itemtype = type, quadpts = 121, TOL = 1e-5,
            verbose = FALSE, technical = list(NCYCLES = 5000, theta_lim = c(-8, 8)))
stopifnot(extract.mirt(fit, "converged"))

items <- coef(fit, IRTpars = TRUE, simplify = TRUE)$items
guessing <- if (model == "3pl") items[, "g"] else 0
table <- cbind(items[, "a"], guessing, items[, startsWith(colnames(items), "b")])
write.table(table, arguments[3], sep = ",", row.names = FALSE, col.names = FALSE)
