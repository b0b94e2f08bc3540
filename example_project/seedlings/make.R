# Simulates the data and writes fit.rds: Rscript make.R
library(brms)
set.seed(7)
d <- expand.grid(light = c("shade", "sun"), feed = c(0, 5, 10), bench = LETTERS[1:8], copy = 1:2)
gain <- d$feed * ifelse(d$light == "sun", 0.7, 0.2)
d$height <- round(14 + 2 * (d$light == "sun") + gain + rnorm(8, 0, 1.5)[d$bench] + rnorm(nrow(d), 0, 2), 1)
d$feed <- factor(d$feed)
fit <- brm(
  height ~ light * feed + (1 | bench), d,
  prior = c(
    prior(normal(15, 10), class = Intercept), prior(normal(0, 10), class = b),
    prior(normal(0, 5), class = sd), prior(normal(0, 5), class = sigma)
  ),
  chains = 4, iter = 2000, seed = 7, refresh = 0, backend = "cmdstanr", control = list(adapt_delta = 0.95)
)
# Drop what names the machine that made the fit.
attr(fit$fit, "CmdStanModel") <- attr(fit$fit, "metadata") <- NULL
fit$fit@stan_args <- lapply(fit$fit@stan_args, function(a) a[!grepl("file", names(a))])
fit$fit@sim$samples <- lapply(fit$fit@sim$samples, function(s) `attr<-`(s, "args", NULL))
saveRDS(fit, "fit.rds", compress = "xz")
