data {
  int<lower=1> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> method;
  vector[N] reading;
  vector[N] recall;
}
parameters {
  vector[K] mu;
  real beta;
  real<lower=0> sigma;
}
model {
  mu ~ normal(50, 25);
  beta ~ normal(0, 2);
  sigma ~ normal(0, 20);
  recall ~ normal(mu[method] + beta * (reading - 100), sigma);
}
