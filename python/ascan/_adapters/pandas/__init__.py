"""pandas' Series and frames."""
