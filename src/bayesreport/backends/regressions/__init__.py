"""What every backend with a regression gets from it."""
