"""Which extra runs a study needs, and carrying them out."""
