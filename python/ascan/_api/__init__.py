"""The public functions: their signatures and their documentation, a file for each family."""
