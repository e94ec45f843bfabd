# The EAP reliability of the general factor of a testlet model by mirt, for `testlets.py`.
#
# Usage: Rscript mirt_testlet.R SCORES.csv MODEL OUT.csv BUNDLE... with each item's bundle numbered
# from 1. Writes the reliability with independent items, that with the bundles, and
# the SDs of the general factor and of each bundle's effect, at a geometric mean slope of one.

suppressPackageStartupMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[1], header = FALSE, na.strings = "-1")
rasch <- c(rasch = TRUE, `2pl` = FALSE)[[arguments[2]]]
bundle <- as.integer(arguments[-(1:3)])

reliability <- function(fit, ...) {
  stopifnot(extract.mirt(fit, "converged"))
  eap <- fscores(fit, full.scores.SE = TRUE, ...)
  empirical_rxx(eap)[[1]]
}

independent <- mirt(scores, 1, itemtype = if (rasch) "Rasch" else "2PL", quadpts = 121, TOL = 1e-5,
                    verbose = FALSE, technical = list(NCYCLES = 5000, theta_lim = c(-10, 10)))

# An item has one slope for the trait and for its bundle's effect, whose variance is free. Under
# Rasch all items have the same slope.
values <- bfactor(scores, bundle, pars = "values")
slopes <- grepl("^a[0-9]+$", values$name) & values$est
variances <- values$name %in% paste0("COV_", 11 * (1 + seq(max(bundle))))
values$value[slopes] <- 1
values$value[variances] <- 0.3
values$est[variances] <- TRUE
equal <- unname(split(values$parnum[slopes], if (rasch) 1 else values$item[slopes]))
# On a coarse grid, a small variance that few persons hold in place collapses to zero.
points <- if (nrow(scores) < 1000) 41 else 21
testlet <- bfactor(scores, bundle, pars = values, constrain = equal, quadpts = points, TOL = 1e-4,
                   verbose = FALSE, technical = list(NCYCLES = 5000, theta_lim = c(-5, 5)))

found <- coef(testlet, simplify = TRUE)
sds <- sqrt(diag(found$cov)) * exp(mean(log(found$items[, "a1"])))
bundled <- reliability(testlet, QMC = TRUE, quadpts = 5000)
write(c(reliability(independent, quadpts = 121, theta_lim = c(-10, 10)), bundled, sds),
      arguments[3], ncolumns = 1)
