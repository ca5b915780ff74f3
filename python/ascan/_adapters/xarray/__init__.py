"""xarray's DataArrays. Its Datasets and Variables go as those."""

from ..._base.versions import require

require("xarray")
