"""brms fits, from their `.rds` files."""
