# Yen's Q3 by mirt, for `residuals.py`.
#
# Usage: Rscript mirt_q3.R SCORES.csv MODEL OUT.csv. A blank is -1. Writes the square matrix.

suppressPackageStartupMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[1], header = FALSE, na.strings = "-1")
type <- c(rasch = "Rasch", `2pl` = "2PL", pcm = "Rasch", gpcm = "gpcm")[[arguments[2]]]

fit <- mirt(scores, 1, itemtype = type, quadpts = 121, TOL = 1e-5, verbose = FALSE,
            technical = list(NCYCLES = 5000, theta_lim = c(-10, 10)))
stopifnot(extract.mirt(fit, "converged"))
q3 <- unclass(residuals(fit, type = "Q3", verbose = FALSE))
write.table(q3, arguments[3], sep = ",", row.names = FALSE, col.names = FALSE, na = "nan")
