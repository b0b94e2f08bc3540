"""rstanarm."""
