"""The Python package: arrays, errors, threads and notebooks."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from scenes import grey, scene, small

import subspan

TRACK = np.array([small(scene(2, shot), 10) for shot in range(60, 63)])


@pytest.mark.parametrize(
    ("frames", "how"),
    [
        (list(TRACK), {}),
        ([Image.fromarray(frame) for frame in TRACK], {}),
        (TRACK[..., ::-1], {"channels": "bgr"}),
        (np.asfortranarray(TRACK), {}),
        (TRACK.repeat(2, axis=2)[:, :, ::2], {}),
        (TRACK.transpose(0, 3, 1, 2), {"layout": "nchw"}),
        (np.pad(TRACK, [(0, 0)] * 3 + [(0, 1)], constant_values=255), {}),
        (TRACK.astype(">u2") * 4, {}),
        (TRACK.astype(np.int64), {}),
        (TRACK.astype(np.float32) / 255, {}),
        (TRACK * 1e200, {}),
    ],
)
def test_every_form_of_one_track_gives_one_answer(gallery, frames, how):
    answer, expected = gallery.identify(frames, **how), gallery.identify(TRACK)
    assert (answer.label, answer.frames) == ("t2", 3)
    assert answer.matches[0].score == pytest.approx(expected.matches[0].score, abs=0.01)


def test_the_axes_of_an_array_follow_its_shape(gallery):
    frames = np.array([grey(frame) for frame in TRACK])
    assert gallery.identify(frames[0]).frames == gallery.identify(frames[0, ..., None]).frames == 1
    assert gallery.identify(frames[:2]).frames == 2
    with pytest.raises(subspan.InputError, match="layout='chw' or layout='nhw'"):
        gallery.identify(frames)
    assert gallery.identify(frames, layout="nhw").frames == 3


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda g: g.identify(TRACK * np.nan), ValueError, "NaN"),
        (lambda g: g.identify(None), ValueError, "cv2.imread"),
        (lambda g: g.identify([]), ValueError, "no pictures"),
        (lambda g: g.identify(np.zeros((0, 5))), ValueError, "at least 1×1"),
        (lambda g: g.identify(np.zeros(9)), ValueError, "shape"),
        (lambda g: g.identify(TRACK * 1j), ValueError, "real numbers"),
        (lambda g: g.identify(TRACK, top=-1), ValueError, "top is -1"),
        (lambda g: g.identify(TRACK, method="best"), ValueError, "one of auto"),
        (lambda g: g.identify("nowhere.png"), FileNotFoundError, "nowhere.png"),
        (lambda g: g.enroll("", TRACK), ValueError, "label"),
        (lambda g: g.enroll(7, TRACK), ValueError, "must be a str"),
        (lambda g: g.enroll_many({"a": TRACK, "b": "nowhere"}), FileNotFoundError, "nowhere"),
        (lambda g: g.remove("t0", "nobody"), KeyError, "nobody"),
        (lambda g: [g.save("g"), g.save("g")], FileExistsError, "already exists"),
        (lambda _: subspan.Gallery.open("nowhere"), FileNotFoundError, "no such gallery"),
        (lambda _: subspan.Gallery.from_bytes(b"junk"), OSError, "not a subspan gallery"),
        (lambda _: subspan.Gallery().identify(TRACK), ValueError, "no identities"),
        (lambda _: subspan.fit_subspace(TRACK[:1]), ValueError, "only one distinct frame"),
        (lambda _: subspan.fit_subspace(TRACK, rank=0), ValueError, "rank is 0"),
        (lambda _: subspan.hallucinate(np.zeros((2, 5, 5)), TRACK), ValueError, "zero"),
        (lambda _: subspan.hallucinate(np.zeros((0, 5, 5)), TRACK), ValueError, "zero"),
        (lambda _: subspan.principal_angles(TRACK, TRACK[:, :5]), ValueError, "like the first"),
    ],
)
def test_errors_are_typed_and_change_nothing(gallery, call, kind, message):
    with pytest.raises(kind, match=message) as raised:
        call(gallery)
    assert isinstance(raised.value, subspan.SubspanError)
    assert len(gallery) == 8


def test_a_bad_file_may_be_a_warning(gallery):
    with pytest.warns(subspan.SubspanWarning, match="nowhere"):
        missing, found = gallery.identify_many(["nowhere", TRACK], on_error="warn")
    assert ("nowhere" in missing.error, found.label) == (True, "t2")


def test_editing_saving_and_pickling(gallery, run):
    gallery.rename("t2", "bolt")
    gallery.remove("t0")
    assert gallery.enroll("nut", [scene(40), small(scene(40), 20)]).samples == 2
    assert (len(gallery), "bolt" in gallery, gallery.labels[:2]) == (8, True, ["bolt", "nut"])
    assert gallery.export("out", "nut") == 2
    answer = gallery.identify(TRACK)
    assert pickle.loads(pickle.dumps(answer)) == answer
    for copy in pickle.loads(pickle.dumps(gallery)), gallery.save("g"):
        assert copy.identify(TRACK) == answer
    assert len(run.json("list", "g")) == 8


def test_answers_show_themselves(gallery):
    answer = gallery.identify(TRACK)
    assert repr(answer).startswith("Answer(label='t2', confidence=")
    assert repr(gallery) == "<subspan.Gallery of 8 identities in memory>"
    assert answer._repr_html_().count("data:image/png") == 7
    gallery.report([answer]).save("r.html")
    assert "t2" in Path("r.html").read_text()


def test_contiguous_arrays_are_not_copied(gallery):
    video = np.repeat(scene(2, size=(400, 400))[None], 20, axis=0)
    tracemalloc.start()
    gallery.identify(video)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < video[0].nbytes


def test_one_gallery_serves_many_threads(gallery):
    def work(number):
        if number % 10 == 0:
            gallery.enroll(f"new {number}", scene(100 + number))
        return gallery.identify(TRACK).label

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(100))) == {"t2"}
    assert len(gallery) == 18


@pytest.fixture
def _ctrl_c_raises():
    """A process that was started in the background ignores SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_ctrl_c_raises")
def test_other_threads_run_during_a_call_and_ctrl_c_ends_it():
    """The signal comes from a Python thread, so it is sent only if the GIL is free."""
    bases = np.random.default_rng(0).normal(size=(3000, 100, 16, 16)).astype(np.float32)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        # Left to finish, this takes several minutes.
        subspan.similarity_matrix(bases, bases, "naive")


def test_the_package_installs_the_command(run, data, tracks):
    arguments = ["identify", data / "gallery", *tracks]
    script = Path(sys.executable).with_name("subspan")
    assert subprocess.check_output([script, *arguments], text=True) == run(*arguments).stdout


def test_the_stubs_match_the_native_module():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "subspan._native"], check=True)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_the_examples_run(example):
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout
