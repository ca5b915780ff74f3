"""Durations that are given as text."""

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run_python

import ascan
from ascan._inputs.clocks import with_polars_text_parsed, with_text_parsed
from ascan._ops.kernel import Kernel
from ascan._ops.registry import OPERATIONS

SERIES = pd.Series([1.0, 2.0], pd.date_range("2026", periods=2))


def kernel_of(text):
    return Kernel(OPERATIONS["rolling_sum"], window=text, by_time=True)


@pytest.mark.parametrize(
    ("text", "seconds"),
    {
        "h": 3600, "5min": 300, "5m": 300, "1.5h": 5400, " 1 hour, 30 minutes ": 5400, "2D": 172800,
        "1W": 604800, "1d": 86400, "250ms": 0.25, "250000µs": 0.25, "01:30:00": 5400, "PT1M": 60,
        "1 day, 2:00:00": 93600, "1 days +02:00:00.5": 93600.5, "P1DT2H3M4.5S": 93784.5,
    }.items(),
)  # fmt: skip
def test_text_means_what_it_says(text, seconds):
    assert with_text_parsed(kernel_of(text)).duration == np.timedelta64(timedelta(seconds=seconds))


@given(st.timedeltas(timedelta(microseconds=1), timedelta(days=100_000)))
def test_a_printed_duration_is_read_back(span):
    for text in (str(span), str(pd.Timedelta(span)), pd.Timedelta(span).isoformat()):
        assert with_text_parsed(kernel_of(text)).duration == np.timedelta64(span)


@pytest.mark.parametrize(
    "text",
    [
        "P1M", "P1Y", "P1M2D", "PT1.5H", "P1.5D", "PT1D", "P1H", "P", "1,5h", "1,000s", "1 2h",
        "1.5.5h", "1 m s", "1.5ns", "1h30", "30", "", " ", "1M", "MS", "2MS", "1mo", "1y", "nan",
        "9" * 30 + "s", "9" * 30 + " days", "1 " * 99 + "!",
    ],
)  # fmt: skip
def test_text_that_could_be_misread_is_refused(text):
    for call in [
        lambda: ascan.rolling_sum(SERIES, text),
        lambda: ascan.ewm_mean(SERIES.to_xarray(), halflife=text),
        lambda: ascan.Stream(ascan.rolling_sum, window=text),
    ]:
        with pytest.raises(ValueError, match=r"(window|halflife) (is no fixed|must be positive)"):
            call()


@given(st.dictionaries(st.sampled_from(["ns", "us", "ms", "s", "m", "h", "d", "w"]),
                       st.integers(1, 999), min_size=1))  # fmt: skip
def test_polars_text_is_as_long_as_in_polars(terms):
    text = "".join(f"{count}{unit}" for unit, count in terms.items())
    start = pl.Series([0], dtype=pl.Datetime("ns"))
    expected = np.timedelta64(start.dt.offset_by(text).to_physical().item(), "ns")
    for zone in (None, "UTC"):
        assert with_polars_text_parsed(kernel_of(text), zone).duration == expected


def test_polars_text_has_no_calendar():
    assert with_polars_text_parsed(kernel_of("3i"), None).duration == 3
    day = with_polars_text_parsed(kernel_of("24h"), "Europe/Paris").duration
    assert day == np.timedelta64(1, "D")
    for text, cause in {
        "1d": "'24h'", "1h1w": "'24h'", "1mo": "months", "1q": "quarters", "1y": "years",
        "5min": "1h30m", "1.5h": "1h30m", "1h3i": "1h30m", "-1h": "1h30m", "": "1h30m",
    }.items():  # fmt: skip
        with pytest.raises(ValueError, match=f"window is no fixed duration.*{cause}"):
            with_polars_text_parsed(kernel_of(text), "Europe/Paris")


def test_a_stream_reads_polars_text_without_pandas():
    code = "import ascan, sys; ascan.Stream(ascan.rolling_sum, window='5m'); print(*sys.modules)"
    assert "pandas" not in run_python(code).split()
