"""pandas' Series and frames."""

from ..._base.versions import require

require("pandas")
