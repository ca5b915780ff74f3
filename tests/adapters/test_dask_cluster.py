"""Dask's graphs on a local cluster of processes."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest
from support import assert_same_bits

import ascan

# Large enough for its reads to be paced, though it takes no memory.
SHAPE = (4096, 8192)


@pytest.fixture(scope="module")
def cluster_client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("workers")),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    cluster_client.wait_for_workers(2)
    return cluster_client


def dying_once(marker, at):
    """A function for blocks, which kills the first worker that gives it the block `at`."""
    parent = os.getpid()

    def die_once(block, block_id=None):
        if block_id == at and os.getpid() != parent and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    return die_once


def stored_pids():
    """A large stored array. Each chunk holds the number of the process that has read it."""

    class Store:
        shape, dtype, ndim = SHAPE, np.dtype(float), 2

        def __getitem__(self, index):
            return np.broadcast_to(float(os.getpid()), SHAPE)[index]

    return da.from_array(Store(), (256, -1), name=False)


@pytest.mark.parametrize("loses_a_worker", [False, True])
def test_a_rechunk_upstream(client, tmp_path, loses_a_worker):
    shape = (64, 64) if loses_a_worker else SHAPE
    x = da.ones(shape, chunks=(-1, shape[1] // 4)).rechunk((shape[0] // 8, -1), method="p2p")
    if loses_a_worker:
        x = x.map_blocks(dying_once(tmp_path / "killed", (5, 0)), meta=x._meta)
    counts = ascan.cumcount(ascan.ffill(x, 0), 0)[:, -1]
    assert client.compute(counts).result().tolist() == [*range(1, shape[0] + 1)]
    assert (tmp_path / "killed").exists() == loses_a_worker


@pytest.mark.parametrize("is_stored", [False, True])
def test_pinned_tasks_stay_on_their_worker(client, is_stored):
    def read(block):
        return np.broadcast_to(float(os.getpid()), block.shape)

    for worker, pid in client.run(os.getpid).items():
        with dask.annotate(workers=[worker]):
            x = stored_pids()
            x = x if is_stored else x.map_blocks(read, meta=x._meta, name=f"read-{pid}")
        y = ascan.ffill(x, 0)
        assert any(key[0] == f"read-{y.name}" for key in y.dask) == is_stored
        with dask.config.set({"optimization.fuse.active": False}):  # which drops annotations
            assert set(client.compute(y[::256, 0]).result()) == {pid}


def test_a_worker_is_killed(client, tmp_path):
    x = da.random.default_rng(6).standard_normal(200_000, chunks=10_000)
    keys = (x * 3).astype(int)

    def scans(x, keys):
        return [
            ascan.cumsum(x, offsets=[0, 15_000, 200_000]),
            ascan.bounded_cumsum(x, lower=0),
            ascan.ewm_mean(x, alpha=0.1, by=keys),
            ascan.rolling_sum(x, 7, by=keys),
        ]

    # The worker dies at a result, so the states that it holds by then must be made again.
    y = sum(scans(x, keys)).map_blocks(dying_once(tmp_path / "killed", (10,)), meta=x._meta)
    result = client.compute(y).result()
    assert (tmp_path / "killed").exists()
    assert_same_bits(result, y.compute(scheduler="threads"))
    np.testing.assert_allclose(result, sum(scans(*dask.compute(x, keys))), atol=1e-9)


def test_a_frame_behind_a_shuffle(client):
    rng = np.random.default_rng(7)
    table = pd.DataFrame({"came": rng.random(200), "door": rng.integers(3, size=200)})
    frame = dd.from_pandas(table, 5).shuffle("door", shuffle_method="p2p")
    frame["all"] = ascan.rolling_sum(frame["came"], 3, by=frame["door"])
    result = client.compute(frame).result()
    assert len(result) == 200
    assert_same_bits(
        result["all"].values, ascan.rolling_sum(result["came"].values, 3, by=result["door"])
    )


def test_a_users_step_is_sent_to_the_workers(client):
    step = ascan.step((0.0, 0), result=lambda h: h[0] / h[1])(lambda h, x: (h[0] + x, h[1] + 1))
    x, keys = np.arange(40.0).reshape(20, 2), np.arange(20) % 3
    lazy = step(da.from_array(x, (4, 1)), axis=0, by=keys)
    assert_same_bits(client.compute(lazy).result(), step(x, axis=0, by=keys))
