"""A fit and its draws, whatever software made them."""
