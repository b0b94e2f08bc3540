"""What a study found: estimates, cross-validation and the evidence on hypotheses. No verdicts."""
