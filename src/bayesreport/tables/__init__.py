"""Tables of data, as typed frames."""
