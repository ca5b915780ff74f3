"""Tells a type checker that a function returns the kind of container that it is given.

A signature is written once, with `Any` for its operands, and a decorator adds the cases. Containers
are known by their attributes, since their libraries need not be installed.
"""

# The first case that fits is meant to win.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

P = ParamSpec("P")
T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


class _Tensor(Protocol[T_co]):
    def detach(self) -> T_co: ...


class _Labelled(Protocol):
    def pipe(self, *args: Any, **kwargs: Any) -> Any: ...
    @property
    def loc(self) -> Any: ...


class _Dataset(Protocol):
    @property
    def dims(self) -> Mapping[Any, int]: ...
    def drop_dims(self, *args: Any, **kwargs: Any) -> Any: ...


class _Named(Protocol):
    def isel(self, *args: Any, **kwargs: Any) -> Any: ...
    def assign_coords(self, *args: Any, **kwargs: Any) -> Any: ...


class _TensorType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


class _Lazy(Protocol):
    def __dask_graph__(self) -> Any: ...
    def to_delayed(self, *args: Any, **kwargs: Any) -> Any: ...


class _Polars(Protocol):
    def rechunk(self, *args: Any, **kwargs: Any) -> Any: ...
    def drop_nulls(self, *args: Any, **kwargs: Any) -> Any: ...


class _Arrow(Protocol):
    def drop_null(self, *args: Any, **kwargs: Any) -> Any: ...
    def to_pylist(self, *args: Any, **kwargs: Any) -> Any: ...


class _Variable(Protocol):
    def set_dims(self, *args: Any, **kwargs: Any) -> Any: ...


Variable = TypeVar("Variable", bound=_Variable)
Labelled = TypeVar("Labelled", bound=_Labelled | _Polars | _Arrow)
Dataset = TypeVar("Dataset", bound=_Dataset)
Named = TypeVar("Named", bound=_Named)
Lazy = TypeVar("Lazy", bound=_Lazy)
ResultType: TypeAlias = "DTypeLike | _TensorType | None"
Masked: TypeAlias = "np.ma.MaskedArray[Any, np.dtype[Any]]"


class OfX(Protocol[P]):
    """A function of `x`."""

    __name__: str

    @overload
    def __call__(self, x: Labelled, *args: P.args, **kwargs: P.kwargs) -> Labelled: ...
    @overload
    def __call__(self, x: Variable, *args: P.args, **kwargs: P.kwargs) -> Variable: ...
    @overload
    def __call__(self, x: Lazy, *args: P.args, **kwargs: P.kwargs) -> Lazy: ...
    @overload
    def __call__(self, x: _Tensor[T], *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, x: Masked, *args: P.args, **kwargs: P.kwargs) -> Masked: ...
    @overload
    def __call__(self, x: object, *args: P.args, **kwargs: P.kwargs) -> NDArray[Any]: ...


class OfPair(Protocol[P]):
    """A function of `x` and `y`."""

    __name__: str

    @overload
    def __call__(self, x: object, y: Dataset, *args: P.args, **kwargs: P.kwargs) -> Dataset: ...
    @overload
    def __call__(self, x: Labelled, y: object, *args: P.args, **kwargs: P.kwargs) -> Labelled: ...
    @overload
    def __call__(self, x: object, y: Labelled, *args: P.args, **kwargs: P.kwargs) -> Labelled: ...
    @overload
    def __call__(self, x: Variable, y: object, *args: P.args, **kwargs: P.kwargs) -> Variable: ...
    @overload
    def __call__(self, x: object, y: Variable, *args: P.args, **kwargs: P.kwargs) -> Variable: ...
    @overload
    def __call__(self, x: Lazy, y: object, *args: P.args, **kwargs: P.kwargs) -> Lazy: ...
    @overload
    def __call__(self, x: object, y: Lazy, *args: P.args, **kwargs: P.kwargs) -> Lazy: ...
    @overload
    def __call__(self, x: _Tensor[T], y: object, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, x: object, y: _Tensor[T], *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, x: Masked, y: object, *args: P.args, **kwargs: P.kwargs) -> Masked: ...
    @overload
    def __call__(self, x: object, y: Masked, *args: P.args, **kwargs: P.kwargs) -> Masked: ...
    @overload
    def __call__(self, x: object, y: object, *args: P.args, **kwargs: P.kwargs) -> NDArray[Any]: ...


class OfTerms(Protocol[P]):
    """A function of `a` and `b`."""

    __name__: str

    @overload
    def __call__(self, a: object, b: Dataset, *args: P.args, **kwargs: P.kwargs) -> Dataset: ...
    @overload
    def __call__(self, a: Labelled, b: object, *args: P.args, **kwargs: P.kwargs) -> Labelled: ...
    @overload
    def __call__(self, a: object, b: Labelled, *args: P.args, **kwargs: P.kwargs) -> Labelled: ...
    @overload
    def __call__(self, a: Variable, b: object, *args: P.args, **kwargs: P.kwargs) -> Variable: ...
    @overload
    def __call__(self, a: object, b: Variable, *args: P.args, **kwargs: P.kwargs) -> Variable: ...
    @overload
    def __call__(self, a: Lazy, b: object, *args: P.args, **kwargs: P.kwargs) -> Lazy: ...
    @overload
    def __call__(self, a: object, b: Lazy, *args: P.args, **kwargs: P.kwargs) -> Lazy: ...
    @overload
    def __call__(self, a: _Tensor[T], b: object, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, a: object, b: _Tensor[T], *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, a: Masked, b: object, *args: P.args, **kwargs: P.kwargs) -> Masked: ...
    @overload
    def __call__(self, a: object, b: Masked, *args: P.args, **kwargs: P.kwargs) -> Masked: ...
    @overload
    def __call__(self, a: object, b: object, *args: P.args, **kwargs: P.kwargs) -> NDArray[Any]: ...


class Reducing(Protocol[P]):
    """An array or a frame may be reduced to a scalar."""

    __name__: str

    @overload
    def __call__(self, x: Named, *args: P.args, **kwargs: P.kwargs) -> Named: ...
    @overload
    def __call__(self, x: Variable, *args: P.args, **kwargs: P.kwargs) -> Variable: ...
    @overload
    def __call__(self, x: Lazy, *args: P.args, **kwargs: P.kwargs) -> Lazy: ...
    @overload
    def __call__(self, x: _Tensor[T], *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, x: object, *args: P.args, **kwargs: P.kwargs) -> Any: ...


def reducing(function: Callable[Concatenate[Any, P], Any]) -> Reducing[P]:
    return cast(Reducing[P], function)


def of_x(function: Callable[Concatenate[Any, P], Any]) -> OfX[P]:
    return cast(OfX[P], function)


def of_pair(function: Callable[Concatenate[Any, Any, P], Any]) -> OfPair[P]:
    return cast(OfPair[P], function)


def of_terms(function: Callable[Concatenate[Any, Any, P], Any]) -> OfTerms[P]:
    return cast(OfTerms[P], function)
