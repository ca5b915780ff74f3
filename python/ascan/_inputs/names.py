"""Keys that are given by the names of an input's coordinates."""

from typing import Any

from .protocols import offers


def with_names_resolved(by: Any, x: Any) -> Any:
    """Beside an input that has coordinates, a key may be the name of one."""
    if type(by) is tuple:
        return tuple(with_names_resolved(keys, x) for keys in by)
    if not isinstance(by, str) or not offers(x, "coords"):
        return by
    try:
        return x[by]
    except (KeyError, AttributeError):
        raise ValueError(f"by names no coordinate of the input: {by!r}") from None
