"""A gallery file that is in use: replaced, merged both ways, read by many threads, forked."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scenes import scene, small

import subspan


def made(path, things, **settings):
    gallery = subspan.Gallery.create(path, **settings)
    gallery.enroll_many({f"t{thing}": scene(thing) for thing in things})
    return gallery


def point_link_at(target, link):
    os.symlink(target, "new link")
    os.replace("new link", link)


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    """Folders whose galleries are old enough for connections to them to be kept."""
    folders = [tmp_path_factory.mktemp("aged") for _ in range(4)]
    for folder in folders:
        made(folder / "old", range(4))
        made(folder / "new", range(4, 8))
        os.symlink("old", folder / "link")
    time.sleep(2.1)
    return folders


@pytest.mark.parametrize(
    ("replace", "path"),
    [(shutil.copyfile, "old"), (shutil.copy2, "old"), (os.replace, "old"), (point_link_at, "link")],
)
def test_an_open_gallery_follows_its_path(aged, monkeypatch, replace, path):
    monkeypatch.chdir(aged.pop())
    assert os.path.getsize("old") == os.path.getsize("new")
    gallery = subspan.Gallery.open(path)
    assert gallery.identify(scene(1)).label == "t1"
    replace("new", path)
    assert gallery.identify(scene(5)).label == "t5"
    gallery.enroll("t9", scene(9))
    reopened = subspan.Gallery.from_bytes(Path(path).read_bytes())
    assert reopened.labels == ["t4", "t5", "t6", "t7", "t9"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (os.remove, "no such gallery"),
        (lambda path: os.truncate(path, 0), "no such gallery"),
        (lambda path: os.replace(made("other", [1], trim=True).path, path), "open it again"),
    ],
)
def test_a_gallery_whose_file_has_gone_fails_clearly(spoil, cause):
    gallery = made("g", range(3))
    spoil("g")
    before = os.listdir()
    calls = len, lambda g: g.identify(scene(1)), lambda g: g.enroll("x", scene(1))
    for call in *calls, lambda g: g.save("copy"), lambda g: g.to_bytes():
        with pytest.raises(OSError, match=cause):
            call(gallery)
    assert os.listdir() == before


def large(path, seed):
    """Too large for SQLite to hold a merge of it in memory."""
    pictures = np.random.default_rng(seed).integers(0, 256, (40, 10, 64, 64, 3), np.uint8)
    subspan.Gallery.create(path).enroll_many({f"{path}{n}": p for n, p in enumerate(pictures)})


def test_merges_never_wait_for_themselves_or_each_other(run):
    large("a", 0)
    large("b", 1)
    shutil.copy("a", "c")
    assert run.json("merge", "c", "b", "c")[0]["samples"] == 400
    merges = [run.start("merge", *pair) for pair in ("ab", "ba")]
    assert [merge.communicate(timeout=60)[1] for merge in merges] == ["", ""]
    assert [len(subspan.Gallery.open(path)) for path in "abc"] == [80] * 3


def test_reading_threads_let_another_program_write(run, data):
    shutil.copy(data / "gallery", "g")
    galleries, has_written = [subspan.Gallery.open("g") for _ in range(2)], threading.Event()
    queries = [small(scene(2, shot), 16) for shot in range(100)]

    def keep_asking(number):
        while not has_written.is_set():
            galleries[number % 2].identify_many(queries)

    with ThreadPoolExecutor(16) as pool:
        readers = [pool.submit(keep_asking, number) for number in range(16)]
        try:
            run("enroll", "g", "--label", "new", data / "parts/t0")
        finally:
            has_written.set()
    assert [reader.result() for reader in readers] == [None] * 16
    assert "new" in galleries[0]


def in_a_new_python(script):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    script = "import os, resource, threading, subspan\nfrom scenes import *\n" + script
    return subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=120)


@pytest.mark.parametrize("making", ["Gallery()", "Gallery.create('g')"])
def test_a_child_forked_during_an_enrolment_can_ask(making):
    script = f"""
import signal
gallery, done = subspan.{making}, threading.Event()
gallery.enroll_many({{str(thing): scene(thing) for thing in range(4)}})
pictures = np.random.default_rng(0).integers(0, 256, (2000, 24, 24), np.uint8)
def keep_enrolling():
    while not done.is_set():
        gallery.enroll("noise", pictures)
        gallery.remove("noise")
threading.Thread(target=keep_enrolling).start()
for _ in range(25):
    if os.fork() == 0:
        signal.alarm(20)
        os._exit(gallery.identify(scene(2)).matches[0].label != "2")
    print(os.wait()[1], flush=True)
done.set()
"""
    assert in_a_new_python(script).split() == [b"0"] * 25


def growth_in_megabytes(step, first, then):
    script = f"""
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 2**20
gallery, kept = subspan.Gallery(), []
gallery.enroll_many({{str(thing): scene(thing) for thing in range(20)}})
track = [scene(3, shot, (64, 64)) for shot in range(8)]
for number in range({first + then}):
    before = resident() if number == {first} else locals().get("before")
    {step}
print(resident() - before)
"""
    return float(in_a_new_python(script))


def test_enrolling_and_asking_in_turn_keeps_no_old_models():
    step = "gallery.enroll('3', scene(3, 1 + number)); gallery.identify(track[0])"
    assert growth_in_megabytes(step, 20, 60) < 25


def test_an_answer_that_is_kept_is_small():
    assert growth_in_megabytes("kept.append(gallery.identify(track))", 50, 1000) < 40
