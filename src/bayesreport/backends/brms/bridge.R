# What a brms fit's file lacks, from brms itself: Rscript bridge.R FIT OUT.rds REPLICATES OBJECT
arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(brms))
fit <- if (is.na(arguments[4]) || !nzchar(arguments[4])) readRDS(arguments[1]) else {
  load(arguments[1], saved <- new.env())
  saved[[arguments[4]]]
}
set.seed(1)
attempt <- function(value) tryCatch(value, error = function(e) NULL)

draws <- ndraws(fit)
chosen <- round(seq(0, draws - 1, length.out = min(draws, as.integer(arguments[3])))) + 1
responses <- if (inherits(fit$formula, "mvbrmsformula")) as.list(fit$formula$responses) else list(NULL)
correlated <- isTRUE(fit$formula$rescor)
outcomes <- lapply(responses, function(resp) list(
  observed = attempt({
    y <- get_y(fit, resp = resp)
    if (NCOL(y) == 1) as.numeric(y)
  }),
  log_lik = if (!correlated) attempt(unname(log_lik(fit, resp = resp))),
  replicated = attempt(unname(unclass(posterior_predict(fit, resp = resp, draw_ids = chosen))))
))
joint <- if (correlated) attempt(unname(log_lik(fit)))

# brms renames and reorders the program's variables. Renaming their positions shows how.
renamed <- attempt({
  sim <- fit$fit@sim
  old <- sim$fnames_oi_old
  sim[c("pars_oi", "dims_oi", "fnames_oi")] <- sim[c("pars_oi_old", "dims_oi_old", "fnames_oi_old")]
  sim$samples <- lapply(sim$samples, function(chain) {
    setNames(lapply(seq_along(old), rep, length(chain[[1]])), old)
  })
  fit$fit@sim <- sim
  sim <- rename_pars(fit)$fit@sim
  list(stan = old[sapply(sim$samples[[1]], `[`, 1)], brms = sim$fnames_oi)
})

data <- lapply(unclass(standata(fit)), function(x) array(as.numeric(x), if (is.null(dim(x))) length(x) else dim(x)))
result <- list(outcomes = unname(outcomes), joint = joint, data = data, code = as.character(fit$model), names = renamed)
saveRDS(result, arguments[2], compress = FALSE)
