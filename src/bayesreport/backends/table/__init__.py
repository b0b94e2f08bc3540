"""Plain tables of draws."""
