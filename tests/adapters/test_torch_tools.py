"""PyTorch's tracers, modes and transforms give what they give with its own scans, or a loop."""

import io
import itertools
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import func
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad, functional
from torch.autograd.graph import saved_tensors_hooks
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

import ascan
import ascan.torch

# PyTorch gives these warnings with its own scans too.
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*LeafSpec.* is deprecated"),
    pytest.mark.filterwarnings("ignore:`torch.jit.*` is deprecated"),
    pytest.mark.filterwarnings("ignore:The given buffer is not writable"),
]

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCANS = ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"]
ARITHMETIC = ["add", "subtract", "multiply", "divide"]
DIFFERENTIABLE = [*SCANS, "linrec", "sum", "prod", *ARITHMETIC]
FUNCTIONS = [*DIFFERENTIABLE, "cumargmax", "cumargmin", "ffill", "bounded_cumsum"]
FUNCTIONS += [f"cum{name}" for name in ("count", "mean", "var", "std")]
FUNCTIONS += [name for name in ascan.__all__ if name.startswith(("rolling_", "ewm_"))]

close = partial(torch.testing.assert_close, equal_nan=True)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def draw(*shape, dtype=torch.float64):
    return torch.rand(shape, dtype=dtype) + 0.5


def call(name, x, axis=0, **options):
    is_pair = name.endswith(("linrec", "cov", "corr", "slope", *ARITHMETIC))
    operands = [x, x * x] if is_pair else [x]
    if name.startswith(("rolling_", "ewm_")):
        options["window" if name.startswith("rolling_") else "halflife"] = 3
    options |= {"q": 0.3} if name == "rolling_quantile" else {}
    options |= {} if name in ARITHMETIC else {"axis": axis}
    return getattr(ascan, name)(*operands, **options)


def recur(a, b, initial=None, reset=None, reverse=False):
    """linrec along the first axis, a row at a time in float64."""
    (a, b), dtype = torch.broadcast_tensors(a.double(), b.double()), b.dtype
    rows, h, order = [], initial, -1 if reverse else 1
    for i, (gate, value) in list(enumerate(zip(a, b, strict=True)))[::order]:
        h = value if h is None else gate * h + value
        rows.append(h := h if reset is None else value.where(reset[i], h))
    return torch.stack(rows[::order]).to(dtype)


def ours(x):
    # With x added, a derivative that is lost is a wrong number and not an error.
    return torch.stack([call(name, x) + x for name in DIFFERENTIABLE])


def theirs(x):
    # The backward pass of PyTorch's extremes has no batching rule, and warns of it.
    extremes = [x.gather(0, scan(x, 0).indices) for scan in (torch.cummax, torch.cummin)]
    results = [x.cumsum(0), x.cumprod(0), *extremes, x.logcumsumexp(0)]
    results += [recur(x, x * x), x.sum(0), x.prod(0), x + x * x, x - x * x, x * x * x, 1 / x]
    return torch.stack([result + x for result in results])


def pattern(x):
    return torch.arange(x.numel()).reshape(x.shape).cos().to(x.dtype)


def backward(function, *operands):
    operands = [one.detach().requires_grad_() for one in operands]
    y = function(*operands)
    return y.detach(), torch.autograd.grad(y, operands, pattern(y), materialize_grads=True)


def forward(function, *operands):
    with forward_ad.dual_level():
        duals = [forward_ad.make_dual(one, pattern(one)) for one in operands]
        return tuple(forward_ad.unpack_dual(function(*duals)))


def jvp(function, *operands):
    return func.jvp(function, operands, tuple(map(pattern, operands)))


class Calls(TorchDispatchMode):
    """Records each call of an operator of ascan."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "ascan":
            self.seen.append((operator, args, kwargs or {}))
        return operator(*args, **kwargs or {})


# Operators


def as_leaf(x):
    return x.detach().requires_grad_(x.requires_grad)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_an_operator_that_passes_opcheck(name):
    x = draw(4, 3, dtype=torch.float32).T.requires_grad_(name in DIFFERENTIABLE)
    options = {}
    if name not in ("sum", "prod", *ARITHMETIC):
        options = {"reverse": True, "reset": torch.tensor([False, True, False])}
    with Calls() as calls:
        y = call(name, x, **options)
    assert [one[0].overloadpacket for one in calls.seen] == [getattr(torch.ops.ascan, name)]
    assert y.requires_grad == x.requires_grad
    checks = ["test_schema", "test_autograd_registration", "test_faketensor"]
    checks += ["test_aot_dispatch_dynamic"] * (name in ("linrec", "ewm_mean"))
    leaves = tree_map_only(torch.Tensor, as_leaf, calls.seen)
    torch.library.opcheck(*leaves[0], test_utils=checks)
    if y.requires_grad:
        with Calls() as calls:
            y.sum().backward()
        for arguments in tree_map_only(torch.Tensor, torch.detach, calls.seen):
            torch.library.opcheck(*arguments, test_utils=checks[:3])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.int8, torch.uint8], ids=str)
def test_fake_results_are_laid_out_as_real_ones(dtype):
    x = draw(2, 3, 4).add(1).to(dtype).permute(2, 0, 1)
    with FakeTensorMode() as mode:
        fakes = [call(name, mode.from_tensor(x), -1) for name in FUNCTIONS]
    for name, fake in zip(FUNCTIONS, fakes, strict=True):
        y = call(name, x, -1)
        assert (fake.shape, fake.dtype, fake.stride()) == (y.shape, y.dtype, y.stride()), name
    assert ascan.cumsum(mode.from_tensor(x), include_initial=True).shape == (25,)


# Tracers


def export(function, x, **options):
    module = torch.nn.Module()
    module.forward = function
    return torch.export.export(module, (x,), **options)


def reloaded(function, x):
    file, shapes = io.BytesIO(), [{0: torch.export.Dim("n")}]
    torch.export.save(export(function, x, dynamic_shapes=shapes), file)
    return torch.export.load(file).module()


# Each with the length that its graph is run on, after a trace on 3.
TRACERS = {
    "export, saved with a dynamic length": (reloaded, 5),
    "export, strict": (lambda f, x: export(f, x, strict=True).module(), 3),
    "export, decomposed": (lambda f, x: export(f, x).run_decompositions({}).module(), 3),
    "make_fx": (lambda f, x: make_fx(f)(x), 3),
    "make_fx, fake": (lambda f, x: make_fx(f, tracing_mode="fake")(x), 3),
    "make_fx, symbolic": (lambda f, x: make_fx(f, tracing_mode="symbolic")(x), 5),
    "make_fx, pre_dispatch": (lambda f, x: make_fx(f, pre_dispatch=True)(x), 3),
    "jit.trace": (lambda f, x: torch.jit.trace(f, x), 5),
    "jit.trace, with a gradient": (lambda f, x: torch.jit.trace(f, x.requires_grad_()), 5),
}


@pytest.mark.parametrize("tracer", TRACERS)
def test_a_graph_has_values_and_derivatives_on_other_input(tracer):
    trace, length = TRACERS[tracer]
    graph, x = trace(ours, draw(3)), draw(length)
    for mode in (backward, forward, jvp):
        close(mode(graph, x), mode(theirs, x))


def test_a_traced_backward_pass_runs_on_other_input():
    x = draw(4)
    close(make_fx(lambda x: backward(ours, x))(draw(4))(x), backward(theirs, x))


def test_graphs_of_earlier_releases_have_derivatives():
    first, third = (torch.export.load(FIXTURES / f"export-{n}.pt2").module() for n in (1, 3))
    a, b, reset = draw(3, 4).float(), draw(3, 4).float(), torch.arange(4) == 1

    def joined(results):
        return torch.cat([y.flatten().float() for y in results if y.is_floating_point()])

    def spelt_out(a, b):
        yield recur(a.T, b.T, b[:, 0], reset, reverse=True).T
        yield torch.cat([b[:1] * 0, recur(torch.tensor(0.5), b[:-1])])
        yield torch.cat([torch.tensor([2.0]), b.flatten()]).cumsum(0)
        yield torch.cat([a[:, :1], a[:, 1:].cumprod(1)], 1)
        yield from (b.cummax(0)[0], b.cummin(1)[0], b.logcumsumexp(1), b.sum(0), a.prod())
        yield (a + b - 1) / (a * 2)

    keys, group = torch.tensor([5, 5, 0, 5]), [0, 1, 3]
    for mode in (backward, forward, jvp):
        expected = mode(lambda a, b: joined(spelt_out(a, b)), a, b)
        close(mode(lambda a, b: joined(first(a, b, reset)), a, b), expected)
        expected = mode(lambda a: recur(a.T[group], b.T[group], reverse=True), a)
        close(mode(lambda a: third(a, b, keys)[1].T[group], a), expected)
        with pytest.raises(TypeError, match="gradient"):  # it holds a cummean of b
            mode(lambda b: third(a, b, keys)[2], b)


# Modes and transforms


def inside(context, mode=backward):
    def run(function, x):
        with context():
            return mode(function, x)

    return run


def loss(function):
    return lambda x: function(x).sin().sum()


TOOLS = {
    "functionalize": lambda f, x: func.functionalize(lambda x: f(x.clone().mul_(2)).add_(1))(x),
    "functionalize of grad": lambda f, x: func.functionalize(func.grad(loss(f)))(x),
    "grad of functionalize": lambda f, x: func.grad(loss(func.functionalize(f)))(x),
    "FlopCounterMode": inside(partial(FlopCounterMode, display=False)),
    "a dispatch mode": inside(Calls),
    "a dispatch mode, forward": inside(Calls, forward),
    "a function mode": inside(torch.overrides.BaseTorchFunctionMode),
    "inference_mode": inside(
        torch.inference_mode, lambda f, x: (f(x), f(x * 2), func.vmap(f)(x[None]))
    ),
    "saved-tensor hooks": inside(partial(saved_tensors_hooks, torch.clone, torch.clone)),
    "checkpoint": lambda f, x: backward(partial(checkpoint, f, use_reentrant=False), x),
    "jacobian": partial(functional.jacobian, vectorize=True),
    "jacobian, forward": partial(functional.jacobian, vectorize=True, strategy="forward-mode"),
    "hessian": lambda f, x: functional.hessian(loss(f), x, vectorize=True),
    "func.hessian": lambda f, x: func.hessian(loss(f))(x),
    "per-sample gradients": lambda f, x: func.vmap(func.grad(loss(f)), 1)(x.outer(x)),
    "backward through vmap": lambda f, x: backward(func.vmap(f, 1), x.outer(x)),
    "jvp through vmap": lambda f, x: jvp(func.vmap(f), x.outer(x)),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_tools(tool):
    x = draw(4)
    close(TOOLS[tool](ours, x), TOOLS[tool](theirs, x))


def test_subclasses():
    class Tagged(torch.Tensor):
        pass

    x, y = draw(4), draw(4)
    tensors = [x.as_subclass(Tagged), torch.nn.Parameter(x)]
    for given, name in itertools.product(tensors, DIFFERENTIABLE):
        assert type(call(name, given)) is type(given.cumsum(0))
    close(backward(lambda x: ours(x.as_subclass(Tagged)), x)[1], backward(theirs, x)[1])
    both = ours(TwoTensor(x, y))  # a wrapper with no memory of its own
    close((both.a, both.b), (theirs(x), theirs(y)))


# vmap


def check_vmap(function, operands, dims, calls=1):
    """Against a loop over the members, and in so many calls of an operator."""
    pairs = list(zip(operands, dims, strict=True))
    size = next(x.shape[dim] for x, dim in pairs if dim is not None)
    members = [[x if dim is None else x.select(dim, i) for x, dim in pairs] for i in range(size)]
    with Calls() as mode:
        result = func.vmap(function, tuple(dims))(*operands)
    close(result, torch.stack([function(*member) for member in members]))
    assert 1 <= len(mode.seen) <= calls


def check_each_argument(function, calls=1, **batches):
    """Batches each argument alone and then all, by the first or the last dimension."""

    def by_position(*operands):
        return function(**dict(zip(batches, operands, strict=True)))

    for chosen, dim in itertools.product([*batches, None], (0, -1)):
        dims = [dim if chosen in (name, None) else None for name in batches]
        pairs = zip(batches.values(), dims, strict=True)
        operands = [x[0] if dim is None else x.movedim(0, dim) for x, dim in pairs]
        check_vmap(by_position, operands, dims, calls)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_vmap_is_one_call(name):
    x = draw(4, 4, 4)
    for dim, axis in [(0, 0), (1, -1), (2, 1), (1, -2)]:
        check_vmap(partial(call, name, axis=axis), [x], [dim])
    check_vmap(partial(call, name, axis=None), [x[0]], [1])
    with Calls() as mode:
        nested = func.vmap(func.vmap(partial(call, name), 1), 1)(x)
    close(nested, call(name, x.permute(1, 2, 0), 2))
    assert len(mode.seen) == 1
    assert func.vmap(partial(call, name))(x[:0]).shape == (0, *call(name, x[0]).shape)
    if name not in ARITHMETIC:
        for axis in (1, -2):
            with pytest.raises(np.exceptions.AxisError):
                func.vmap(partial(call, name, axis=axis))(x[0])


def test_vmap_with_no_axis_or_several():
    x = draw(3, 3, 3)
    for name in [*SCANS, "cumargmax", "sum", "prod"]:
        check_vmap(getattr(ascan, name), [x], [1])
        check_vmap(getattr(ascan, name), [x[0, 0]], [0])
    for axis, keepdims in itertools.product([None, (), (1, 0), (-1,)], (False, True)):
        check_vmap(partial(ascan.sum, axis=axis, keepdims=keepdims), [x], [1])
    check_each_argument(ascan.cumsum, x=x, reset=draw(3, 9) > 1, initial=draw(3))
    check_each_argument(ascan.cumprod, x=x, reset=draw(3, 1, 3) > 1)
    for name in ("linrec", "cummean", "rolling_sum"):
        with pytest.raises(ValueError, match="axis"):
            func.vmap(partial(call, name, axis=None))(x)


@pytest.mark.parametrize("axis", [0, -1])
def test_vmap_over_each_argument(axis):
    # Every length is the batch's, so that a dimension out of place passes any check of shapes.
    x, row, line, scalar = draw(4, 4, 4).float(), draw(4, 1, 4), draw(4, 4), draw(4)
    for function, batches in [
        (ascan.cumsum, {"x": x, "initial": line, "reset": line > 1}),
        (partial(ascan.cummax, include_initial=True), {"x": x, "initial": scalar}),
        (ascan.cumargmin, {"x": x, "reset": row > 1}),
        (ascan.linrec, {"a": row, "b": x, "initial": scalar, "reset": x > 1}),
        (ascan.linrec, {"a": scalar, "b": x}),
        (ascan.linrec, {"a": x, "b": scalar, "initial": line}),
        (ascan.bounded_cumsum, {"x": x, "lower": scalar, "upper": row + 1}),
        (ascan.bounded_cumsum, {"x": (x * 4).long(), "upper": scalar + 5}),
        (partial(ascan.rolling_cov, window=2), {"x": x, "y": row, "reset": line > 1}),
        (partial(ascan.ewm_corr, alpha=0.5), {"x": x, "y": draw(4, 4, 4)}),
        (partial(ascan.cumsum, by=torch.tensor([0, 1, 0, 1])), {"x": x, "initial": line}),
        (partial(ascan.cumsum, offsets=[0, 1, 4]), {"x": x}),
        (partial(ascan.rolling_max, window=2, times=torch.tensor([0, 1, 3, 4])), {"x": x}),
    ]:
        check_each_argument(partial(function, axis=axis), **batches)
    keys, offsets = (line * 2).long(), torch.tensor([[0, n, 4] for n in range(4)])
    check_each_argument(partial(ascan.cumsum, axis=axis), 4, x=x, by=keys, reset=line > 1.2)
    check_each_argument(partial(ascan.cumprod, axis=axis), 4, x=x, offsets=offsets)
    check_each_argument(partial(call, "rolling_sum", axis=axis), 4, x=x, times=keys.cumsum(1))


def test_vmap_keeps_the_rules_of_scalars_and_broadcasting():
    gates, ones = torch.tensor([0.999, 0.9999], dtype=torch.float64), torch.ones(3000)
    check_vmap(ascan.linrec, [gates, ones], [0, None])  # which would drift if rounded to float32
    for name, shape in itertools.product(ARITHMETIC, [(), (3,), (3, 1)]):
        check_each_argument(getattr(ascan, name), a=draw(3, *shape), b=draw(3, 3, 3).float())
    check_vmap(partial(ascan.multiply, 0.1), [ones[:3]], [0])


# Gradients


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("length", "width"), [(1, 3), (2, 1), (9, 19), (33, 2)])
def test_gradients_of_linrec(dtype, length, width):
    b, start = draw(length, width, dtype=dtype), draw(width, dtype=dtype)
    resets = [None, draw(length) > 1.2, draw(length, width) > 1.2]
    shapes = [(length, width), (1, width), (length, 1), ()]
    cases = itertools.product(shapes, resets, (False, True), ([], [start]))
    for shape, reset, reverse, initial in cases:
        options, a = {"reset": reset, "reverse": reverse}, draw(*shape, dtype=dtype) - 1

        def scan(a, b, initial=None, options=options):
            return ascan.linrec(a, b, 0, initial=initial, **options)

        close(backward(scan, a, b, *initial), backward(partial(recur, **options), a, b, *initial))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_gradients_of_a_long_linrec(dtype, threads):
    a, b = (draw(2, 20_011) / 100 + 0.98).to(dtype), draw(2, 20_011, dtype=dtype)
    h, grads = backward(partial(ascan.linrec, axis=1), a, b)
    for i in range(2):
        gates, values, weights = (one[i].tolist() for one in (a, b, pattern(h)))
        state = adjoint = 0.0
        states = [0.0] + [state := p * state + q for p, q in zip(gates, values, strict=True)]
        later = zip([0.0, *gates[:0:-1]], weights[::-1], strict=True)
        by_b = np.array([adjoint := p * adjoint + q for p, q in later][::-1])
        close(grads[0][i], torch.tensor(by_b * states[:-1], dtype=dtype))
        close(grads[1][i], torch.tensor(by_b, dtype=dtype))


def test_gradients_of_an_empty_linrec():
    for shape in [(0, 3), (3, 0)]:
        operands = draw(1, 1), draw(*shape), draw(shape[1])
        grads = backward(lambda a, b, h: ascan.linrec(a, b, 0, initial=h), *operands)[1]
        close(grads, tuple(map(torch.zeros_like, operands)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_the_result_of_linrec_may_change_before_backward(dtype):
    operands = draw(5, dtype=dtype), draw(5, dtype=dtype)
    expected = backward(lambda a, b: recur(a, b) * 3, *operands)
    close(backward(lambda a, b: ascan.linrec(a, b).mul_(3), *operands), expected)


@pytest.mark.parametrize("name", ["reset", "offsets", "by", "initial", "a"])
def test_a_gradient_is_that_of_the_arguments_at_the_call(name):
    values = {"reset": [False, False, True], "offsets": [0, 1, 3], "by": [0, 1, 0], "initial": 2.0}
    x = draw(3).requires_grad_()
    for kind in ("linrec",) if name == "a" else ("linrec", "cumprod", "cumsum"):
        array = np.array(values.get(name, [0.5, 2, 3]))
        operands = {"a": x * 2, "b": x} if kind == "linrec" else {"x": x}
        scan = partial(getattr(ascan, kind), **operands | {name: array})
        expected = torch.autograd.grad(scan().sum(), x, retain_graph=True)
        y = scan()
        array[1 if name == "offsets" else ...] = 0
        close(torch.autograd.grad(y.sum(), x), expected)


@pytest.mark.parametrize("mode", [func.jacrev, func.jacfwd, functional.jacobian])
@pytest.mark.parametrize("name", ["cumprod", "prod", "linrec", "logcumsumexp"])
def test_a_gradient_does_not_pass_through_a_narrow_result(name, mode):
    x, b = torch.tensor([1e-30, 1e-30, 1e30, 1e30]), torch.tensor([1e-30, 0, 0, 0])
    scan, expected = getattr(ascan, name), 1e-30
    if name == "linrec":
        scan = partial(scan, b=b)
    elif name == "logcumsumexp":
        x, expected = torch.full((4,), 1e6), 0.25

    def last(x):
        return scan(x).flatten()[-1]

    grad = mode(last, x) if mode is functional.jacobian else mode(last)(x)
    assert grad[2].item() == pytest.approx(expected, rel=1e-6, abs=0)


# Storage


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_storage_can_still_be_resized(dtype):
    x, out, start = draw(3).to(dtype), torch.empty(3, dtype=dtype), draw()
    reset, keys, leaf = x > 1, torch.arange(3), x.clone().requires_grad_()
    results = [call(name, x) for name in FUNCTIONS]
    results += [ascan.Stream(ascan.cumsum).push(x), *torch.autograd.grad(ours(leaf).sum(), leaf)]
    ascan.bounded_cumsum(x, out=out, initial=start, reset=reset, by=keys, upper=x)
    ascan.rolling_sum(x, 2, times=keys)
    for y in results:
        before = y.flatten().clone()
        close(y.resize_(100)[: len(before)], before)
    for tensor in [x, out, start, reset, keys, leaf, *results]:
        assert tensor.untyped_storage().resize_(0).nbytes() == 0


def test_a_shard_may_be_freed_between_the_passes():
    x = draw(4).requires_grad_()
    y, kept, storage = ours(x), x.detach().clone(), x.untyped_storage()
    storage.resize_(0)
    storage.resize_(kept.nbytes)
    x.data.copy_(kept)
    close(torch.autograd.grad(y, x, pattern(y)), backward(theirs, kept)[1])


def test_an_operator_does_not_round_a_long_duration():
    x, times = torch.tensor([[1.0, 2.0]]), np.uint64([0, 2**64 - 1])

    def moving(window):
        return torch.vmap(partial(ascan.rolling_sum, window=window, times=times))(x).tolist()

    assert moving(2**63) == [[1, 2]]
    assert moving(2**64) == moving(10**30) == [[1, 3]]
    for window in (2**64 - 1, np.uint64(2**64 - 1), Fraction(2**63 + 1, 2)):
        with pytest.raises(ValueError, match=r"window is .* exactly"):
            moving(window)
