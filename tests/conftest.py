import zlib

import pytest
from hypothesis import HealthCheck, settings
from support import ISAS, running_on

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, help="run a fixed sample of the tests")


def pytest_collection_modifyitems(config, items):
    items[:] = [i for i in items if zlib.crc32(i.nodeid.encode()) % config.option.one_in == 0]
    # The longest go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not item.path.name.startswith(("test_torch", "test_docs")))


def pytest_report_header():
    return f"ascan instruction sets: {', '.join(ISAS)}"


@pytest.fixture(params=ISAS)
def isa(request):
    """Runs a test on each instruction set that this CPU has."""
    with running_on(isa=request.param):
        yield request.param


@pytest.fixture(params=[1, 2, 3, 7])
def threads(request):
    """Runs a test on each thread count, however small its arrays."""
    with running_on(threads=request.param):
        yield request.param
