"""Graphs that earlier releases saved with torch.export load and run. Fixtures are never remade."""

from pathlib import Path

import numpy as np
import pytest
import torch
from oracles.groups import grouped
from oracles.loops import loop
from oracles.scans import linrec_loop, reference
from oracles.windows import exact
from support import run_python

import ascan
import ascan.torch  # registers the operators that the graphs name

# PyTorch reads a graph's constants from an immutable buffer.
pytestmark = pytest.mark.filterwarnings("ignore:The given buffer is not writable")

FIXTURES = Path(__file__).parents[1] / "fixtures"
A = np.float32([[0.5, 2, -1, 1], [1, 0.25, 4, -2], [2, 1, 0.5, 0.5]])
B = np.float32([[1, -2, 3, 0], [4, 1, -1, 2], [-3, 5, 2, 6]])


def check_graph(name, arguments, expected):
    graph = torch.export.load(FIXTURES / name).module()
    results = graph(*map(torch.from_numpy, arguments))
    for actual, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(actual.numpy(), wanted, rtol=1e-6, strict=True)


def test_the_first_format():
    backward = [
        linrec_loop(A[:, :2], B[:, :2], 1, reverse=True),
        linrec_loop(A[:, 2:], B[:, 2:], 1, reverse=True, initial=B[:, 0]),
    ]
    expected = [
        np.hstack(backward, dtype="f"),
        linrec_loop(0.5, B, 0, exclusive=True).astype("f"),
        reference("cumsum", B, dtype="d", include_initial=True, initial=2),
        np.hstack([A[:, :1], A[:, 1:].cumprod(1)]),
        reference("cummax", B, 0, "d"),
        reference("cummin", B, 1),
        reference("logcumsumexp", B, 1),
        reference("cumargmax", B, 1),
        reference("cumargmin", B, 0, reverse=True),
        B.sum(0, keepdims=True),
        A.prod(),
        (A + B - 1) / (A * 2),
    ]
    check_graph("export-1.pt2", [A, B, np.arange(4) == 1], expected)


def test_the_second_format():
    gappy = np.where(A == 1, np.nan, B)
    expected = [
        linrec_loop(A, B, 1).astype("f"),
        linrec_loop(0.5, B, 0, initial=2).astype("f"),
        loop("ffill", gappy, 1, limit=1),
        loop("ffill", gappy, 0),
        loop("cumcount", gappy, 1, exclusive=True),
        loop("cummean", gappy, 1, nan="skip"),
        loop("cumvar", B, 0, ddof=0),
        loop("cumstd", B, 1, "d", reverse=True),
        loop("bounded_cumsum", B, 1, lower=-2, upper=A + 2),
        loop("bounded_cumsum", B, 0, upper=2.5),
        B.sum() * 2,
    ]
    check_graph("export-2.pt2", [A, B, gappy], expected)


def test_the_third_format():
    keys = np.array([5, 5, 0, 5])
    expected = [
        grouped("cumsum", B, 1, keys, initial=2),
        grouped("linrec", B, 1, keys, a=A, reverse=True),
        grouped("cummean", B, 0, np.array([0, 1, 0])),
    ]
    check_graph("export-3.pt2", [A, B, keys], expected)


def test_the_fourth_format():
    times = np.array([0, 1, 1, 4])
    cases = [
        ("rolling_std", [B], {"window": 3, "min_periods": 2, "center": True, "ddof": 0}),
        ("rolling_cov", [A, B], {"window": 3.5, "times": times}),
        ("rolling_sum", [B], {"window": 2, "times": times, "exclusive": True}),
        ("ewm_mean", [B], {"alpha": 0.25, "adjust": False}),
        ("ewm_var", [B], {"halflife": 2, "times": times, "bias": True}),
    ]
    expected = [exact(name, *given, axis=1, **options)[0] for name, given, options in cases]
    check_graph("export-4.pt2", [A, B, times], [one.astype("f").filled(np.nan) for one in expected])


def every_function(a, b, keys):
    """One call of each operator. The fixture holds these, so they must not change."""
    frame = {"axis": 1, "reverse": True, "reset": keys == 0}
    results = [getattr(ascan, name)(b, **frame) for name in PLAIN_SCANS]
    results += [
        ascan.cumsum(b, None, np.float64, include_initial=True, initial=2, nan="skip"),
        ascan.cumprod(a, 1, exclusive=True, offsets=[0, 1, 4]),
        ascan.linrec(a, b, 1, by=keys),
        ascan.bounded_cumsum(b, 1, lower=-2, upper=a + 2),
        ascan.sum(b, (0,), keepdims=True),
        ascan.prod(a),
        ascan.divide(ascan.subtract(ascan.add(a, b), 1), ascan.multiply(2.5, a)),
    ]
    for kind in ("sum", "min", "max", "mean", "var", "std", "cov", "corr"):
        operands = [a, b] if kind.startswith("co") else [b]
        results.append(
            getattr(ascan, f"rolling_{kind}")(*operands, 3, 1, min_periods=2, center=True)
        )
        if kind not in ("sum", "min", "max"):
            weighted = getattr(ascan, f"ewm_{kind}")
            results.append(weighted(*operands, 1, halflife=1.5, times=[0, 1, 1, 4], adjust=False))
    return tuple(results)


PLAIN_SCANS = ["cummax", "cummin", "cumargmax", "cumargmin", "logcumsumexp", "ffill", "cumcount"]
PLAIN_SCANS += ["cummean", "cumvar", "cumstd"]


def test_the_fifth_format():
    """The calls on arrays have their own oracles."""
    arguments = [A, B, np.array([5, 5, 0, 5])]
    check_graph("export-5.pt2", arguments, every_function(*arguments))


def every_later_function(a, b, keys):
    """Likewise for the operators and the arguments that version 6 added."""
    timed = {"times": keys.cumsum(0), "closed": "both", "center": True}
    return (
        ascan.rolling_median(b, 3, 1, min_periods=1),
        ascan.rolling_quantile(b, 10, 1, q=0.3, interpolation="higher", **timed),
        ascan.rolling_rank(b, 3, 1, method="max", ascending=False, pct=True),
        ascan.rolling_argmax(a, 2, 1, np.int32, min_periods=1, ties="last"),
        ascan.rolling_argmin(a, 2, 1, by=keys),
        ascan.rolling_skew(b, 3, 1, bias=True),
        ascan.rolling_kurt(b, 4, 1),
        ascan.rolling_slope(a, b, 3, 1),
        ascan.rolling_count(b, 10, 1, **timed),
        ascan.rolling_sum(b, 2, 1, weights=[0.25, 3]),
        ascan.rolling_std(b, 10, 1, **timed),
        ascan.ewm_sum(b, 1, halflife=1.5),
        ascan.shift(b, -1, 1, fill_value=7, by=keys),
        ascan.diff(b, 2, 1),
    )


def test_the_sixth_format():
    arguments = [A, B, np.array([5, 5, 0, 5])]
    check_graph("export-6.pt2", arguments, every_later_function(*arguments))


def test_one_import_lets_a_fresh_process_load_a_graph():
    path = str(FIXTURES / "export-1.pt2")
    code = f"import ascan.torch, torch; print(torch.export.load({path!r}).graph)"
    assert "torch.ops.ascan.call" in run_python(code)


@pytest.mark.parametrize("version", [5, 6])
def test_schemas_only_grow_at_the_end(version):
    for line in (FIXTURES / f"schemas-{version}.txt").read_text().splitlines():
        name = line.removeprefix("ascan::").partition("(")[0]
        schema = getattr(torch.ops.ascan, name).default._schema
        assert str(schema).startswith(line.removesuffix(") -> Tensor"))
        assert all(one.has_default_value() for one in schema.arguments[line.count(",") + 1 :])
