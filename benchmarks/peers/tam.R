# Groups' Rasch means by TAM, for `groups.py agreement`.
#
# Usage: Rscript tam.R TABLE.csv METHOD OUT.csv. The table has the columns group, weight and item_*.
# METHOD is "regression", with one variance, or "groups", with one for each. Writes each group's
# mean about the mean item, its SD, and two standard errors of the mean.

suppressPackageStartupMessages(library(TAM))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
scores <- table[startsWith(names(table), "item_")]
group <- as.integer(factor(table$group))
member <- model.matrix(~ 0 + factor(group))
own <- arguments[2] == "groups"

fit <- tam.mml(scores, Y = if (!own) member[, -1], group = if (own) group, pweights = table$weight,
               verbose = FALSE, control = list(nodes = seq(-8, 8, length.out = 81), conv = 1e-5))
stopifnot(fit$iter < fit$control$maxiter)
first <- match(seq_len(ncol(member)), group)
means <- (fit$Y %*% fit$beta)[first]
variance <- rep_len(fit$variance, nrow(table))

# tam.se varies one coefficient at a time, so each must be a group's mean and not a contrast.
fit$Y <- member
fit$beta <- matrix(means)
fit$beta.fixed <- NULL
invisible(capture.output(se <- tam.se(fit)$beta$se.Dim1))

# It also takes weights as counts. The sandwich, from TAM's posteriors, takes them as a design's.
score <- table$weight * (fit$person$EAP - means[group])
information <- table$weight * (1 - fit$person$SD.EAP^2 / variance)
sandwich <- sqrt(rowsum(score^2, group)) / rowsum(information, group)

write.csv(data.frame(mean = means - mean(fit$xsi$xsi), sd = sqrt(variance[first]), se, sandwich),
          arguments[3], row.names = FALSE)
