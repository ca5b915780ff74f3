"""The largest ranks and sizes."""

import os

import numpy as np
import pytest

import ascan


@pytest.mark.parametrize("axis", [0, 31, 63, -1, None])
def test_64_dimensions(axis):
    shape = [1] * 64
    shape[0], shape[31], shape[40], shape[63] = 2, 3, 4, 5
    x = np.arange(120.0).reshape(shape[::-1]).T
    expected = np.cumsum(x, axis)
    assert np.array_equal(ascan.cumsum(x, axis), expected)
    assert np.array_equal(ascan.cumsum(x, axis, reset=x < 0, initial=0), expected)
    assert np.array_equal(ascan.sum(x, axis), np.sum(x, axis))
    assert np.array_equal(ascan.sum(x, axis, float), np.sum(x, axis))
    assert np.array_equal(ascan.add(x, x[:1]), x + x[:1])
    assert np.array_equal(ascan.add(x, 1), x + 1)
    if axis is not None:
        assert np.array_equal(ascan.linrec(1.0, x, axis), expected)
        assert np.array_equal(ascan.Stream(ascan.cumsum, axis).push(x), expected)


@pytest.mark.unsanitized
@pytest.mark.parametrize("size", [2**50, 2**62])
def test_a_result_too_large_is_a_memory_error(size):
    huge = np.broadcast_to(np.int8(1), (size,))
    for call in (
        lambda: ascan.cumsum(huge),
        lambda: ascan.cumsum(huge.reshape(2, -1), include_initial=True),
        lambda: ascan.linrec(0.5, huge),
        lambda: ascan.sum(huge[None], 0),
        lambda: ascan.divide(huge, huge),
        lambda: ascan.add(huge[: 2**40, None], huge[: 2**40]),
    ):
        with pytest.raises(MemoryError):
            call()


def test_a_size_beyond_any_index_is_a_memory_error():
    huge = np.broadcast_to(np.int8(1), (2**63 - 1,))
    with pytest.raises(MemoryError):
        ascan.cumsum(huge, include_initial=True)
    with pytest.raises(MemoryError):
        ascan.Stream(ascan.cumsum).push(huge[None])


@pytest.mark.skipif(
    not os.environ.get("ASCAN_HUGE_TESTS"), reason="needs 4 GiB: ASCAN_HUGE_TESTS=1"
)
def test_an_axis_longer_than_2_to_the_32():
    x = np.ones(2**32 + 2**20, np.int8)
    assert ascan.sum(x) == x.size
    ascan.cumsum(x, dtype=np.int8, out=x, offsets=[0, 2**32 + 3, x.size])
    counting = np.arange(1, 2**20 + 1).astype(np.int8)
    assert all(np.array_equal(piece, counting) for piece in x[: 2**32].reshape(-1, 2**20))
    assert np.array_equal(x[2**32 :], np.concatenate([counting[:3], counting[:-3]]))
    x[...] = 1
    ascan.cumsum(x, dtype=np.int8, out=x, reverse=True)
    assert all(np.array_equal(piece, counting[::-1]) for piece in x.reshape(-1, 2**20))
