"""The statistic of one window in exact arithmetic, with the error that N13 to N15 allow it.

A number is a whole number of 1 / UNIT, or an infinity. A result of None has too few values.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from oracles.loops import UNIT

MISSING, UNDEFINED = (None, 0), (math.nan, 0)


class Window(NamedTuple):
    """Its lists hold only the values that are there, in the scan's order."""

    x: list
    y: list
    ages: list  # how many rows each lies before the window's last element
    places: list  # where each lies in a window that is not cut short
    ranked: int | float | None


def number(value):
    return value if type(value) is float else Fraction(value, UNIT)


def infinities(*sides):
    """Their sum, which is 0 if there are none."""
    return sum(v for side in sides for v in side if type(v) is float)


def spread(a, b):
    """n² times the covariance."""
    return len(a) * sum(p * q for p, q in zip(a, b, strict=True)) - sum(a) * sum(b)


# Sums and means


def weighted_sum(window, weights):
    pairs = [(Fraction(float(weights[k])), v) for k, v in zip(window.places, window.x, strict=True)]
    terms = [w * number(v) for w, v in pairs if w]
    if wild := infinities(terms):
        return wild, 0
    return sum(terms), len(pairs) * 2**-52 * float(sum(map(abs, terms)))


def weighted_mean(window, weights):
    """Both its sums have the error of a weighted sum, and their quotient is rounded."""
    above, error = weighted_sum(window, weights)
    below, doubt = weighted_sum(window._replace(x=[UNIT] * len(window.x)), weights)
    if not below:
        return UNDEFINED
    if type(above) is float:
        return above / below, 0
    value = above / below
    return value, (error + abs(value) * doubt) / abs(below) + abs(value) * 2**-51


def total(window, weights=None):
    x = window.x
    if weights is not None:
        return weighted_sum(window, weights)
    if wild := infinities(x):
        return wild, 0
    return Fraction(sum(x), UNIT), len(x) * 2**-52 * (sum(map(abs, x)) / UNIT)


def mean(window, weights=None):
    x, n = window.x, len(window.x)
    if weights is not None:
        return weighted_mean(window, weights)
    if wild := infinities(x):
        return wild, 0
    return sum(x) / (n * UNIT), n * 2**-51 * (max(map(abs, x)) / UNIT) * (min(x) != max(x))


# Moments


def covariance(window, ddof=1):
    x, y, n = window.x, window.y, len(window.x)
    if n <= ddof or infinities(x, y):
        return MISSING if n <= ddof else UNDEFINED
    divisor = n * (n - ddof) * UNIT**2
    scale = math.sqrt(spread(x, x) / divisor) * math.sqrt(spread(y, y) / divisor)
    return spread(x, y) / divisor, n * n * 1e-15 * scale


def deviation(window, ddof=1):
    value, _ = covariance(window, ddof)
    if value is None or math.isnan(value):
        return value, 0
    return math.sqrt(value), len(window.x) ** 2 * 1e-15 * math.sqrt(value)


def correlation(window):
    x, y = window.x, window.y
    if infinities(x, y) or not (both := spread(x, x) * spread(y, y)):
        return UNDEFINED
    xy = spread(x, y)
    return math.sqrt(xy * xy / both) * (1 if xy > 0 else -1), len(x) ** 2 * 1e-15


def slope(window):
    x, y = window.x, window.y
    if infinities(x, y) or not (xx := spread(x, x)):
        return UNDEFINED
    ratio = math.isqrt(spread(y, y) * UNIT**2 // xx) / UNIT  # its square may be out of range
    return spread(x, y) / xx, max(len(x), 4) ** 2 * 1e-14 * ratio


def standard_moment(x, order):
    """The square of the third, with its sign, or the fourth."""
    n, whole = len(x), sum(x)
    distances = [n * v - whole for v in x]
    common = math.gcd(*distances)  # this keeps the powers short
    second, higher = (sum((d // common) ** k for d in distances) for k in (2, order))
    if order == 3:
        return Fraction(n * higher * abs(higher), second**3)
    return Fraction(n * higher, second**2)


def skew(window, bias=False):
    x, n = window.x, len(window.x)
    if n < (2 if bias else 3) or infinities(x) or min(x) == max(x):
        return UNDEFINED
    square = standard_moment(x, 3) * (1 if bias else Fraction(n * (n - 1), (n - 2) ** 2))
    return math.copysign(math.sqrt(abs(square)), square), max(n, 4) ** 3 * 1e-14


def kurtosis(window, bias=False):
    x, n = window.x, len(window.x)
    if n < (2 if bias else 4) or infinities(x) or min(x) == max(x):
        return UNDEFINED
    excess = standard_moment(x, 4) - 3
    value = excess if bias else ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3))
    return value, max(n, 4) ** 3 * 1e-14


# Order statistics


def quantile(window, q, interpolation="linear"):
    x = sorted(window.x)
    place = float(q) * (len(x) - 1)
    if rounded := {"lower": math.floor, "higher": math.ceil, "nearest": round}.get(interpolation):
        place = rounded(place)
    low, high = number(x[math.floor(place)]), number(x[math.ceil(place)])
    if low == high:
        return low, 0
    if wild := infinities([low, high]):
        return wild, 0
    share = Fraction(place % 1 if interpolation == "linear" else 0.5)
    return low + share * (high - low), 2 * math.ulp(max(-low, high))


def rank(window, method="average", ascending=True, pct=False):
    own = window.ranked
    if own is None:
        return MISSING
    ahead = sum(v < own if ascending else v > own for v in window.x)
    least, most = ahead + 1, ahead + window.x.count(own)
    value = {"min": least, "max": most, "average": Fraction(least + most, 2)}[method]
    return Fraction(value, len(window.x) if pct else 1), 0


def age_of(extreme):
    def rule(window, ties="first"):
        best = extreme(window.x)
        ages = [age for age, v in zip(window.ages, window.x, strict=True) if v == best]
        return ages[{"first": 0, "last": -1}[ties]], 0

    return rule


# Only "sum" and "count" are given a window without values.
RULES = {
    "sum": total,
    "mean": mean,
    "min": lambda window: (number(min(window.x)), 0),
    "max": lambda window: (number(max(window.x)), 0),
    "var": covariance,
    "std": deviation,
    "cov": covariance,
    "corr": correlation,
    "skew": skew,
    "kurt": kurtosis,
    "slope": slope,
    "median": lambda window: quantile(window, 0.5, "midpoint"),
    "quantile": quantile,
    "rank": rank,
    "argmax": age_of(max),
    "argmin": age_of(min),
    "count": lambda window: (len(window.x), 0),
}
