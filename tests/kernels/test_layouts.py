"""Where the bytes lie changes neither the result nor the memory that a scan takes."""

import tempfile

import numpy as np
import pytest
from oracles.scans import (
    ARG_SCANS,
    BFLOAT16,
    SCANS,
    assert_matches,
    exact_data,
    pairs,
    peak_bytes,
    reference,
    rough_data,
)
from support import NATIVE, TILE, assert_same_bits

import ascan

ALL = SCANS + ARG_SCANS


def unaligned(x):
    return np.ndarray(x.shape, x.dtype, np.empty(x.nbytes + 1, np.uint8), offset=1)


def swapped(x):
    return np.empty(x.shape, x.dtype if x.dtype == BFLOAT16 else x.dtype.newbyteorder())


LAYOUTS = {
    "contiguous": lambda x: np.empty(x.shape, x.dtype),
    "fortran": lambda x: np.empty(x.shape, x.dtype, "F"),
    "rotated": lambda x: np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0),
    "strided": lambda x: x.repeat(3, -1)[..., ::3],
    "every other": lambda x: x.repeat(2, -1)[..., ::2],
    "padded": lambda x: np.concatenate([x, x], -1)[..., 1 : x.shape[-1] + 1],
    "reversed": lambda x: np.flip(x.copy()),
    "upside down": lambda x: x.repeat(2, 0)[::-2],
    "field": lambda x: np.empty(x.shape, [("tag", "u1"), ("value", x.dtype)])["value"],
    "unaligned": unaligned,
    "byte-swapped": swapped,
}


def laid_out(x, layout):
    copy = LAYOUTS[layout](x)
    copy[...] = x
    return copy


@pytest.mark.parametrize(("name", "dtype"), pairs(ALL, NATIVE), ids=str)
def test_read_only_input_of_any_layout(name, dtype):
    scan = getattr(ascan, name)
    for axis in (None, 0, 1, 2):
        x = exact_data(name, (3, 10, 19), dtype, axis)
        for reverse in (False, True):
            expected = reference(name, x, axis, reverse=reverse)
            for layout in LAYOUTS:
                view = laid_out(x, layout)
                view.flags.writeable = False
                assert_matches(name, scan(view, axis, reverse=reverse), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "dtype"), pairs(SCANS, ["f2", "f8", "c8", "i2"]))
def test_out_of_any_layout(name, dtype, layout):
    for axis in (None, 0, 1, 2):
        x = exact_data(name, (3, 10, 19), dtype, axis)
        for options in ({}, {"exclusive": True}, {"include_initial": True, "reverse": True}):
            expected = reference(name, x, axis, **options)
            out = laid_out(np.full_like(expected, 77), layout)
            assert getattr(ascan, name)(x, axis, out=out, **options) is out
            assert_matches(name, out.astype(expected.dtype), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", SCANS)
def test_long_lines_of_any_layout_and_in_place(name, layout, threads):
    scan, x = getattr(ascan, name), rough_data(name, (3, TILE + 11))
    for data, axis in [(x.ravel(), 0), (x, 1), (x.T.copy(), 0)]:
        for options in ({}, {"exclusive": True, "reverse": True}):
            expected, view = scan(data, axis, **options), laid_out(data, layout)
            assert_same_bits(scan(view, axis, **options), expected)
            assert scan(view, axis, out=view, **options) is view
            assert_same_bits(view.astype("f8"), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ALL)
def test_no_axis_flattens_in_c_order_across_tiles(name, layout, threads):
    scan, x = getattr(ascan, name), rough_data(name, (7, 61, 43))
    for reverse in (False, True):
        y = scan(laid_out(x, layout), reverse=reverse)
        assert_same_bits(y, scan(x.ravel(), reverse=reverse))


@pytest.mark.parametrize("name", ALL)
def test_broadcast_and_self_overlapping_input(name, isa):
    x = rough_data(name, (19, 21))
    views = [np.broadcast_to(part, x.shape) for part in (x[0], x[:, :1], x[0, 0])]
    for view in [*views, np.lib.stride_tricks.sliding_window_view(x[0], 9)]:
        for axis in (None, 0, 1):
            scan = getattr(ascan, name)
            assert_same_bits(scan(view, axis), scan(view.copy(), axis))


@pytest.mark.parametrize("name", ALL)
def test_the_highest_rank(name):
    x = exact_data(name, (2, 3, 4), "f4").reshape(2, *[1] * 61, 3, 4)
    expected = reference(name, x.squeeze(), 1)
    assert_matches(name, getattr(ascan, name)(x, 62).squeeze(), expected)


@pytest.mark.parametrize("name", ALL)
def test_any_nonzero_byte_is_true(name, isa):
    scan = getattr(ascan, name)
    raw = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 128, 255]), (35, 70))
    for axis in (None, 0, 1):
        for view in (raw, raw[::-1, ::2]):
            assert_same_bits(scan(view.view(bool), axis), scan(view != 0, axis))
        for dtype in ("?", "u1", "f4") if name in SCANS[:4] else ():
            assert_same_bits(scan(raw.view(bool), axis, dtype), scan(raw != 0, axis, dtype))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ALL)
def test_a_result_keeps_the_memory_order_of_the_input(name, layout):
    x = laid_out(np.ones((3, 4, 5)), layout)
    for axis in range(3):
        y = getattr(ascan, name)(x, axis, reverse=axis == 1)
        assert y.strides == np.cumsum(x, axis).strides
        assert y.dtype.isnative
        assert y.flags.writeable
        assert not np.shares_memory(x, y)
        if name in SCANS:
            longer = getattr(ascan, name)(x, axis, include_initial=True)
            assert np.argsort(longer.strides).tolist() == np.argsort(y.strides).tolist()


def test_a_byte_swapped_dtype_gives_a_native_result():
    x = laid_out(np.arange(4, dtype="i2"), "byte-swapped")
    assert_same_bits(ascan.cumsum(x, dtype=x.dtype), np.int16([0, 1, 3, 6]))


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8", "c16"])
def test_nothing_around_out_is_written(dtype, isa, threads):
    for n in (1, 7, 9, 31, 33, 67):
        for axis, reverse in [(0, False), (0, True), (1, False), (1, True)]:
            x, frame = np.ones((n, n), dtype), np.full((n + 2, n + 18), 99, dtype)
            expected = frame.copy()
            expected[1:-1, 9:-9] = reference("cumsum", x, axis, dtype, reverse=reverse)
            ascan.cumsum(x, axis, dtype, frame[1:-1, 9:-9], reverse=reverse)
            assert_same_bits(frame, expected)


@pytest.mark.parametrize("where", [np.s_[1:-1], np.s_[2:], np.s_[:-2], np.s_[-2:0:-1]], ids=str)
def test_out_overlaps_the_input(where, threads):
    b = np.arange(50_002)
    out = b[where]
    assert ascan.cumsum(b[1:-1], out=out) is out
    k = np.arange(1, 50_001)
    assert_same_bits(out, k * (k + 1) // 2)


@pytest.mark.parametrize(
    "overlap",
    [
        lambda b: (b, 0, b.T, {}),
        lambda b: (b, 1, b[::-1], {}),
        lambda b: (b[:, :-1], 1, b, {"include_initial": True}),
        lambda b: (b[:, 1:], 1, b, {"include_initial": True}),
        lambda b: (b[:-1], 0, b, {"include_initial": True, "reverse": True}),
        lambda b: (b[:, :65], 1, b[:, ::2], {}),
        lambda b: (b.T, None, b.ravel(), {}),
        lambda b: (np.broadcast_to(b[0], b.shape), 1, b, {}),
        lambda b: (b, 1, b.view("f4")[:, ::2], {}),
        lambda b: (b, 0, b, {"initial": b[0], "exclusive": True, "reverse": True}),
        lambda b: (b, 1, b, {"initial": b[0]}),
        lambda b: (b.copy(), 1, b, {"initial": b[0]}),
    ],
)
@pytest.mark.parametrize("name", SCANS)
def test_any_overlap_gives_the_result_of_copying_first(name, overlap, threads):
    scan = getattr(ascan, name)
    x, axis, out, options = overlap(rough_data(name, (130, 130)))
    expected = scan(x, axis, out=np.empty_like(out), **options)
    assert scan(x, axis, out=out, **options) is out
    assert_same_bits(out, expected)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_short_rows_are_streamed_into_out(dtype, isa, threads):
    for length in (9, 12, 47):
        x = (np.arange(700 * length) % 11).astype(dtype).reshape(-1, length)
        memory = np.full(x.size + 2, 7, dtype)
        ascan.cumsum(x, 1, out=memory[1:-1].reshape(x.shape), exclusive=True)
        assert_same_bits(memory, np.r_[7, (x.cumsum(1) - x).ravel(), 7].astype(dtype))


def test_a_wider_out_over_the_bytes_of_its_input():
    out = np.ones(2 * 20_000, np.int32).view(np.int64)
    ascan.cumsum(out.view(np.int32)[:20_000], out=out)
    assert_same_bits(out, np.arange(1, 20_001))


def test_no_hidden_copy_when_integers_go_to_a_float_out():
    x, out = np.ones(2**22, np.int32), np.empty(2**22)
    assert peak_bytes(lambda: ascan.cumsum(x, out=out)) < x.nbytes / 8
    assert_same_bits(out, np.arange(1.0, 2**22 + 1))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.unsanitized
def test_no_hidden_copy_for_any_layout(layout):
    x, out = laid_out(np.ones((1024, 1024)), layout), np.empty((1024, 1024), "f4")
    calls = {
        "cast": lambda: ascan.cumsum(x, 0, "f2", out),
        "options": lambda: ascan.cummax(x, 1, out=out, exclusive=True, reverse=True, nan="skip"),
        "flattened": lambda: ascan.cumsum(x, out=out.ravel()),
        "include_initial": lambda: ascan.cumsum(x[1:], 0, out=out, include_initial=True),
        "as out": lambda: ascan.cumsum(out, 1, out=x),
        "in place": lambda: ascan.cumsum(x, 0, out=x),
        "in place through a view": lambda: ascan.cummin(x[:], 1, out=x, exclusive=True),
    }
    assert [what for what, call in calls.items() if peak_bytes(call) > out.nbytes / 2] == []


@pytest.mark.parametrize("name", ALL)
def test_only_the_result_is_allocated(name):
    x = np.broadcast_to(np.int8(1), (1024, 1024))
    scan = getattr(ascan, name)
    size = scan(x, 0).nbytes
    assert peak_bytes(lambda: scan(x, 0, reverse=True)) < size + x.size / 2


def test_rows_more_than_two_gibibytes_apart():
    gap = 2**31 + 64
    with tempfile.TemporaryFile() as sparse:
        memory = np.memmap(sparse, np.int8, "w+", shape=2 * gap + 2)
    x = np.ndarray((3, 2), np.int8, memory, strides=(gap, 1))
    x[...] = [[1, 2], [10, 20], [100, 50]]
    assert ascan.cumsum(x, 0).tolist() == [[1, 2], [11, 22], [111, 72]]
    assert ascan.cumsum(x, 1).tolist() == [[1, 3], [10, 30], [100, 150]]
    assert ascan.cumsum(x[::-1, 0]).tolist() == [100, 110, 111]
    assert ascan.cumsum(x).tolist() == [1, 3, 13, 33, 133, 183]
    assert ascan.cumsum(x, 0, out=x).tolist() == [[1, 2], [11, 22], [111, 72]]


def test_a_broadcast_view_of_out_is_copied_but_not_expanded():
    x = np.ones((1000, 1000))
    assert peak_bytes(lambda: ascan.add(x, np.broadcast_to(x[0], x.shape), out=x)) < x.nbytes / 10
    assert (x == 2).all()
