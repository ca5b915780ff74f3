"""Arrays with as many dimensions as NumPy allows, which some of its own functions do not."""

import dask.array as da
import numpy as np
import pytest

import ascan


@pytest.mark.parametrize("rank", [33, 64])
@pytest.mark.parametrize("dtype", ["d", "g", "G", "O", "m8[s]"])
def test_sums(dtype, rank):
    x, total = np.ones((1,) * (rank - 1) + (3,), dtype), np.array(3, dtype)
    for axis, keepdims, ndim in [(-1, False, rank - 1), (-1, True, rank), (None, False, 0)]:
        result = ascan.sum(x, axis, keepdims=keepdims)
        assert np.shape(result) == (1,) * ndim
        assert np.ravel(result)[0] == total


def test_a_none_among_objects():
    x = np.array([[1, None], [2, 3]]).reshape((1,) * 62 + (2, 2))
    assert ascan.prod(x, 63).ravel().tolist() == [None, 6]


def test_objects_are_cast_to_times():
    x = np.array([np.timedelta64(1, "s"), None], object).reshape((1,) * 63 + (2,))
    assert ascan.cumsum(x, 63, "m8[s]", nan="skip").ravel().view("i8").tolist() == [1, 1]


@pytest.mark.parametrize("dtype", ["g", "O"])
def test_scans_of_types_without_kernels(dtype):
    x = np.array([2, np.nan, 3], dtype).reshape((1,) * 63 + (3,))
    assert ascan.ffill(x, 63).ravel().tolist() == [2, 2, 3]
    assert ascan.cummax(x, 63, nan="skip").ravel().tolist() == [2, 2, 3]
    assert ascan.cumsum(x, 63, nan="skip").ravel().tolist() == [2, 2, 5]


@pytest.mark.parametrize("rank", [33, 64])
def test_dask(rank):
    x = da.from_array(np.array([2.0, 1, 3]).reshape((1,) * (rank - 1) + (3,)), 2)
    assert ascan.cumargmax(x, -1).compute().ravel().tolist() == [0, 0, 2]
    assert ascan.cumsum(x, -1, "g").compute().ravel().tolist() == [2, 3, 6]
