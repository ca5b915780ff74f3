"""The associative scans by NumPy's loops, and data for them."""

import tracemalloc

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
SCANS = ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"]
ARG_SCANS = ["cumargmax", "cumargmin"]
UFUNCS = dict(zip(SCANS, [np.add, np.multiply, np.maximum, np.minimum, np.logaddexp], strict=True))


def is_real(dtype):
    return np.dtype(dtype).kind == "f" or np.dtype(dtype) == BFLOAT16


def accepts(name, dtype):
    """Complex numbers have no order, so only sums and products take them."""
    return np.dtype(dtype).kind != "c" or name in ("cumsum", "cumprod")


def pairs(names, dtypes):
    """Each operation with each type that it takes."""
    return [(name, dtype) for name in names for dtype in dtypes if accepts(name, dtype)]


def widen(values):
    """Floats as float64 and complex numbers as complex128, exactly. Other types stay."""
    values = np.asarray(values)
    if values.dtype.kind == "c":
        return values.astype(np.complex128)
    return values.astype(np.float64) if is_real(values.dtype) else values


def round_once(values, dtype):
    """Rounds float64 (complex128) values to `dtype` in one step, to nearest even.

    NumPy's casts do so, but ml_dtypes goes through float32. So a bfloat16 is first rounded in
    float64 to a multiple of its spacing, which leaves the cast nothing to round.
    """
    values = widen(values)
    with np.errstate(all="ignore"):
        if np.dtype(dtype) == BFLOAT16:
            spacing = np.maximum(np.frexp(values)[1] - 8, -133)
            values = np.asarray(np.ldexp(np.rint(np.ldexp(values, -spacing)), spacing))
        return values.astype(dtype)


def result_type(name, dtype):
    dtype = np.dtype(dtype).newbyteorder("=")
    if name in ARG_SCANS:
        return np.dtype(np.intp)
    if dtype.kind not in "iub" or name in ("cummax", "cummin"):
        return dtype
    if name == "logcumsumexp":
        return np.dtype(np.float64)
    return np.dtype(np.uint64 if dtype.kind == "u" else np.int64)


def identity(name, dtype):
    dtype = np.dtype(dtype)
    low, high = -np.inf, np.inf
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    elif dtype.kind == "b":
        low, high = False, True
    return {"cumsum": 0, "cumprod": 1, "cummax": low, "cummin": high, "logcumsumexp": low}[name]


def reference(name, x, axis=None, dtype=None, *, reverse=False, **options):
    """Any scan by NumPy's sequential loops, in float64 if it is floating, then rounded once."""
    x = np.asarray(x)
    if axis is None:
        x, axis = x.ravel(), 0
    step = -1 if reverse else 1
    lines = np.moveaxis(x, axis, -1)[..., ::step]
    with np.errstate(all="ignore"):
        if name in ARG_SCANS:
            y = _running_index(name, widen(lines), **options)
            y = x.shape[axis] - 1 - y if reverse else y
        else:
            dtype = result_type(name, x.dtype) if dtype is None else np.dtype(dtype)
            y = round_once(_running_value(name, lines, dtype, **options), dtype)
    return np.moveaxis(y[..., ::step], -1, axis)


def _running_value(
    name, x, dtype, exclusive=False, include_initial=False, initial=None, nan="propagate", rule=None
):
    """`rule` is the ufunc and identity of another scan, which has the types of `name`."""
    (ufunc, blank), holes = rule or (UFUNCS[name], identity(name, dtype)), x != x
    x = widen(x.astype(dtype))
    start = np.empty(x.shape[:-1], x.dtype)
    start[...] = blank if initial is None else initial
    start = start[..., None]
    if nan != "propagate" and ufunc in (np.maximum, np.minimum) and is_real(dtype):
        ufunc = np.fmax if ufunc is np.maximum else np.fmin
    elif nan != "propagate":
        x[holes] = blank
    if initial is None:
        y = ufunc.accumulate(x, -1, x.dtype)
    else:
        y = ufunc.accumulate(np.concatenate([start, x], -1), -1, x.dtype)[..., 1:]
    if exclusive or include_initial:
        y = np.concatenate([start, y], -1)
    y = y[..., :-1] if exclusive else y
    if nan == "keep" and holes.any():
        kept = complex(np.nan, np.nan) if dtype.kind == "c" else np.nan
        y[..., int(include_initial) :][holes] = kept
    return y


def _running_index(name, x, nan="propagate"):
    best = reference(name.replace("arg", ""), x, -1, nan="skip" if nan == "keep" else nan)
    now, before = best[..., 1:], best[..., :-1]
    changed = np.ones(x.shape, bool)
    changed[..., 1:] = now != before
    if nan == "propagate":
        changed[..., 1:] &= before == before
    own = np.arange(x.shape[-1], dtype=np.intp)
    index = np.maximum.accumulate(np.where(changed, own, 0), -1)
    return np.where(x != x, own, index) if nan == "keep" else index


def linrec_loop(
    a, b, axis=0, *, exclusive=False, reverse=False, include_initial=False, initial=None, nan=None
):
    """The recurrence, one element at a time, in float64 or complex128."""
    step, wide = -1 if reverse else 1, np.result_type(widen(a), widen(b), float)
    a, b = (np.moveaxis(v, axis, -1)[..., ::step] for v in np.broadcast_arrays(a, b))
    y = np.empty((*b.shape[:-1], b.shape[-1] + 1), wide)
    y[..., 0] = 0 if initial is None else initial
    for line in np.ndindex(b.shape[:-1]):
        h, states = None if initial is None else y[line][0].item(), []
        for gate, term in zip(*(v[line].astype(wide).tolist() for v in (a, b)), strict=True):
            if term == term or nan not in ("skip", "keep"):
                h = term if h is None else gate * h + term
            states.append(0 if h is None else h)
        y[line][1:] = states
    shown = y[..., :-1] if exclusive else y[..., 1:]
    if nan == "keep":
        shown[b != b] = np.nan
    y = y if include_initial else shown
    return np.moveaxis(y[..., ::step], -1, axis)


def assert_matches(name, actual, expected):
    """The same type, shape and values; for logcumsumexp, to within the promised error."""
    assert type(actual) is np.ndarray
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    a, e = widen(actual), widen(expected)
    with np.errstate(all="ignore"):
        right = (a == e) | ((a != a) & (e != e))
        if name == "logcumsumexp":
            ulp = float(ml_dtypes.finfo(actual.dtype).eps)
            right |= np.isfinite(e) & (abs(a - e) <= 1e-12 * np.maximum(1, abs(e)) + ulp * abs(e))
    if not right.all():
        at = tuple(int(i) for i in np.argwhere(~right)[0])
        raise AssertionError(f"{(~right).sum()} of {a.shape} differ; at {at}: {a[at]} != {e[at]}")


def exact_data(name, shape, dtype, axis=-1, seed=0):
    """Data whose scan along `axis` keeps changing, and is the same in any order of operations."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    shape = tuple(np.atleast_1d(shape))
    if axis is None:
        return exact_data(name, np.prod(shape, dtype=int), dtype, 0, seed).reshape(shape)
    if dtype.kind == "b":
        rare = rng.random(shape) < (0.5 if name == "cumsum" else 2 / (shape[axis] + 3))
        return ~rare if name in ("cumprod", "cummin", "cumargmin") else rare
    if name in ("cumsum", "cumprod") and dtype.kind in "iu":
        x = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        return x | dtype.type(name == "cumprod")  # odd factors never wrap to zero
    if name == "cumsum":
        real, imag = rng.integers(-9, 10, (2, *shape)) / 4
        return (real + 1j * imag if dtype.kind == "c" else real).astype(dtype)
    if name == "cumprod":
        units = [1, -1, 1j, -1j] if dtype.kind == "c" else [1, -1]
        exponents = np.diff(rng.integers(-3, 4, shape), axis=axis, prepend=0)  # these telescope
        return (rng.choice(units, shape) * 2.0**exponents).astype(dtype)
    # A noisy peak, so that records and ties keep coming from either end.
    peak = np.ones(len(shape), int)
    peak[axis] = shape[axis]
    x = (1 - 2 * abs(np.linspace(-1, 1, shape[axis]))).reshape(peak) * 0.7
    x = (x + rng.integers(-8, 9, shape) / 32) * (-1 if name.endswith("min") else 1)
    if dtype.kind in "iu" and name != "logcumsumexp":
        top = float(np.iinfo(dtype).max)
        return (x * top if dtype.kind == "i" else (x + 1) / 2 * top).astype(dtype)
    return (10 * (x + (dtype.kind == "u"))).astype(dtype)


def rough_data(name, shape, dtype=np.float64, seed=0):
    """Floating data that rounds at every step, so that another order gives other bits."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        x = x + 1j * rng.standard_normal(shape)
    return (np.exp(x / 64) if name == "cumprod" else x).astype(dtype)


def sprinkle(x, values, share, seed=0):
    """A copy of `x` with about `share` of its elements replaced by some of `values`."""
    rng, x = np.random.default_rng(seed), x.copy()
    chosen = rng.random(x.shape) < share
    x[chosen] = rng.choice(values, chosen.sum())
    return x


def arrangements(line, filler=1):
    """Yields `(x, axis, index)` with `x[index]` the line: alone, as a row and as a column."""
    yield line, 0, np.s_[:]
    for count in (3, 19):
        rows = np.full((count, len(line)), filler, line.dtype)
        rows[-2] = line
        yield rows, 1, np.s_[-2]
        yield np.ascontiguousarray(rows.T), 0, np.s_[:, -2]


def peak_bytes(call):
    """The most memory that Python and NumPy allocate at once during `call()`."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
