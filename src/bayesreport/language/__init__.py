"""Stan's syntax, in which programs, formulas, hypotheses and priors are all written."""
