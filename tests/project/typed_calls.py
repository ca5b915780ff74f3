"""What a type checker sees. This is for `mypy --strict`, where an unused ignore is an error too."""

from typing import Any, assert_type

import numpy as np
import polars as pl
from dask.array import Array
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import Parameter
from xarray import DataArray, Dataset, Variable

import ascan

Plain = NDArray[Any]
Masked = np.ma.MaskedArray[Any, np.dtype[Any]]


def arrays(x: NDArray[np.int8], unknown: Plain) -> None:
    assert_type(ascan.cumsum(x), Plain)
    assert_type(ascan.cumsum(unknown, 0, np.float32, reset=x > 0, nan="skip"), Plain)
    assert_type(ascan.cummax([1, 2], by=["a", "b"]), Plain)
    assert_type(ascan.cumargmin(x=[[1.0], [2.0]], axis=0), Plain)
    assert_type(ascan.bounded_cumsum(x, lower=0, upper=x), Plain)
    assert_type(ascan.rolling_std(x, 20, ddof=0), Plain)
    assert_type(ascan.rolling_cov(x, [1, 2], window=2), Plain)
    assert_type(ascan.ewm_mean(x=x, alpha=0.5), Plain)
    assert_type(ascan.linrec(0.5, x), Plain)
    assert_type(ascan.linrec(unknown, unknown), Plain)
    assert_type(ascan.add(x, 1), Plain)
    assert_type(ascan.divide([1, 2], x), Plain)


def masked_arrays(
    x: np.ma.MaskedArray[tuple[int], np.dtype[np.int8]], plain: NDArray[np.float64]
) -> None:
    assert_type(ascan.cumsum(x), Masked)
    assert_type(ascan.ffill(x=x, limit=1), Masked)
    assert_type(ascan.rolling_mean(x, 3), Masked)
    assert_type(ascan.ewm_var(x, span=3), Masked)
    assert_type(ascan.linrec(plain, x), Masked)
    assert_type(ascan.linrec(x, plain), Masked)
    assert_type(ascan.add(x, 1), Masked)
    assert_type(ascan.multiply(plain, x), Masked)


def tensors(x: Tensor, weight: Parameter, plain: NDArray[np.float64]) -> None:
    assert_type(ascan.cumsum(x, 0, reset=x > 0), Tensor)
    assert_type(ascan.cumprod(weight), Tensor)
    assert_type(ascan.logcumsumexp(x=x, dtype=x.dtype), Tensor)
    assert_type(ascan.rolling_max(x, 3, out=x), Tensor)
    assert_type(ascan.ewm_corr(x, x, com=1), Tensor)
    assert_type(ascan.linrec(0.5, x), Tensor)
    assert_type(ascan.linrec(a=x, b=plain), Tensor)
    assert_type(ascan.sum(x, (0, 1)), Tensor)
    assert_type(ascan.subtract(x, 1), Tensor)
    assert_type(ascan.divide(plain, x), Tensor)


def labelled(x: DataArray, data: Dataset) -> None:
    assert_type(ascan.cumsum(x, "time", by="time.year"), DataArray)
    assert_type(ascan.rolling_sum(x=x, window="5min"), DataArray)
    assert_type(ascan.ewm_std(x, "time", halflife="1h"), DataArray)
    assert_type(ascan.linrec(0.5, x), DataArray)
    assert_type(ascan.linrec(x, 1), DataArray)
    assert_type(ascan.add(x, 1), DataArray)
    assert_type(ascan.multiply(2, x), DataArray)
    assert_type(ascan.cummean(x=data, axis="time"), Dataset)
    assert_type(ascan.rolling_min(data, 3, "time"), Dataset)
    assert_type(ascan.ewm_mean(data, "time", alpha=0.5), Dataset)
    assert_type(ascan.linrec(x, data, "time"), Dataset)
    assert_type(ascan.linrec(data, 1, "time"), Dataset)
    assert_type(ascan.add(data, x), Dataset)
    assert_type(ascan.multiply(2, data), Dataset)


def variables(x: Variable) -> None:
    assert_type(ascan.cumsum(x, 0), Variable)
    assert_type(ascan.rolling_cov([1, 2], x, 2), Variable)
    assert_type(ascan.add(x, 1), Variable)
    assert_type(ascan.sum(x), Variable)


def lazy(x: Array, plain: NDArray[np.float64]) -> None:
    assert_type(ascan.cumsum(x), Array)
    assert_type(ascan.cumcount(x=x, axis=0), Array)
    assert_type(ascan.rolling_corr(x, x, 3), Array)
    assert_type(ascan.rolling_quantile(x, 3, q=0.5, closed="both"), Array)
    assert_type(ascan.ewm_mean(x, span=3), Array)
    assert_type(ascan.linrec(plain, x), Array)
    assert_type(ascan.linrec(x, 1), Array)
    assert_type(ascan.add(x, plain), Array)
    assert_type(ascan.divide(1, x), Array)


def live(stream: ascan.Stream) -> None:
    stream.push(9.5, by="ACME", times=np.datetime64("now"), upper=10)
    assert_type(stream.peek("ACME"), Any)  # a step with several results gives a tuple
    assert_type(stream.expire(np.datetime64("now")), int)


def mistakes(x: NDArray[np.float64], tensor: Tensor) -> None:
    ascan.cumsum(x, revers=True)  # type: ignore[call-overload]
    ascan.cumsum(x, nan="skp")  # type: ignore[call-overload]
    ascan.cummean(tensor, nan="skp")  # type: ignore[call-overload]
    ascan.linrec(0.5, tensor, intial=1)  # type: ignore[call-overload]
    ascan.cumargmax(x, exclusive=True)  # type: ignore[call-overload]
    ascan.rolling_mean(x)  # type: ignore[call-overload]
    ascan.rolling_mean(x, 3, ddof=0)  # type: ignore[call-overload]
    ascan.ewm_mean(x, alfa=0.5)  # type: ignore[call-overload]
    ascan.add(x, x, axis=0)  # type: ignore[call-overload]


def on_polars(column: pl.Series, frame: pl.DataFrame) -> None:
    assert_type(ascan.cumsum(column), pl.Series)
    assert_type(ascan.rolling_cov(frame, column, 3), pl.DataFrame)
    assert_type(ascan.add(1, column), pl.Series)
