"""What the backends for R's packages share: its files, formulas and data frames."""
