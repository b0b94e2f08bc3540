data {
  int<lower=1> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> method;
  vector[N] recall;
}
parameters {
  vector[K] mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(50, 25);
  sigma ~ normal(0, 20);
  recall ~ normal(mu[method], sigma);
}
