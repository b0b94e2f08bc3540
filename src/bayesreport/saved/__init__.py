"""A fit with all that was derived from it, as an ArviZ `DataTree`."""
