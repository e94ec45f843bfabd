# The book's models in NIMBLE, with one theta per person and the default samplers.
#
# Usage: Rscript nimble.R JOBS.csv. `side_by_side.py` writes the jobs and reads the results.
# The jobs of one call are compiled together, so that NIMBLE builds each kind of sampler once.

suppressPackageStartupMessages(library(nimble))
nimbleOptions(verbose = FALSE, MCMCprogressBar = FALSE)

CLUSTERS <- 30     # The most that the Chinese restaurant may open; the focused prior expects 5.
WARMUP <- 600      # Three rounds of the random walks' adaptation.
STRETCH <- 200     # Iterations between looks at the clock.

code <- nimbleCode({
  for (i in 1:I) {
    b[i] ~ dnorm(0, var = 3)
    if (slopes) log_slope[i] ~ dnorm(0.5, var = 0.5)
    if (slopes) slope[i] <- exp(log_slope[i])
    for (p in 1:P) {
      if (slopes) y[p, i] ~ dbern(expit(slope[i] * (theta[p] - b[i])))
      else y[p, i] ~ dbern(expit(theta[p] - b[i]))
    }
  }
  if (mixture) {
    alpha ~ dgamma(shape, rate)
    cluster[1:P] ~ dCRP(alpha, size = P)
    for (k in 1:K) {
      mu[k] ~ dnorm(0, var = 2)
      s2[k] ~ dinvgamma(2.01, 1.01)
    }
    for (p in 1:P) theta[p] ~ dnorm(mu[cluster[p]], var = s2[cluster[p]])
  } else {
    mu ~ dnorm(0, var = 3)
    s2 ~ dinvgamma(2.01, 1.01)
    for (p in 1:P) theta[p] ~ dnorm(mu, var = s2)
  }
})

cpu_seconds <- function() {
  sum(proc.time()[c("user.self", "sys.self", "user.child", "sys.child")])
}

build <- function(job) {
  y <- as.matrix(read.csv(job$scores, header = FALSE))
  slopes <- job$model == "2pl"
  mixture <- job$prior != "gaussian"
  constants <- list(P = nrow(y), I = ncol(y))
  # Starting from the observed logits keeps the warm-up short.
  inits <- list(b = -qlogis(colMeans(y)), theta = qlogis((rowSums(y) + 0.5) / (ncol(y) + 1)),
                mu = 0, s2 = 1)
  if (slopes) inits$log_slope <- rep(0, ncol(y))
  if (mixture) {
    constants <- c(constants, K = CLUSTERS, shape = job$shape, rate = job$rate)
    inits <- modifyList(inits, list(alpha = 1, cluster = sample(5, nrow(y), replace = TRUE),
                                    mu = rep(0, CLUSTERS), s2 = rep(1, CLUSTERS)))
  }
  model <- nimbleModel(code, constants, list(y = y), inits, calculate = FALSE, check = FALSE)
  mcmc <- buildMCMC(configureMCMC(model, monitors = c("b", if (slopes) "log_slope"), print = FALSE))
  list(model = model, mcmc = mcmc)
}

reporting_scale <- function(draws) {
  b <- draws[, startsWith(colnames(draws), "b[")]
  log_slope <- draws[, startsWith(colnames(draws), "log_slope[")]
  if (ncol(log_slope) == 0) return(b - rowMeans(b))
  cbind(exp(rowMeans(log_slope)) * (b - rowMeans(b)), exp(log_slope - rowMeans(log_slope)))
}

run <- function(mcmc, job, compiling) {
  start <- cpu_seconds()
  mcmc$run(WARMUP + STRETCH)
  while (cpu_seconds() - start < job$seconds) mcmc$run(STRETCH, reset = FALSE)
  sampling <- cpu_seconds() - start
  draws <- reporting_scale(as.matrix(mcmc$mvSamples)[-(1:WARMUP), ])
  write.table(draws, job$draws, sep = ",", row.names = FALSE, col.names = FALSE)
  cat("finished", job$draws, compiling, sampling, "\n", sep = "\t")
  flush(stdout())
}

set.seed(1)
jobs <- read.csv(commandArgs(trailingOnly = TRUE)[1])
jobs <- split(jobs, seq_len(nrow(jobs)))
start <- cpu_seconds()
built <- unname(lapply(jobs, build))
compiled <- compileNimble(c(lapply(built, `[[`, "model"), lapply(built, `[[`, "mcmc")))
compiling <- (cpu_seconds() - start) / length(jobs)
for (j in seq_along(jobs)) run(compiled[[length(jobs) + j]], jobs[[j]], compiling)
