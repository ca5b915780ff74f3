"""Windows and exponential weights in exact arithmetic, and data for them.

An oracle gives each result with the error allowed to it. None is a result with too few values.
"""

import datetime
import decimal
import math
from bisect import bisect_left, bisect_right
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np

from oracles.loops import UNIT, as_accepted, broadcasting_shape, pick
from oracles.scans import sprinkle
from oracles.statistics import MISSING, RULES, Window

inf, nan = math.inf, math.nan
COUNT = "rolling_count"  # it has no `min_periods`, `dtype` or `out`, so it is not in WINDOWS
WINDOWS = [f"rolling_{kind}" for kind in RULES if kind != "count"]
WEIGHTS = [f"ewm_{s}" for s in ("sum", "mean", "var", "std", "cov", "corr")]
INTEGRAL = ["rolling_sum", "rolling_min", "rolling_max"]
PLACES = ["rolling_rank", "rolling_argmax", "rolling_argmin"]  # these never cast their input
WEIGHABLE = ["rolling_sum", "rolling_mean"]
SECONDS = {"W": 604800, "D": 86400, "h": 3600, "m": 60, "s": 1}
SECONDS |= {f"{prefix}s": Fraction(1, 1000**i) for i, prefix in enumerate("munpfa", 1)}


def arity(name):
    return 1 + name.endswith(("cov", "corr", "slope"))


def result_type(name, x, weights=None):
    """Without `dtype`."""
    if name in (COUNT, *PLACES):
        return np.dtype("i8" if name == COUNT else "f8")
    if x.dtype.kind not in "biu":
        return x.dtype
    if name not in INTEGRAL or not np.ma.isMaskedArray(x) or weights is not None:
        return np.dtype(float)
    return np.zeros(1, x.dtype).sum().dtype if name == "rolling_sum" else x.dtype.newbyteorder("=")


def whole(value):
    """A finite number, or a time in seconds, as a whole number of tiny units."""
    if isinstance(value, datetime.timedelta):
        value = np.timedelta64(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        unit, step = np.datetime_data(value.dtype)
        return int(value.astype("i8")) * step * int(SECONDS[unit] * 10**18)
    numerator, denominator = (value.item() if hasattr(value, "item") else value).as_integer_ratio()
    return numerator * (UNIT // denominator)


def runs(length, reverse=False, reset=None, offsets=None, by=None):
    """The indices of each segment or group, in scan order."""
    if offsets is not None:
        by = np.searchsorted(offsets, np.arange(length), "right")
    found, latest = [], {}
    for i in range(length)[:: -1 if reverse else 1]:
        key = None if by is None else by[i]
        if key not in latest or (reset is not None and reset[i]):
            latest[key] = []
            found.append(latest[key])
        latest[key].append(i)
    return found


def span(i, window, times, exclusive, center, closed):
    """Where row i's window starts and stops in its run. One by count may reach past the ends."""
    if times is None:
        stop = i + 1 - exclusive + center * ((window - 1) // 2)
        return stop - window, stop
    closed = "left" if exclusive else closed or "right"
    back, ahead = (Fraction(window, 2),) * 2 if center else (window, 0)
    start = (bisect_left if closed in ("left", "both") else bisect_right)(times, times[i] - back)
    stop = (bisect_right if closed in ("right", "both") else bisect_left)(times, times[i] + ahead)
    return start, stop if center else min(stop, i + 1)


def moving(kind, pairs, times, exclusive, wanted, window, rule=None, **own):
    """The result of each row of a run. One that is not `wanted` is allowed any error."""
    least, center, closed = (own.pop(key, None) for key in ("min_periods", "center", "closed"))
    if least is None:
        least = 0 if kind == "count" else window if times is None else 1
    least = max(least, kind not in ("sum", "count"))
    window = window if times is None else whole(window)
    pairs = [pair and [v if math.isinf(v) else whole(v) for v in pair] for pair in pairs]
    for i, is_wanted in enumerate(wanted):
        if not is_wanted:
            yield 0, inf
            continue
        start, stop = span(i, window, times, exclusive, bool(center), closed)
        last = min(stop, len(pairs)) - 1
        rows = [j for j in range(max(start, 0), last + 1) if pairs[j]]
        ranked = pairs[i if center else last] if rows else None
        inside = Window(
            *([pairs[j][side] for j in rows] for side in (0, 1)),
            [last - j for j in rows],
            [j - start for j in rows],
            ranked and ranked[0],
        )
        yield (rule or RULES[kind])(inside, **own) if len(rows) >= least else MISSING


DIGITS = decimal.Context(60, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


@cache
def halved(age, halflife):
    """The weight that is left, and the weight that is lost."""
    halvings = min(Decimal(age) / halflife, 100_000)  # no float64 can tell more from these
    left = Decimal("0.5") ** halvings
    return left, 1 - left if halvings > 1e-30 else halvings * Decimal(2).ln()


def decay_of(alpha=None, span=None, com=None, halflife=None):
    if halflife is not None:
        return halved(1, Decimal(halflife))[0]
    if alpha is not None:
        return 1 - Decimal(alpha)
    return 1 - (1 / (1 + Decimal(com)) if span is None else 2 / (1 + Decimal(span)))


def weighted(kind, pairs, times, adjust=True, ignore_na=False, min_periods=0, bias=False, **rate):
    """Sums over every two values i < j, of wi wj and of wi wj (xi - xj) (yi - yj).

    The other sums are of distances from the value of most weight. So nothing cancels, even where
    the weights are as far apart as 10^30000.
    """
    sides, count, latest, result = [(0, 0), (1, 1), (0, 1)], 0, None, (None, 0)
    decay, halflife = (decay_of(**rate), None) if times is None else (None, whole(rate["halflife"]))
    for i, pair in enumerate(pairs):
        if pair:
            if not count or decay == 0:
                old, new, total, both, wild, top, peak = 0, Decimal(1), 0, 0, 0, 0, 0
                pivot, first, second, spread = [0] * 2, [0] * 2, [0] * 3, [0] * 3
            elif times is None:
                old, new = decay ** (1 if ignore_na else i - latest), 1 - decay
            else:
                old, new = halved(times[i] - times[latest], halflife)
            old, new = (old, Decimal(1)) if adjust else (old / (old + new), new / (old + new))
            count, latest, top = count + 1, i, max(top, abs(pair[0]))
            wild += sum(v for v in pair if math.isinf(v))
            now = [Decimal(0 if math.isinf(v) else v) for v in pair]
            d, peak = [v - p for v, p in zip(now, pivot, strict=True)], old * peak
            for k, (a, b) in enumerate(sides):
                around = old * (second[k] - d[a] * first[b] - d[b] * first[a] + total * d[a] * d[b])
                spread[k] = old * old * spread[k] + new * around
                second[k] = around if new >= peak else old * second[k] + new * d[a] * d[b]
            first = [old * first[a] + d[a] * (-old * total if new >= peak else new) for a in (0, 1)]
            pivot, peak = (now, new) if new >= peak else (pivot, peak)
            both, total = old * old * both + old * new * total, old * total + new

            xx, yy, xy = spread
            divisor = total * total if bias or kind in ("mean", "corr") else 2 * both
            if count < min_periods or not divisor:  # or all the weight is on one value
                result = None if count < max(min_periods, 2) else nan, 0
            elif wild:
                result = wild if kind == "mean" else nan, 0
            elif kind == "mean":
                result = pivot[0] + first[0] / total, 1e-13 * top
            elif kind == "corr" and 0 < min(xx, yy) < 1e-290:
                result = 0, inf  # a variance underflows
            elif times and not (adjust or bias) and 0 < (times[i] - times[0]) * 10**300 < halflife:
                result = 0, inf  # so does the share of every value but the first
            elif kind == "corr":
                result = (xy / (xx * yy).sqrt(), 1e-11) if xx * yy else (nan, 0)
            else:
                scale = float((xx * yy).sqrt() / divisor)
                error = 1e-11 * scale + 1e-290 * bool(xx * yy)
                result = xy / divisor, error
                if kind == "std":
                    result = math.sqrt(scale), math.sqrt(scale + error) - math.sqrt(scale)
        yield result


def decayed(pairs, times, exclusive, ignore_na=False, min_periods=0, **rate):
    """The sum so far, with the same sum of the values' sizes for its error."""
    decay = None if times else decay_of(**rate)
    total, size, wild, count, shown = Decimal(0), Decimal(0), 0, 0, (None, 0)

    def result():
        if count < max(min_periods, 1):
            return None, 0
        return (wild, 0) if wild else (total, 1e-13 * float(size) + 1e-290)

    for i, pair in enumerate(pairs):
        if times:
            left = halved(times[i] - times[max(i - 1, 0)], whole(rate["halflife"]))[0]
        else:
            left, shown = 1 if ignore_na and not pair else decay, result()
        total, size, wild = total * left, size * left, wild if left else 0
        if times and times[i] != times[max(i - 1, 0)]:
            shown = result()
        if pair and math.isinf(pair[0]):
            count, wild = count + 1, wild + pair[0]
        elif pair:
            count, total, size = count + 1, total + Decimal(pair[0]), size + abs(Decimal(pair[0]))
        yield shown if exclusive else result()


def exact(name, *operands, axis=0, dtype=None, times=None, exclusive=False, sample=None, **options):
    """The results, masked where there are too few values, and the error allowed to each.

    Long windows are slow, so `sample` may name the only places along the axis to work out.
    """
    frame = {k: options.pop(k, None) for k in ("reverse", "offsets", "by")}
    reset, kind, dtype = options.pop("reset", False), name.split("_")[1], np.dtype(dtype)
    x, y = np.ma.asarray(operands[0]), np.ma.asarray(operands[-1])
    missing = np.ma.filled(x != x, True) | np.ma.filled(y != y, True)
    if np.ndim(reset) == 1:
        reset = np.moveaxis(np.array(reset, ndmin=missing.ndim), -1, axis)
    if name == COUNT:
        x = y = np.ma.zeros(x.shape)
    cast = dtype if name not in PLACES else x.dtype if x.dtype.kind in "iu" else float
    columns = [*(np.where(missing, 0, v.data).astype(cast) for v in (x, y)), missing, reset]
    columns = [np.moveaxis(np.broadcast_to(v, missing.shape), axis, -1) for v in columns]
    shape, sign = columns[0].shape, -1 if frame["reverse"] else 1
    values, errors, few = np.zeros(shape, object), np.zeros(shape), np.zeros(shape, bool)
    times = None if times is None else [sign * whole(t) for t in times]
    for line in np.ndindex(shape[:-1]):
        xs, ys, holes, resets = (column[line].tolist() for column in columns)
        for run in runs(shape[-1], reset=resets, **frame):
            pairs = [None if holes[i] else (xs[i], ys[i]) for i in run]
            ticks = times and [times[i] for i in run]
            with decimal.localcontext(DIGITS):
                if name.startswith("rolling"):
                    wanted = [sample is None or i in sample for i in run]
                    results = list(moving(kind, pairs, ticks, exclusive, wanted, **options))
                elif kind == "sum":
                    results = list(decayed(pairs, ticks, exclusive, **options))
                else:
                    results = [(None, 0)] * exclusive + [*weighted(kind, pairs, ticks, **options)]
                    if exclusive and ticks:  # as the first of the rows of the same time
                        results = [results[ticks.index(tick)] for tick in ticks]
            for i, (value, error) in zip(run, results, strict=False):
                values[line][i], errors[line][i], few[line][i] = value or 0, error, value is None
    if dtype.kind in "biu":
        values = np.array([int(v) % 2**64 for v in values.flat], "u8").reshape(shape)
    values, errors, few = (np.moveaxis(v, -1, axis) for v in (values.astype(dtype), errors, few))
    return np.ma.array(values, mask=few), errors


def assert_right(name, actual, *operands, **options):
    """For float64 and integer results."""
    if name in (*INTEGRAL, COUNT) and options.get("dtype") is None:
        options["dtype"] = result_type(name, np.asanyarray(operands[0]), options.get("weights"))
    expected, errors = exact(name, *operands, **options)
    masked = any(map(np.ma.isMaskedArray, operands))
    assert_within(name, actual, expected, errors, masked, options)


def assert_within(name, actual, expected, errors, masked, options=""):
    assert type(actual) is (np.ma.MaskedArray if masked else np.ndarray)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    blank = nan if actual.dtype.kind == "f" else 0
    a, e = np.ma.filled(actual, blank), expected.filled(blank)
    a, e = (one.astype(int) if one.dtype == bool else one for one in (a, e))
    with np.errstate(all="ignore"):
        right = (a == e) | ((a != a) & (e != e)) | (abs(a - e) < errors) | (errors == inf)
    if masked:  # no NaN is ever taken in, so each is an undefined statistic
        right &= (np.ma.getmaskarray(actual) == (expected.mask | (e != e))) | (errors == inf)
    if not right.all():
        at = tuple(int(i) for i in np.argwhere(~right)[0])
        raise AssertionError(f"at {at}: {actual[at]} != {expected[at]} ± {errors[at]}; {options}")
    if name.endswith(("var", "std", "corr")):
        assert not (abs(a) > 1 if name.endswith("corr") else np.signbit(a) & (a == a)).any()


# Data

HARD = {
    "noise": lambda x: x,
    "an offset": lambda x: 1e9 + x,
    "a first value far away": lambda x: np.r_[1e9, x[1:]],
    "a first value far below": lambda x: np.r_[0, 1e9 + x[1:]],
    "spikes": lambda x: sprinkle(x, [1e9, -1e20, 1e40], 0.03),
    "flat stretches": lambda x: np.repeat(100.1 + x, 25)[: len(x)],
    "a step": lambda x: x + 1e9 * (np.arange(len(x)) > len(x) // 2),
    "neighbouring floats": lambda x: 1 + (x > 0) * 2.0**-52,
    "gaps": lambda x: np.where(np.arange(len(x)) % 47 < 30, nan, 1e9 + x),
    "tiny": lambda x: 1e-100 * x,
    "huge": lambda x: 1e100 * x,
}


def draw_times(rng, ticks, reach):
    """Times of some kind at `ticks`, which are below 100, and a duration of about `reach` ticks."""
    kind = pick(rng, "integer", "spread", "float", "time", "time")
    if kind == "integer":
        info = np.iinfo(pick(rng, "i1", "u1", "i2", "u4", "i8", "u8", ">i4"))
        times = np.array(pick(rng, 0, info.min, info.max - 99) + ticks.astype(object), info.dtype)
        return times, pick(rng, reach, np.uint8(reach), reach - 0.5, float(reach), 10**30)
    if kind == "spread":
        info, step = np.iinfo(pick(rng, "i8", "u8")), (2**64 - 1) // int(ticks.max(initial=1))
        times = np.array(info.min + ticks.astype(object) * step, info.dtype)
        return times, pick(rng, reach * step, reach * step + 1, 2**63, 2**64 - 1, 2.0**64)
    if kind == "float":
        start, step = pick(rng, (0, 0.1), (-2, 0.1), (1e9, 1e-3), (2.0**60, 256), (0, 5e-324))
        times = (start + step * ticks).astype("f8" if start > 0 else pick(rng, "f8", "f4", "f2"))
        if rng.random() < 0.1:
            times, step = (ticks - 50) * 3.5e306, 3.5e306
        return times, pick(rng, reach * step, reach * step, 1, 1e-300)
    units = list(SECONDS)
    at, step = rng.integers(len(units)), pick(rng, 1, 1, 7)
    unit, finer, coarser = units[at], units[min(at + 1, len(units) - 1)], units[max(at - 1, 0)]
    start = pick(rng, 0, -20, 1 - 2**63, 2**63 - 100)
    times = (start + ticks).astype(f"{pick(rng, 'M', 'm')}8[{step}{unit}]")
    seconds = reach * step * SECONDS[unit]
    return times, pick(
        rng,
        np.timedelta64(reach * step, unit),
        np.timedelta64(int(seconds / SECONDS[finer]) + pick(rng, 0, 1, 2), finer),
        np.timedelta64(1, coarser),
        datetime.timedelta(microseconds=math.ceil(seconds * 10**6)),
    )


def draw_frame(rng, shape, axis, rarity=1):
    """Options that cut a line into segments or groups, and its direction."""
    length = shape[axis]
    cuts = np.sort(rng.integers(0, length + 1, rng.integers(5)))
    spread = broadcasting_shape(rng, shape) if len(shape) > 1 else shape
    flags = rng.random(pick(rng, length, length, shape, spread))
    reset, by = {"reset": flags < 0.1 / rarity}, {"by": rng.integers(0, pick(rng, 2, 4), length)}
    frame = pick(rng, {}, {}, reset, by, reset | by, {"offsets": np.r_[0, cuts, length]})
    return frame | {"reverse": pick(rng, False, True)}


def draw_weights(rng, window):
    """Positive ones that round, or any that add exactly, so that it is plain if their sum is 0."""
    return pick(rng, rng.uniform(0.1, 3, window), rng.integers(-2, 5, window) / 4)


def draw_ends(rng, holds_own_row=False):
    """Of a window by time that is not exclusive."""
    choices = (None, "right", "both") + ("left", "neither") * (not holds_own_row)
    return {"closed": pick(rng, *choices)} | pick(rng, {}, {"center": True})


def draw_choices(name, rng):
    """The options of an order statistic or a higher moment."""
    interpolations = ("linear", "linear", "lower", "higher", "midpoint", "nearest")
    choices = {
        "quantile": {"q": (0, 0.1, 0.25, 1 / 3, 0.5, 0.9, 1), "interpolation": interpolations},
        "rank": {
            "method": ("average", "min", "max"),
            "ascending": (True, False),
            "pct": (False, True),
        },
        "argmax": {"ties": ("first", "last")},
        "argmin": {"ties": ("first", "last")},
        "skew": {"bias": (False, True)},
        "kurt": {"bias": (False, True)},
    }.get(name.split("_")[1], {})
    return {key: pick(rng, *values) for key, values in choices.items()}


def in_integers(name, options, dtype):
    """The nearest options that give an integer result, and none missing where no value is."""
    options = options | {"dtype": dtype, "min_periods": 1, "exclusive": False}
    options.pop("weights", None)
    if options.get("closed") in ("left", "neither"):
        options["closed"] = "both"
    if name == "rolling_rank":
        options |= {"method": "min" if options.get("method") == "min" else "max", "pct": False}
    return options


def draw_options(name, rng, shape, axis=0, timed=None):
    """A random mix of the options that may go together."""
    is_window = name.startswith("rolling")
    options, length = draw_frame(rng, shape, axis), shape[axis]
    if rng.random() < 0.4 if timed is None else timed:
        # Times start again wherever they may.
        ticks, frame = np.zeros(length, int), {k: v for k, v in options.items() if np.ndim(v) < 2}
        for run in runs(length, **frame):
            gaps = rng.choice([0, 0, 1, 1, 1, 2, 3, 9], len(run))
            ticks[sorted(run)] = np.minimum(gaps.cumsum(), 99)
        options["times"], duration = draw_times(rng, ticks, pick(rng, 1, 2, 3, 7, 20))
        options["window" if is_window else "halflife"] = duration
    options |= {"axis": axis, "exclusive": pick(rng, False, False, True)}
    if is_window:
        window = options.setdefault("window", pick(rng, 1, 2, 3, 4, 5, 8, 9, 17, 10**18))
        most = 4 if "times" in options else min(window, 6)
        if name != COUNT:
            options["min_periods"] = pick(rng, None, 0, 1, 1, int(rng.integers(most + 1)))
        if not options["exclusive"]:
            options |= draw_ends(rng) if "times" in options else pick(rng, {}, {"center": True})
        if name in WEIGHABLE and "times" not in options and window < 99 and rng.random() < 0.4:
            options["weights"] = draw_weights(rng, window)
        options |= draw_choices(name, rng)
    else:
        options |= {"adjust": pick(rng, True, False), "min_periods": pick(rng, 0, 0, 1, 2, 5)}
        if name == "ewm_sum":
            del options["adjust"]
        if "times" not in options:
            rates = {"alpha": (0.01, 0.6, 1), "span": (1, 2.5, 20), "com": (0, 1, 9.5)}
            key, values = pick(rng, *rates.items(), ("halflife", (0.3, 1, 50)))
            options |= {key: pick(rng, *values), "ignore_na": pick(rng, False, True)}
    if name.endswith(("var", "std", "cov")):
        ddof, bias = {"ddof": pick(rng, 0, 1, 1, 2)}, {"bias": pick(rng, False, True)}
        options |= ddof if name in WINDOWS else bias
    return options


def draw_values(rng, shape, dtype=float, masked=False, wild=True):
    dtype, x = np.dtype(dtype), rng.standard_normal(shape)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        low, high = pick(rng, (info.min, info.max), (max(info.min, -4), 4))
        x = rng.integers(low, high, shape, dtype, endpoint=True)
    elif dtype.kind == "b":
        x = x > 0
    else:
        x = pick(rng, x, x, x.round(), 1e9 + x if dtype.itemsize == 8 else x) if wild else x
        x = sprinkle(x, [inf, -inf], pick(rng, 0, 0, 0.03) * wild, rng.integers(99))
        x = sprinkle(x, [nan], pick(rng, 0, 0.05, 0.5), rng.integers(99)).astype(dtype)
    return np.ma.array(x, mask=rng.random(shape) < pick(rng, 0, 0.1, 0.5)) if masked else x


def draw(name, rng, dtype=float, masked=False, timed=None, rank=None):
    """The operands and the options of a small random call."""
    shape = [pick(rng, 1, 2, 2) for _ in range(rank or pick(rng, 1, 1, 2, 2, 3))]
    axis = int(rng.integers(len(shape)))
    shape[axis] = pick(rng, 0, 1, 3, 11, 11, 19, 19, 26, 37)
    operands = [
        as_accepted(name, draw_values(rng, shape, dtype, masked)) for _ in range(arity(name))
    ]
    return operands, draw_options(name, rng, tuple(shape), axis, timed)


def cut(operands, options, rows):
    """The part of each array for some rows along the axis."""
    axis, length = options["axis"], operands[0].shape[options["axis"]]

    def part(array):
        along = axis if array.ndim > 1 else 0
        return array.take(rows, along) if array.shape[along] == length else array

    arrays = {k: part(options[k]) for k in ("reset", "by", "times") if k in options}
    return [part(v) for v in operands], arrays
