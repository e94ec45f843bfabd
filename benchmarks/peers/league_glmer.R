# Prints the seconds that lme4 takes to fit a league of counts and give its conditional modes.
# Usage: Rscript league_glmer.R table.csv binomial|poisson
suppressMessages(library(lme4))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
terms <- c(grep("^x", names(table), value = TRUE), "(1 | unit)")
formula <- if (arguments[2] == "binomial") {
  reformulate(terms, quote(cbind(y, n - y)))
} else {
  reformulate(c(terms, "offset(log(n))"), "y")
}
cat(system.time(ranef(glmer(formula, table, arguments[2])))[["elapsed"]])
