"""What a scan keeps from one chunk to the next, in a stream and on Dask."""
