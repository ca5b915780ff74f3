"""The performance page and its chart show what benchmarks/results/ holds."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def page(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("page")


def test_the_page_and_the_chart_agree_with_the_data(page):
    assert page.PAGE.read_text("utf-8") == page.page_text(), "run benchmarks/page.py"
    assert page.CHART.read_text("utf-8") == page.chart_text(), "run benchmarks/page.py"


def test_every_table_has_one_place_on_the_page(page):
    places = page.PLACE.findall(page.PAGE.read_text("utf-8"))
    assert sorted(places) == sorted(path.stem for path in page.RESULTS.glob("*.json"))


def test_a_race_keeps_the_rows_that_it_left_out(page, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "RESULTS", tmp_path)
    monkeypatch.setattr(page, "rebuild", lambda: None)
    race = importlib.import_module("race")
    race.save("race.run.some", {("a", "new"): 1.5, ("a", "out"): 2.0, ("b", "out"): 3.0})
    race.save("race.run.some", {("a", "new"): 1.0, ("a", "out"): 4.0})
    assert page.table_text("race.run.some").splitlines()[1:5] == [
        *("| Speed-up | new | out |", "|---|--:|--:|", "| a | 1.00 | 4.00 |", "| b | | 3.00 |")
    ]


def test_a_row_from_another_machine_says_so(page, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "RESULTS", tmp_path)
    rows = [{"cells": ["a", 1.234], "machine": "X"}, {"cells": ["b", 123.4], "machine": "Y"}]
    page.write("run.some", ["", "ns"], rows)
    assert page.table_text("run.some").splitlines()[1:] == [
        *("| | ns |", "|---|--:|", "| a | 1.23 |", "| b | 123 |", ""),
        "<sub>`run.py some` on X. On Y: b.</sub>",
    ]
