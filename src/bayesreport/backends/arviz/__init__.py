"""ArviZ's data model, as a netCDF file or a live object."""
