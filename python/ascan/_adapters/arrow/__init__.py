"""The columns and tables of Polars and pyarrow, in which a null is a mask."""
