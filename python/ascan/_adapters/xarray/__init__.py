"""xarray's DataArrays. Its Datasets and Variables go as those."""
