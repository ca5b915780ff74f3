"""The oldest release of each library that ascan works with, as in pyproject.toml."""

import re
from importlib import import_module

OLDEST = {
    "dask": "2025.5",
    "numba": "0.68",
    "pandas": "2.2.2",
    "polars": "1.36.1",
    "pyarrow": "16",
    "torch": "2.13",
    "xarray": "2024.7",
}


def require(library: str) -> None:
    """Call it before importing from the library, whose older releases would fail obscurely."""
    found, oldest = str(import_module(library).__version__), OLDEST[library]
    if _numbers(found) < _numbers(oldest):
        raise ImportError(
            f"ascan needs {library} {oldest} or later, but {found} is installed; "
            f"pip install '{library}>={oldest}'",
            name=library,
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
