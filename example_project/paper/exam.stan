data {
  int<lower=1> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> method;
  array[N] int<lower=0, upper=1> passed;
}
parameters {
  vector[K] alpha;
}
model {
  alpha ~ normal(0, 1.5);
  passed ~ bernoulli_logit(alpha[method]);
}
