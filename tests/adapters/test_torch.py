"""Tensors: values and errors as for arrays, and derivatives as PyTorch finds them in a loop."""

import itertools
import math
import subprocess
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import torch
import torch._inductor.config
import torch.utils.checkpoint
from support import NATIVE, assert_same_bits

import ascan
from ascan import _arrays
from ascan._adapters.torch import modes

forward_ad = torch.autograd.forward_ad

# PyTorch's forward mode and compiler use parts of PyTorch that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script.*` is deprecated")

INF, NAN = math.inf, math.nan
REAL, COMPLEX = torch.float64, torch.complex128
SCANS = ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp", "linrec"]
ARITHMETIC = ["add", "subtract", "multiply", "divide"]
TYPED_SCANS = [(name, REAL) for name in SCANS] + [
    (name, COMPLEX) for name in ("cumsum", "cumprod", "linrec")
]
RESET = [[0, 0, 1, 1, 0], [1, 0, 0, 1, 0]]

close = partial(torch.testing.assert_close, equal_nan=True)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def draw(*shape, dtype=REAL):
    return torch.randn(shape, dtype=dtype).requires_grad_()


def leaf(values, dtype=REAL):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


def from_array(array):
    raw = torch.from_numpy(np.array(array, ndmin=1).view(np.uint8))
    return raw.view(getattr(torch, array.dtype.name)).reshape(array.shape)


def assert_holds(tensor, array):
    assert (tensor.dtype, tensor.shape) == (getattr(torch, array.dtype.name), array.shape)
    raw = tensor.detach().flatten().contiguous().view(torch.uint8).numpy()
    assert_same_bits(raw.view(array.dtype).reshape(array.shape), array)


def gradient(function, x, **options):
    return torch.autograd.grad(function(x, **options).sum(), x)[0]


def tangent(function, operands, tangents):
    with forward_ad.dual_level():
        duals = map(forward_ad.make_dual, (one.detach() for one in operands), tangents)
        return forward_ad.unpack_dual(function(*duals)).tangent


def check_derivatives(function, *operands):
    """Against finite differences: both modes, and both again over the backward pass."""
    assert torch.autograd.gradcheck(function, operands, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, operands, check_fwd_over_rev=True, fast_mode=True)


STEPS = {
    "cumsum": (0, lambda h, x: h + x),
    "cumprod": (1, lambda h, x: h * x),
    "cummax": (-INF, lambda h, x: x if x > h else h),
    "cummin": (INF, lambda h, x: x if x < h else h),
    "logcumsumexp": (-INF, torch.logaddexp),
    "linrec": (0, lambda h, a, b: a * h + b),
}


def loop(name, *operands, initial=None, reset=None, offsets=None, nan="propagate", **flags):
    """The scan of each row, one element at a time."""
    identity, step = STEPS[name]
    operands = torch.broadcast_tensors(*operands)
    rows, length = operands[0].shape
    reverse = flags.get("reverse", False)
    lines = []
    for row in range(rows):
        state = None if initial is None else initial.expand(rows)[row]
        empty = operands[-1].new_tensor(identity)
        line = [empty if state is None else state] if flags.get("include_initial") else []
        for i in range(length)[:: -1 if reverse else 1]:
            if (reset and reset[row][i]) or (offsets and i + reverse in offsets):
                state = None
            before, elements = state, [operand[row, i] for operand in operands]
            is_skipped = nan != "propagate" and elements[-1].isnan()
            if not is_skipped:
                state = elements[-1] if state is None else step(state, *elements)
            shown = before if flags.get("exclusive") else state
            shown = empty if shown is None else shown
            line.append(empty * NAN if is_skipped and nan == "keep" else shown)
        lines.append(torch.stack(line[:: -1 if reverse else 1]))
    return torch.stack(lines)


def option_sets():
    forms = [{}, {"exclusive": True}, {"include_initial": True}]
    segments = [{}, {"reset": RESET}, {"offsets": [0, 2, 2, 3, 5]}]
    for form, cuts, reverse, has_initial in itertools.product(
        forms, segments, *[(False, True)] * 2
    ):
        if not (cuts and "include_initial" in form) and not (has_initial and "offsets" in cuts):
            yield {**form, **cuts, "reverse": reverse}, has_initial


def with_initial(function, has_initial, **options):
    """The function, with `initial` as its last operand if it has one."""
    if has_initial:
        return lambda *operands: function(*operands[:-1], initial=operands[-1], **options)
    return partial(function, **options)


# Values, types and memory


def refusal(name, dtype, axis):
    needs_order = name in ("cummax", "cummin", "cumargmax", "cumargmin", "logcumsumexp")
    if (needs_order and dtype.kind == "c") or (name == "subtract" and dtype.kind == "b"):
        return TypeError
    return ValueError if name == "linrec" and axis == (None,) else None


@pytest.mark.parametrize("dtype", NATIVE, ids=str)
def test_results_are_those_of_arrays(dtype):
    array = np.random.default_rng(0).uniform(1, 3, (3, 4)).astype(dtype)
    for name in [*SCANS, "cumargmax", "cumargmin", "sum", "prod", *ARITHMETIC]:
        count = 2 if name in ("linrec", *ARITHMETIC) else 1
        axes = [()] if name in ARITHMETIC else [(0,), (-1,), (None,)]
        for axis, tracked in itertools.product(axes, {False, dtype.kind not in "biu"}):
            tensor, function = from_array(array).requires_grad_(tracked), getattr(ascan, name)
            if error := refusal(name, dtype, axis):
                for x in (array, tensor):
                    with pytest.raises(error):
                        function(*[x.T] * count, *axis)
            else:
                expected = function(*[array.T] * count, *axis)
                if expected.dtype == np.uint64 and dtype.itemsize < 8:  # PyTorch's own type
                    expected = expected.astype(np.int64)
                assert_holds(function(*[tensor.T] * count, *axis), expected)


def test_operands_and_options_mix():
    x, array = torch.tensor([1.0, 2, 3, 4]), np.array([4, 3, 2, 1], ">f4")[::-1]
    options = {"axis": torch.tensor([0]), "initial": torch.tensor(10, dtype=torch.bfloat16)}
    assert ascan.cumsum(x, reset=x == 3, **options).tolist() == [11, 13, 3, 7]
    assert ascan.cumsum(x, offsets=torch.tensor([0, 2, 4])).tolist() == [1, 3, 3, 7]
    assert ascan.sum(x[None], (torch.tensor(0), 1)).item() == 10
    assert ascan.cumsum(x, dtype=torch.int8).dtype == torch.int8
    assert ascan.cumsum(x, dtype=ascan.bfloat16).dtype == torch.bfloat16
    assert ascan.add(x, 1.5).dtype == ascan.linrec(torch.tensor(0.5).double(), x).dtype == x.dtype
    assert ascan.add(x, x.int()).dtype == ascan.add(np.float64(1), x).dtype == REAL
    assert ascan.cumsum((x * 1j).conj()).tolist() == [-1j, -3j, -6j, -10j]
    x.requires_grad_()
    assert gradient(partial(ascan.multiply, array), x).tolist() == [1, 2, 3, 4]
    assert gradient(partial(ascan.linrec, array), x).tolist() == [33, 16, 5, 1]
    assert gradient(ascan.linrec, x, b=[1, 1, 1, 1]).tolist() == [0, 16, 15, 10]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_core_gets_the_tensors_own_memory(dtype, monkeypatch):
    seen, scan = [], _arrays.scan

    def spy(kernel, inputs, *others):
        result = scan(kernel, inputs, *others)
        seen[:] = inputs[0].ctypes.data, result.ctypes.data
        return result

    monkeypatch.setattr(_arrays, "scan", spy)
    for tracked, axis in itertools.product((False, True), (None, 0)):
        x = torch.ones(4, 6, dtype=dtype, requires_grad=tracked).T[::2]
        y = ascan.cumsum(x, axis, None if tracked else dtype)
        assert seen == [x.data_ptr(), y.data_ptr()]


def test_a_scan_that_nothing_watches_needs_no_adapter(monkeypatch):
    x = torch.arange(6.0).reshape(2, 3).T
    ascan.cumsum(x, 0)
    monkeypatch.delattr(_arrays, "scan")
    assert ascan.cumsum(x, 0, initial=x[0]).tolist() == [[0, 6], [1, 10], [3, 15]]
    assert ascan.cumsum(x, 0).stride() == x.stride()
    assert ascan.linrec(x[0, 1], x[:, 0]).tolist() == [0, 1, 5]
    assert ascan.rolling_sum(x[:, 0].long(), 2, min_periods=1).tolist() == [0, 1, 3]
    with pytest.raises(AttributeError):
        ascan.cumsum(x.requires_grad_(), 0)


def test_autograd_and_vmap_alone_go_past_the_dispatcher(monkeypatch):
    x = torch.arange(6.0).reshape(2, 3)
    ascan.cumsum(x, 0)
    monkeypatch.delattr(modes, "below_autograd")
    assert gradient(partial(ascan.cumsum, axis=1), leaf(x.tolist())).tolist() == [[3, 2, 1]] * 2
    assert torch.vmap(partial(ascan.cumsum, axis=0))(x).tolist() == [[0, 1, 3], [3, 7, 12]]
    with pytest.raises(AttributeError), torch.profiler.profile():
        ascan.cumsum(x, 0)


def test_a_call_from_a_callback_keeps_its_own_kind_of_result():
    x, times, seen = torch.arange(1.0, 4), np.arange(2).astype("M8[s]"), []

    class Axis:
        def __index__(self):
            seen.extend([ascan.cumsum(x).tolist(), ascan.cumsum(np.ones(1)).base])
            return 0

    assert ascan.cumsum(x, Axis()).tolist() == [1, 3, 6]
    assert seen[:2] == [[1, 3, 6], None]
    with np.errstate(all="call", call=lambda *_: seen.append(ascan.cummax(times))):
        assert ascan.sum(x * 1e38) == INF
    assert seen[-1].dtype == times.dtype


def test_out():
    x, weight = torch.tensor([1.0, 2, 3]), leaf([1, 1, 1])
    loss = (x * weight).sum()
    assert ascan.cumsum(x, out=x) is x and x.tolist() == [1, 3, 6]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    assert ascan.sum([1, 2], out=torch.empty((), dtype=torch.bfloat16)).item() == 3
    lazy = torch.empty(3, dtype=COMPLEX).conj()
    assert ascan.multiply(x, 1j, out=lazy).tolist() == [1j, 3j, 6j]
    with torch.no_grad():
        assert ascan.cumsum(weight, out=weight).tolist() == [1, 2, 3]
    with torch.inference_mode():
        assert ascan.cumsum(x, out=torch.empty(3)).tolist() == [1, 4, 10]
    for call in (
        lambda: ascan.cumsum(weight, out=x),
        lambda: ascan.add(x, x, out=weight),
        lambda: tangent(partial(ascan.cumsum, out=x), [x], [x]),
    ):
        with pytest.raises(TypeError, match="gradients cannot flow through out"):
            call()


def test_stream():
    stream = ascan.Stream(ascan.cumsum)
    assert stream.push(torch.tensor([1.0, 2])).tolist() == [1, 3]
    with pytest.raises(TypeError, match="Stream"):
        stream.push(leaf([5], torch.float32))
    close(stream.push(torch.tensor([3.0])), torch.tensor([6.0]))


@pytest.mark.parametrize("tracked", [False, True])
def test_errors(tracked):
    x, meta = torch.ones(3, requires_grad=tracked), torch.ones(3, device="meta")
    for error, match, call in [
        (TypeError, "x is on the device 'meta'", lambda: ascan.sum(meta)),
        (TypeError, "a is on the device 'meta'", lambda: ascan.linrec(meta, x)),
        (TypeError, "reset is on the device 'meta'", lambda: ascan.cumsum(x, reset=meta)),
        (TypeError, "sparse", lambda: ascan.cumsum(x.to_sparse())),
        (TypeError, "float8", lambda: ascan.cumsum(x.to(torch.float8_e5m2))),
        (TypeError, "a tensor cannot hold", lambda: ascan.cumsum(x, dtype=object)),
        (TypeError, "a tensor cannot hold", lambda: ascan.add(x, np.ones(3, object))),
        (TypeError, "mask", lambda: ascan.add(x, np.ma.masked_equal([1, 2, 3], 2))),
        (TypeError, "out must be a tensor", lambda: ascan.cumsum(x, out=np.empty(3))),
        (TypeError, "axis must be an integer", lambda: ascan.cumsum(x, torch.tensor(True))),
        (np.exceptions.AxisError, "axis 2", lambda: ascan.cumsum(x[:0], 2)),
        (ValueError, "offsets", lambda: ascan.cumsum(x, offsets=torch.tensor([0, 2]))),
        (ValueError, "expanded", lambda: ascan.cumsum([1, 2], out=torch.ones(1).expand(2))),
    ]:
        with pytest.raises(error, match=match):
            call()


# Derivatives


@pytest.mark.parametrize(("name", "dtype"), TYPED_SCANS, ids=str)
@pytest.mark.parametrize("nan", ["propagate", "skip", "keep"])
def test_first_derivatives_match_a_loop(name, dtype, nan):
    for options, has_initial in option_sets():
        operands = [draw(2, 5, dtype=dtype) for _ in range(1 + (name == "linrec"))]
        if nan != "propagate":
            operands[-1].data[[0, 0, 1], [0, 3, 4]] = NAN
        operands += [draw(2, dtype=dtype)] * has_initial
        ours = with_initial(getattr(ascan, name), has_initial, axis=1, nan=nan, **options)
        theirs = with_initial(partial(loop, name), has_initial, nan=nan, **options)
        result, expected = ours(*operands), theirs(*operands)
        finite = expected.isfinite()
        close(result[finite], expected[finite])
        grad, tangents = torch.randn_like(result), [torch.randn_like(one) for one in operands]
        close(
            torch.autograd.grad(result, operands, grad),
            torch.autograd.grad(expected, operands, grad, materialize_grads=True),
        )
        close(tangent(ours, operands, tangents), tangent(theirs, operands, tangents))


@pytest.mark.parametrize(("name", "dtype"), TYPED_SCANS, ids=str)
def test_gradcheck_of_scans(name, dtype):
    # These checks are slow, and every third set still has every option.
    for options, has_initial in list(option_sets())[dtype == REAL :: 3]:
        operands = [draw(2, 5, dtype=dtype) for _ in range(1 + (name == "linrec"))]
        if name == "cumprod":
            operands[0].data[[0, 0, 1], [1, 3, 0]] = 0
        scan = with_initial(getattr(ascan, name), has_initial, axis=1, **options)

        def finite(*operands, scan=scan):
            result = scan(*operands)
            return result.where(result.isfinite(), 0)

        check_derivatives(finite, *operands, *[draw(2, dtype=dtype)] * has_initial)


@pytest.mark.parametrize(
    ("a", "b"), [((), (4, 3)), ((4, 1), (4, 3)), ((1, 3), (4, 3)), ((4, 3), ()), ((1, 3), (4, 1))]
)
def test_gradcheck_of_broadcast_recurrences(a, b):
    for options in ({"reverse": True}, {"exclusive": True}, {"reset": [0, 0, 1, 0]}):
        scan = with_initial(ascan.linrec, True, axis=0, **options)
        check_derivatives(scan, draw(*a), draw(*b, dtype=COMPLEX), draw())
    check_derivatives(partial(ascan.linrec, axis=1, nan="skip"), draw(*a), draw(*b))


@pytest.mark.parametrize("name", SCANS[:-1])
def test_gradcheck_of_odd_shapes(name):
    scan = with_initial(getattr(ascan, name), True, include_initial=True)
    for shape in [(), (1,), (0,), (2, 0), (2, 3)]:
        check_derivatives(scan, draw(*shape), draw())
    for reset in ([0, 1, 0, 0, 1, 0], [[0, 1]], [1]):
        check_derivatives(lambda x, r=reset: getattr(ascan, name)(x.T, reset=r), draw(2, 3))
    for shape, axis in itertools.product([(0, 3), (1, 3)], (0, 1)):
        x, start = draw(*shape), draw()
        y = getattr(ascan, name)(x, axis, exclusive=True, initial=start)
        grads = torch.autograd.grad(y.sum(), (x, start))
        assert grads[0].shape == shape and (axis or grads[1] == y.numel())


@pytest.mark.parametrize("dtype", [REAL, COMPLEX], ids=str)
def test_gradcheck_of_reductions_and_arithmetic(dtype):
    x = draw(2, 3, 2, dtype=dtype)
    x.data[0, 0] = x.data[1, 2, 0] = 0
    for function in (ascan.sum, ascan.prod):
        for axis, keepdims in [(None, False), (1, True), ((2, 0), False), ((), False)]:
            check_derivatives(partial(function, axis=axis, keepdims=keepdims), x)
        check_derivatives(function, draw(dtype=dtype))
        assert gradient(function, draw(0, 2), axis=0).shape == (0, 2)
    for function in (getattr(ascan, name) for name in ARITHMETIC):
        check_derivatives(function, draw(2, 1, dtype=dtype), draw(3))
        check_derivatives(function, draw(), draw(2, dtype=dtype))
        check_derivatives(partial(function, 3), draw(2, dtype=dtype))
        check_derivatives(partial(function, b=np.arange(1, 3)), draw(dtype=dtype))


def test_gradients_at_zeros():
    assert gradient(ascan.cumprod, leaf([3, 0, 5, 0, 2])).tolist() == [1, 18, 0, 0, 0]
    assert gradient(ascan.prod, leaf([3, 0, 5])).tolist() == [0, 15, 0]
    for function, dtype in itertools.product((ascan.cumprod, ascan.prod), (torch.float32, REAL)):
        grad = gradient(function, leaf([1, 0] + [2] * 2000, dtype))
        assert grad.tolist() == [function is ascan.cumprod, INF] + [0] * 2000


def test_a_product_may_leave_the_range_and_return():
    x = leaf([1e-30, 1e-30, 1e30, 1e30, 1e30], torch.float32)
    close(gradient(ascan.cumprod, x), gradient(torch.cumprod, x.double(), dim=0).float())


def test_logcumsumexp_at_extremes():
    scan = ascan.logcumsumexp
    assert tangent(scan, [leaf([-900, 0, 900])], [leaf([2, 3, 5])]).tolist() == [2, 3, 5]
    assert gradient(scan, leaf([-900, 0, 900])).tolist() == [1, 1, 1]
    assert gradient(scan, leaf([0, INF, 1])).tolist() == [1, 2, 0]
    close(gradient(scan, leaf([1e300] * 3)), leaf([11 / 6, 5 / 6, 1 / 3]))
    x = leaf([-INF, -INF, 0, -INF, 0])
    assert gradient(scan, x).tolist() == [0, 0, 2.5, 0, 0.5]
    assert tangent(scan, [x], [leaf([1, 2, 3, 4, 5])]).tolist() == [0, 0, 3, 3, 4]
    assert gradient(lambda start: scan(x, initial=start), leaf(-INF)) == 0
    assert torch.autograd.functional.hessian(lambda x: scan(x)[-1], x).isfinite().all()


def test_the_first_of_equal_extremes_takes_the_gradient():
    assert gradient(ascan.cummax, leaf([1, 3, 3, 2])).tolist() == [1, 3, 0, 0]
    assert gradient(ascan.cummin, leaf([3, 1, 1, 2]), reverse=True).tolist() == [0, 0, 3, 1]
    assert gradient(ascan.cummax, leaf([-INF, -INF, NAN, NAN, 5])).tolist() == [2, 0, 3, 0, 0]
    assert gradient(ascan.cummax, leaf([2, 2, 3]), initial=2).tolist() == [0, 0, 1]
    assert gradient(ascan.cummax, leaf([0.1], torch.float32), initial=0.1).tolist() == [1]
    assert gradient(ascan.cummax, leaf([NAN, 1, 2]), initial=NAN, nan="skip").tolist() == [0, 1, 1]


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("bad", [NAN, INF])
def test_derivatives_are_sealed_in_segments(name, bad):
    clean, outside = torch.randn(3, 9, dtype=REAL), [0, 1, 2, 6, 7, 8]
    spoilt = clean.index_fill(1, torch.arange(3, 6), bad)
    for exclusive, reverse in itertools.product((False, True), repeat=2):
        options = {"offsets": [0, 3, 6, 9], "exclusive": exclusive, "reverse": reverse}
        scan, found = partial(getattr(ascan, name), **options), []
        for a, b, change in (clean, spoilt):
            operands = [
                one.clone().requires_grad_() for one in ((a, b) if name == "linrec" else (b,))
            ]
            changes = [change] * len(operands)
            with np.errstate(invalid="ignore"):
                first = torch.autograd.grad(scan(*operands), operands, change, create_graph=True)
                results = [*first, tangent(scan, operands, changes)]
            if first[0].requires_grad:
                results += torch.autograd.grad(first, operands, changes, materialize_grads=True)
            found.append([result[outside] for result in results])
        torch.testing.assert_close(*found)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
def test_narrow_gradients_are_accurate(dtype):
    x = (1 + torch.randn(3000) / 100).to(dtype).requires_grad_()
    exact = x.detach().double().requires_grad_()
    for name in ("cumsum", "cumprod", "logcumsumexp"):
        expected = gradient(getattr(torch, name), exact, dim=0).to(dtype)
        close(gradient(getattr(ascan, name), x), expected)
        close(gradient(getattr(ascan, name), x, dtype=REAL), expected)


def test_what_has_no_derivative():
    x, flags = leaf([1, 2, 3]), leaf([0, 1, 0])
    for function in (ascan.cumargmax, partial(ascan.cumsum, dtype=int)):
        assert not function(x).requires_grad and tangent(function, [x], [x]) is None
    assert gradient(lambda reset: ascan.cumsum(x, reset=reset), flags).tolist() == [0, 0, 0]
    # The gradient of sgn is a tensor of zeros that has no memory.
    for dtype in (REAL, torch.bfloat16):
        assert not gradient(lambda x: ascan.cumsum(x).sgn(), leaf([1, 2], dtype)).any()


@pytest.mark.parametrize("dtype", [REAL, torch.bfloat16], ids=str)
def test_changes_in_place(dtype):
    x = leaf([1, 2, 3], dtype)
    between = x * 1
    total, product = ascan.cumsum(between), ascan.cumprod(between)
    assert gradient(lambda x: ascan.cumprod(x).mul_(2), x).tolist() == [18, 8, 4]
    between += 1
    assert torch.autograd.grad(total.sum(), x)[0].tolist() == [3, 2, 1]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.sum().backward()


@pytest.mark.parametrize("name", ["cumprod", "logcumsumexp"])
def test_function_transforms(name):
    func, x = torch.func, torch.randn(4, dtype=REAL)
    ours, theirs = getattr(ascan, name), partial(getattr(torch, name), dim=0)
    expected = torch.autograd.functional.hessian(lambda x: theirs(x).sum(), x)
    for outer, inner in itertools.product((func.jacfwd, func.jacrev), repeat=2):
        close(outer(inner(lambda x: ascan.sum(ours(x))))(x), expected)
    close(func.vmap(ours, 1, 1)(x.view(2, 2)), theirs(x.view(2, 2)))


# torch.compile


def model(a, b, done, decay):
    h = ascan.linrec(a, b, 1, reset=done, initial=b[:, 0], reverse=True)
    y = ascan.cumprod(ascan.linrec(decay, h, axis=1).T, 0, exclusive=True)
    z = ascan.logcumsumexp(ascan.multiply(y, 0.1), include_initial=True, dtype=np.float64)
    w = ascan.cummax(ascan.add(a, b), 0, offsets=[0, 1, 3], nan="skip", dtype=ascan.bfloat16)
    return z, ascan.sum(w, (0,), keepdims=True), ascan.prod(h), ascan.cumargmin(y, 0)


# To pickle its cache key, Inductor probes every loaded module, and some of mpmath's warn of that.
@pytest.mark.filterwarnings("ignore::DeprecationWarning:mpmath.*")
@pytest.mark.parametrize(("backend", "lengths"), [("aot_eager", (4, 5, 6)), ("inductor", (4,))])
# Inductor's own kernels, between ascan's, compile much sooner without vectors.
@torch._inductor.config.patch({"cpp.vec_isa_ok": False})
def test_compiled_calls_have_the_eager_bits(backend, lengths):
    torch.compiler.reset()
    compiled = torch.compile(model, backend=backend, fullgraph=True)
    for length in lengths:
        a, b = (draw(3, length, dtype=torch.float32) for _ in range(2))
        arguments, found = (a, b, torch.rand(length) < 0.3, 1 / length), []
        for function in (model, compiled):
            results = function(*arguments)
            grads = torch.autograd.grad(results[:3], (a, b), [r.detach() for r in results[:3]])
            found.append((results, grads))
        close(found[0][0], found[1][0], rtol=0, atol=0)
        close(found[0][1], found[1][1])


def test_compiled_out_arrays_and_forward_mode():
    def function(x, array, out):
        ascan.cumsum(ascan.subtract(x, array), out=out)
        return torch.func.jvp(ascan.cumprod, (x,), (x,))[1], tangent(ascan.cumsum, [x], [x])

    x, out = torch.tensor([1.0, 2, 3]), torch.empty(3)
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    assert [one.tolist() for one in compiled(x, np.ones(3), out)] == [[1, 4, 18], [1, 3, 6]]
    assert out.tolist() == [0, 1, 3]


def test_a_compiled_python_integer_need_not_fit_64_bits():
    scan = torch.compile(lambda x: ascan.linrec(10**20, x), backend="aot_eager")
    assert scan(torch.tensor([1, 0], dtype=REAL)).tolist() == [1, 1e20]


def test_compiled_gradients_share_no_memory():
    scan = torch.compile(lambda x, h: ascan.cumsum(x, initial=h), backend="aot_eager")
    for x, start in [(draw(3), draw()), (draw(0), draw())]:
        grads = torch.autograd.grad(scan(x, start).sum(), (x, start))
        assert grads[0].tolist() == [3, 2, 1][: len(x)] and grads[1] == len(x)


def test_what_a_graph_cannot_hold_runs_outside_it():
    stream, x = ascan.Stream(ascan.cumsum), torch.ones(2)
    push = torch.compile(lambda axis: stream.push(ascan.cumsum(x, axis)), backend="eager")
    assert [push(torch.tensor(0)).tolist() for _ in range(2)] == [[1, 3], [4, 6]]


@pytest.mark.filterwarnings("ignore:`torch.jit.trace` is deprecated")
def test_a_trace_records_the_call_and_not_its_result():
    traced = torch.jit.trace(lambda x: ascan.cumsum(x), torch.ones(2))
    assert traced(torch.tensor([2.0, 3, 4])).tolist() == [2, 5, 9]


def test_imports():
    script = """
import sys, ascan
assert "torch" not in sys.modules
import torch
scan = torch.compile(lambda x: ascan.cumsum(x), backend="aot_eager", fullgraph=True)
assert scan(torch.ones(2)).tolist() == [1, 2]
import ascan.torch
assert not [name for name in dir(ascan.torch) if not name.startswith("_")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_checkpoint_under_the_profiler():
    a, b = leaf([0.25, 0.5, 0.75]), leaf([1, 2, 3])

    def function(a, b):
        return ascan.linrec(a, b).tanh().sum()

    with torch.profiler.profile():
        loss = torch.utils.checkpoint.checkpoint(function, a, b, use_reentrant=False)
    close(torch.autograd.grad(loss, a), torch.autograd.grad(function(a, b), a))


def test_a_mode_changes_neither_results_nor_errors():
    x, counts = torch.tensor([1.0, 2]), torch.tensor([1, 2])
    with torch.device("cpu"):
        for initial in (np.longdouble(0.5), Fraction(1, 2)):
            assert ascan.cumsum(x, initial=initial).tolist() == [1.5, 3.5]
        assert ascan.multiply(x, np.ones(2, np.longdouble), dtype="f").tolist() == [1, 2]
        assert ascan.ewm_mean(x, alpha=np.array(1.0)).tolist() == [1, 2]
        for error, call in [
            (OverflowError, lambda: ascan.add(counts, 2**70)),
            (ValueError, lambda: ascan.bounded_cumsum(counts, upper=2**70)),
            (np.exceptions.AxisError, lambda: ascan.cumsum(x, 2**70)),
            (ValueError, lambda: ascan.cumsum(x, out=torch.zeros(1).expand(2))),
        ]:
            with pytest.raises(error):
                call()
    assert torch.vmap(lambda v: ascan.cumsum(v, by=v > 2))(torch.ones(0, 3)).shape == (0, 3)


@pytest.mark.filterwarnings("ignore:`torch.jit.trace` is deprecated")
def test_a_tensor_does_not_silently_become_a_constant():
    x = torch.ones(2)
    for call in (
        lambda: ascan.ewm_mean(x, alpha=leaf(0.5)),
        lambda: torch.jit.trace(lambda x: ascan.ewm_mean(x, alpha=x[0]), x),
        lambda: torch.jit.trace(lambda x: ascan.cumsum(x, reset=[x[0], x[1]]), x),
    ):
        with pytest.raises(TypeError, match="would become a constant"):
            call()
