"""The main shapes take their fast paths, which no result can show."""

import itertools
import os
import platform

import numpy as np
import pytest
from support import OPERATIONS, TILE, kernel_of, run_python, running_on

from ascan import _core
from ascan._ops.kernel import Codes, Frame

LENGTH = 2 * TILE + 29
LONG = 2**20


def explain(function, x, *own, axis=0, **options):
    """The facts of a call. One that the engine does not know is a KeyError."""
    count = len(OPERATIONS[function].inputs) - 1
    frame = Frame(axis, **{name: options.pop(name) for name in Frame._fields if name in options})
    out = options.pop("out", None)
    engine, facts = kernel_of(function, *own[count:], **options).explain(
        [x, *own[:count]], frame, out
    )
    return {"engine": engine, **facts}


def noise(shape, dtype="f8"):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def assert_has(facts, *chosen, **values):
    wanted = dict.fromkeys(chosen, True) | values
    assert {name: facts[name] for name in wanted} == wanted


@pytest.fixture
def two_threads():
    """Unlike the `threads` fixture, this leaves every threshold as users have it."""
    _core.set_threads(2)
    yield
    _core.set_threads(0)


# The tree


def plan(shape, axis):
    return explain("cumsum", np.zeros(shape, np.float32), axis=axis)


@pytest.mark.parametrize("threads", [2, 3, 7], indirect=True)
@pytest.mark.parametrize(
    ("shape", "axis", "by_rows", "chained"),
    [
        ((LENGTH,), 0, True, True),
        ((LENGTH, 3), 0, False, True),
        ((LENGTH, 21), 0, False, True),
        ((150, 1000), 1, True, False),
        ((5000, 7), 1, True, False),
        ((5000, 13), 1, False, False),
        ((5000, 2), 1, False, False),
        ((43, 1200), 0, False, False),
        ((30, 43, 20), 1, False, False),
    ],
)
def test_planner_gives_every_thread_work(threads, shape, axis, by_rows, chained):
    chosen = plan(shape, axis)
    assert (chosen["by_rows"], chosen["chained"]) == (by_rows, chained)
    assert chosen["team"] == threads or chosen["team"] == chosen["bundles"] > 1


def test_small_inputs_stay_on_the_calling_thread():
    assert plan((4096,), 0)["team"] == plan((64, 64), 0)["team"] == 1


@pytest.mark.parametrize("function", ["cumsum", "cumprod", "cummax", "cummin"])
def test_the_tree_reads_and_writes_where_the_data_lies(function, isa):
    # SSE2 alone has no kernels that convert float32.
    fuses = isa != "baseline" or platform.machine() not in ("x86_64", "AMD64")
    for shape, axis in [(1000, 0), ((40, 100), 1), ((40, 100), 0)]:
        floats = explain(function, np.ones(shape, "f4"), axis=axis)
        assert_has(floats, "writes_through", engine="tree", reads_floats=fuses, writes_floats=fuses)
        assert_has(explain(function, np.ones(shape, "f2"), axis=axis), reads_floats=fuses)
        for dtype in ("f8", "i8"):
            words = explain(function, np.ones(shape, dtype), axis=axis)
            assert_has(words, "reads_words", "writes_words", "writes_through", "can_settle")
            assert words["is_one_tile"] == (dtype == "i8" or function in ("cummax", "cummin"))
    segmented = explain("cumsum", np.ones(1000, "f4"), offsets=[0, 1000])
    assert_has(segmented, reads_floats=fuses, writes_floats=fuses)


def test_large_arrays_are_prefetched_and_bypass_the_cache(two_threads):
    x = np.zeros(2**22, "f4")
    assert_has(explain("cumsum", x, out=x.copy()), "prefetches", "non_temporal", team=2)
    # Rows fill a new page while it is still in the cache.
    assert_has(explain("cumsum", x.reshape(1024, -1), axis=1), "prefetches", non_temporal=False)
    assert_has(explain("cumsum", x[:LENGTH]), prefetches=False, non_temporal=False)
    with running_on(threads=2):
        assert_has(explain("cumsum", x[:LENGTH]), "chained", "keeps_tile")


@pytest.mark.parametrize(
    ("function", "dtype", "columns", "options"),
    [
        *(("cumsum", dtype, 1, {}) for dtype in ("f8", "f4", "i8", "?", "c8", "c16")),
        *((function, "i4", 1, {}) for function in ("cumprod", "cummax", "cumargmin")),
        ("cumsum", "f4", 1, {"exclusive": True, "reverse": True}),
        ("cummin", "f4", 1, {"nan": "skip", "offsets": [0, 9, 2**22]}),
        *(("cumsum", "f8", columns, {"exclusive": True}) for columns in (3, 21)),
    ],
)
def test_a_long_line_is_written_while_it_is_read(two_threads, function, dtype, columns, options):
    facts = explain(function, np.zeros((2**22 // columns, columns), dtype), **options)
    if os.cpu_count() > 1:
        assert_has(facts, "chained", "keeps_tile", "has_backlog", "shares_pages")


@pytest.mark.parametrize("columns", [1, 8, 31, 32, 63, 64, 65, 79])
@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_a_chained_thread_takes_at_most_5_mib(columns, dtype):
    x = np.zeros((TILE + 1, columns), dtype)
    for options in ({"exclusive": True}, {"offsets": [0, 9, len(x)]}):
        with running_on(threads=3):
            assert explain("cumsum", x, **options)["scratch_bytes"] <= 5 * 2**20


@pytest.mark.parametrize("columns", [4, 8, 9])
def test_columns_that_fill_a_vector_need_no_buffer(columns, isa):
    """Under AVX-512, four of them do so by taking the kernels of AVX2."""
    assert plan((LENGTH, columns), 0)["kernel_unit"] == 1


def test_short_rows_are_transposed_and_bypass_the_cache(two_threads):
    x = np.zeros((2**19, 12), "f4")
    assert_has(explain("cumsum", x, axis=1, out=x.copy()), "non_temporal", by_rows=False)


# The step engine

STEPS = {
    "linrec": (0.75,),
    "bounded_cumsum": (0, 10),
    "ffill": (3,),
    "cumcount": (),
    "cummean": (),
    "cumvar": (1,),
    "cumstd": (1,),
}
FORGETTING = ["linrec", "bounded_cumsum", "ffill"]


@pytest.mark.parametrize("function", STEPS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_steps_read_and_write_where_the_data_lies(function, dtype, isa):
    x = noise((64, 256), dtype)
    x[::7, ::5] = np.nan
    skips = {} if OPERATIONS[function].always_skips else {"nan": "skip"}
    for data, axis, reverse in itertools.product([x, x[0]], [0, -1], [False, True]):
        facts = explain(function, data, *STEPS[function], axis=axis, reverse=reverse, **skips)
        assert_has(facts, engine="step", by_rows=data.ndim == 2 and axis == -1, team=1)
        assert_has(facts, read_in_place=data.size, written_in_place=data.size, checked=0)
        assert_has(facts, reads_floats=dtype == "f4", reads_flag_bytes=False)
        assert facts["lines"] >= min(8, data.size // data.shape[axis])


def test_a_short_step_prefetches_only_columns_that_are_not_dense():
    x = noise((256, 64, 64))
    assert not explain("ffill", x, axis=1)["prefetches"]
    assert explain("ffill", x[:, ::2], axis=1)["prefetches"]
    assert not explain("ffill", x[:8, ::2], axis=1)["prefetches"]
    assert explain("cummean", x, axis=1)["prefetches"]


@pytest.mark.parametrize("function", STEPS)
@pytest.mark.parametrize("axis", [0, 1])
def test_threads_share_many_lines(function, axis, two_threads):
    facts = explain(function, np.ones((512, 512)), *STEPS[function], axis=axis)
    assert_has(facts, team=2, tile=0)
    assert facts["bundles"] % 2 == 0


def test_page_faults_and_non_temporal_stores_are_planned(two_threads):
    x = np.zeros((1024, 2048))
    assert_has(explain("ffill", x, 3), "shares_pages", non_temporal=False, lines=1024)
    assert_has(explain("ffill", x, 3, out=x.copy()), "non_temporal", shares_pages=False)
    assert_has(explain("cumcount", x.ravel()), "has_helper", team=2)
    assert_has(explain("cumcount", x.ravel(), out=np.empty(x.size, int)), has_helper=False, team=1)


@pytest.mark.parametrize("reverse", [False, True])
def test_float32_rows_are_transposed_in_registers(reverse, isa):
    x = noise((64, 256), "f4")
    for function, own in [("linrec", [x]), ("linrec", [0.5]), ("bounded_cumsum", [0, 3])]:
        facts = explain(function, x / 8, *own, axis=1, reverse=reverse)
        assert facts["fused"] == (0 if isa == "baseline" else x.size)


@pytest.mark.parametrize("function", FORGETTING)
def test_a_line_that_forgets_is_speculated_in_strips(function, isa, two_threads):
    x = noise(LONG)
    for data, options in [(x, {}), (x.reshape(2, -1), {}), (x, {"reverse": True}), (x, {"out": x})]:
        facts = explain(function, data, *STEPS[function], axis=-1, **options)
        assert facts["speculated"] > 0.95 * LONG
        assert facts["team"] == min(2, os.cpu_count())


@pytest.mark.parametrize("function", ["cumcount", "cummean", "cumstd"])
def test_segments_make_any_line_forget(function):
    x = noise(LONG)
    assert_has(explain(function, x, *STEPS[function]), speculated=0)
    offsets = np.r_[0:LONG:1000, LONG]
    assert explain(function, x, *STEPS[function], offsets=offsets)["speculated"] > 0.9 * LONG


@pytest.mark.parametrize("function", ["cummean", "cumvar", "cumstd"])
def test_a_line_of_moments_is_skimmed(function, isa, two_threads):
    for length in (2000, LONG):
        assert explain(function, noise(length), *STEPS[function])["skimmed"] > 0.85 * length


def test_a_line_that_remembers_is_soon_noticed():
    for function, own in [("linrec", [0.9999]), ("bounded_cumsum", [-1e9, 1e9])]:
        x = noise(LONG)
        with running_on(threads=1):
            facts = explain(function, x, *own)
        assert facts["speculated"] == 0
        assert facts["read_in_place"] < 1.05 * LONG


def test_a_state_that_has_come_to_rest_is_speculated():
    """After an impulse it is subnormal, and never meets a state that starts from nothing."""
    impulse = np.zeros(LONG)
    impulse[0] = 1
    with running_on(threads=1):
        assert explain("linrec", impulse, 0.75, out=np.empty(LONG))["speculated"] > 0.7 * LONG


def test_strips_resume_where_a_line_begins_to_forget():
    gates = np.where(np.arange(LONG) < LONG // 4, 1, 0.5)
    with running_on(threads=1):
        assert explain("linrec", noise(LONG), gates)["speculated"] > 0.45 * LONG


def test_only_a_block_with_a_fault_is_checked():
    x = np.ones(LONG)
    x[5:7] = 1e308
    with np.errstate(over="ignore"):
        assert 0 < explain("linrec", x, 1.0)["checked"] < LONG / 100


def test_masked_words_are_read_in_one_pass():
    x = np.arange(LENGTH)
    assert explain("cumsum", x, mask=x % 3 == 0)["masks_words"]
    assert not explain("cumargmax", x, mask=x % 3 == 0)["masks_words"]
    by, mask = Codes((x % 5).astype(np.int32), 5), x % 3 == 0
    assert not explain("cumsum", x / 2, mask=mask, by=by)["reads_flag_bytes"]
    assert explain("cummax", x / 2, mask=mask, by=by)["reads_flag_bytes"]
    assert explain("rolling_std", x / 2, window=20, ddof=1, mask=mask)["masks_in_passing"]


# Windows


def slide(x, window, axis=0, **options):
    return explain("rolling_mean", x, window, None, False, axis=axis, **options)


@pytest.mark.parametrize(("window", "in_parts"), [(20, False), (1000, False), (10_000, True)])
def test_a_line_of_windows_fills_the_lanes_where_it_lies(isa, two_threads, window, in_parts):
    facts = slide(noise(LONG), window)
    assert_has(facts, "prefetches", engine="window", goes_across=False, in_parts=in_parts, team=2)
    assert facts["width"] > 1
    assert facts["in_place"] > 1.5 * LONG


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_strips_of_floats_are_transposed_where_they_lie(isa, dtype):
    x = noise(4000, dtype)
    assert slide(x, 20)["in_place"] > 1.8 * x.size
    assert slide(x[::2], 20, out=x.copy()[::2])["in_place"] == 0


def test_a_short_line_of_windows_is_one_piece(isa):
    assert_has(slide(noise(24), 7), "goes_across", "fits_kept_scratch", width=1, strip=28)
    assert slide(noise(200), 7)["width"] > 1


def test_window_buffers_are_no_longer_than_a_strip(isa):
    facts = slide(noise(400), 10)
    assert facts["count"] == facts["strip"] <= 200


def test_only_groups_and_segments_have_a_line_cut_into_runs():
    x = noise(100)
    assert_has(slide(x, 5), cuts_runs=False)
    assert_has(slide(x, 5, offsets=[0, 40, 100]), "cuts_runs")


def test_only_windows_that_overflow_are_checked(isa):
    x = noise(1000)
    x[[3, 300]] = np.nan, np.inf
    assert_has(slide(x, 20), is_careful=False)
    x[500:502] = 1e308, -1e308
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert_has(slide(x, 20), "is_careful")


def test_columns_of_windows_go_across(isa, two_threads):
    x = noise((1024, 512))
    assert_has(slide(x, 60), "goes_across", team=2)
    assert_has(slide(x, 60, axis=1), goes_across=False, team=2)
    assert_has(slide(x, 60, reset=x > 2), goes_across=False)


@pytest.mark.parametrize("columns", [3, 5, 9])
def test_a_narrow_panel_of_windows_is_taken_where_it_lies(isa, columns):
    x = noise((20_000, columns))
    facts = slide(x, 5)
    assert facts["goes_across"]
    assert facts["in_place"] > 1.7 * x.size


def test_short_rows_of_windows_are_transposed_many_at_once(isa):
    facts = slide(noise((5000, 60)), 5, axis=1)
    assert_has(facts, "goes_across", "fetches_next_bundle", count=60)


def test_a_few_rows_of_windows_are_cut_to_fill_the_lanes(isa):
    facts = slide(noise((3, 4000)), 10, axis=1)
    assert facts["strip"] * facts["width"] == 4000


def test_threads_share_a_line_of_two_windows(two_threads):
    assert_has(slide(noise(LONG), LONG // 2), tiles=2, team=2)


def test_large_groups_are_taken_in_shares(two_threads):
    codes = np.arange(LONG, dtype=np.int32)
    assert slide(noise(LONG), 20, by=Codes(codes % 100, 100))["in_shares"]
    assert not slide(noise(LONG), 20, by=Codes(codes // 4, LONG // 4))["in_shares"]


@pytest.mark.parametrize("function", ["ewm_mean", "ewm_std"])
def test_weights_forget(isa, two_threads, function):
    x = np.where(noise(LONG) > 1.6, np.nan, 100 + noise(LONG)[::-1])
    own = (0.1, None, None, None, True, False, 3, False)
    assert explain(function, x, *own[: 7 + (function == "ewm_std")])["speculated"] > 0.8 * LONG


def test_steps_of_long_lines_take_their_shortcuts():
    def weigh(shape, alpha):
        return explain("ewm_mean", noise(shape), alpha, None, None, None, True, False, 0)

    assert_has(weigh(1000, 1e-4), "tries_shortcut", depth=1)
    assert_has(weigh((100, 101), 0.1), "tries_shortcut", depth=8, read_in_place=10_100)
    assert_has(weigh((100, 128), 0.1), depth=4)
    assert_has(weigh((5, 101), 0.1), tries_shortcut=False, depth=1)
    assert_has(weigh(1000, 0.9), tries_shortcut=False)
    assert_has(explain("cumstd", noise(1000), 1), "tries_shortcut")


def test_columns_that_end_inside_a_vector_need_no_buffer(isa):
    for x in (noise((100, 40))[:, :13], noise((100, 140))[:, :101]):
        assert_has(explain("ffill", x, 3), read_in_place=x.size, written_in_place=x.size)


def test_every_path_fits_the_smallest_stack():
    code = """
import contextlib, threading, numpy as np, ascan
def work():
    for n in (16, 5000):
        x, keys = np.ones(2 * n, "f2")[::2], np.arange(n) % 3
        ascan.cumsum(x, by=keys)
        ascan.ewm_std(x, alpha=0.1)
        ascan.rolling_mean(x, 5, by=keys)
        ascan.rolling_cov(x, x, 5, times=keys.cumsum())
    print("done")
work()
with contextlib.suppress(ValueError):
    threading.stack_size(32768)
threading.Thread(target=work).start()
"""
    assert run_python(code).split() == ["done", "done"]


@pytest.mark.parametrize(("groups", "team"), [(500, 2), (2**16, 1)])
def test_threads_share_the_sort_unless_groups_are_small(two_threads, groups, team):
    by = Codes(np.arange(LONG, dtype=np.int32) % groups, groups)
    assert_has(explain("rolling_sum", np.zeros(LONG), window=3, by=by), sorting_team=team)


def test_a_result_with_start_values_is_new_too(two_threads):
    assert_has(explain("cumsum", np.zeros(2 * LONG), include_initial=True), "shares_pages")


@pytest.mark.parametrize(
    ("function", "own", "long"),
    [
        ("rolling_median", [], 1000),
        ("rolling_rank", ["min", True, False], 1000),
        ("rolling_argmax", ["first"], 5000),
    ],
)
def test_only_short_order_statistics_go_in_vectors(function, own, long, isa):
    x = noise(LENGTH)
    assert explain(function, x, 4, 1, False, None, *own)["short_windows"] == LENGTH
    assert explain(function, x, long, 1, False, None, *own)["short_windows"] == 0


def test_order_statistics_read_strided_lines_in_bundles():
    assert_has(explain("rolling_median", noise((300, 64)), 5), "goes_across", width=16)
    assert_has(explain("rolling_median", noise((64, 300)), 5, axis=1), width=1)
