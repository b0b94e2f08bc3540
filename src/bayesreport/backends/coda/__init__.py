"""CODA files, as JAGS and BUGS write them."""
