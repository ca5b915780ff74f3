"""What a scan keeps from one chunk to the next, in a stream and on Dask."""

from . import contents  # noqa: F401  It says how a State is pickled.
