"""Where a public call on tensors means more than its operator, which saved graphs hold."""

import numpy as np
import pytest
import torch

import ascan
import ascan.torch

WIDENING = ["cumsum", "cumprod", "bounded_cumsum", "sum", "prod"]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.uint16, torch.uint32])
@pytest.mark.parametrize("name", WIDENING)
def test_narrow_unsigned_tensors_give_int64(name, dtype):
    x, function = torch.tensor([200, 3, 250], dtype=dtype), getattr(ascan, name)
    expected = torch.tensor(function(np.array([200, 3, 250])))
    torch.testing.assert_close(function(x), expected)
    torch.testing.assert_close(torch.vmap(function)(x[None])[0], expected)
    assert function(x, dtype=torch.uint64).dtype == torch.uint64
    assert function(x.to(torch.uint64)).dtype == torch.uint64
    if "cum" in name:
        torch.testing.assert_close(ascan.Stream(function).push(x), expected)
    else:
        assert getattr(torch.ops.ascan, name)(x).dtype == torch.uint64


def test_other_types_of_unsigned_tensors_stay():
    x = torch.tensor([200, 3], dtype=torch.uint8)
    assert torch.ops.ascan.cumsum(x).dtype == torch.uint64
    assert ascan.cummax(x).dtype == torch.uint8
    assert ascan.bounded_cumsum(x, upper=201.5).tolist() == [200, 201.5]
    assert ascan.cumsum(x, out=x).tolist() == [200, 203]


def test_a_line_lies_along_the_axis_but_not_in_a_saved_graph():
    panel = torch.randn(5, 5, generator=torch.Generator().manual_seed(0))
    line = panel[2] ** 2

    def covariance(x, y):
        return ascan.rolling_cov(x, y, 3, 0, min_periods=2)[1:]

    expected = covariance(panel, line[:, None])
    for y in (line, line.numpy()):
        torch.testing.assert_close(covariance(panel, y), expected)
    torch.testing.assert_close(torch.vmap(covariance, (None, 0))(panel, line[None])[0], expected)
    saved = torch.ops.ascan.rolling_cov(panel, line, 3, 2, False, 1, 0)
    torch.testing.assert_close(saved[1:], covariance(panel, line[None]))
