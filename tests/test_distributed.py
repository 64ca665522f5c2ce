"""Dask, with two worker processes on this machine."""

import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from scenes import scene, small

import subspan
import subspan.distributed

IDENTITIES = {f"t{thing}": [scene(thing, shot) for shot in range(3)] for thing in range(20)}
QUERIES = [small(scene(thing % 25, 9), 6 + thing % 9) for thing in range(60)]


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def expected():
    gallery = subspan.Gallery()
    gallery.enroll_many(IDENTITIES)
    return gallery.identify_many(QUERIES)


def fatal_once(pixels, marker):
    """An image that kills the first worker to read it."""

    class Fatal:
        def __array__(self, dtype=None, copy=None):
            if not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return pixels

    return Fatal()


@pytest.mark.parametrize("kills", [False, True])
def test_workers_give_the_answers_of_one_process(client, expected, tmp_path, kills):
    identities, queries = dict(IDENTITIES), list(QUERIES)
    if kills:
        identities["t11"] = [fatal_once(p, tmp_path / "enrolling") for p in identities["t11"]]
        queries[33] = fatal_once(queries[33], tmp_path / "asking")
    gallery = subspan.Gallery()
    assert subspan.distributed.enroll_many(client, gallery, identities, shard_size=3).samples == 60
    assert subspan.distributed.identify_many(client, gallery, queries, batch_size=7) == expected
    assert len(list(tmp_path.iterdir())) == 2 * kills


def test_paths_are_read_on_the_workers(client, gallery, tracks):
    found = subspan.distributed.identify_many(client, gallery, map(str, tracks), batch_size=3)
    assert found == gallery.identify_many(tracks)


def test_the_workers_warnings_reach_the_caller(client, gallery):
    with pytest.warns(subspan.SubspanWarning, match="nowhere"):
        subspan.distributed.identify_many(client, gallery, ["nowhere"], on_error="warn")
    with pytest.warns(subspan.SubspanWarning, match="one flat colour"):
        subspan.distributed.enroll_many(client, gallery, {"x": [scene(99), scene(99) * 0]})


def test_finds_equal_those_of_one_process(client, gallery):
    pictures = [
        np.pad(scene(thing, 50), ((30, 40), (10 * thing, 50), (0, 0)), constant_values=20)
        for thing in range(5)
    ]
    found = subspan.distributed.find_many(client, gallery, pictures, batch_size=2, sizes=(30, 60))
    assert found == gallery.find_many(pictures, sizes=(30, 60))
    assert [finds[0].label for finds in found] == [f"t{thing}" for thing in range(5)]
