"""A gallery file under kills, full disks, other programs and damage."""

import contextlib
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BINARY, ROOT
from scenes import save

import subspan

FORMAT_1 = ROOT / "crates/subspan/tests/galleries/format-1.subspan"


@pytest.fixture(scope="module")
def more(tmp_path_factory):
    """Pictures that make a change of some megabytes, and their gallery."""
    root, chance = tmp_path_factory.mktemp("more"), np.random.default_rng(0)
    for thing in range(30):
        save(root / "parts" / f"m{thing}", chance.integers(0, 256, (8, 64, 64, 3), np.uint8))
    subspan.Gallery.create(root / "gallery").enroll_folder(root / "parts")
    return root


def with_little_room(size=1 << 18):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def state(path):
    """Everything in a gallery; reading it checks every checksum."""
    found = subspan.Gallery.open(path).to_bytes()
    with contextlib.closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return found, database.execute("PRAGMA user_version").fetchone()


def changes(data, more):
    """Each change's arguments, and the gallery that it starts from."""
    return {
        "enroll": (["enroll", "g", more / "parts"], data / "gallery"),
        "migrate": (["enroll", "g", more / "parts"], FORMAT_1),
        "merge": (["merge", "g", more / "gallery"], data / "gallery"),
        "remove": (["remove", "g", *(f"m{thing}" for thing in range(0, 30, 2))], more / "gallery"),
    }


@pytest.mark.parametrize("change", ["enroll", "migrate", "merge", "remove"])
def test_a_kill_leaves_the_old_state_or_the_new(run, data, more, change):
    arguments, start = changes(data, more)[change]
    shutil.copy(start, "g")
    old, began = state("g"), time.perf_counter()
    run(*arguments)
    duration, new, killed = time.perf_counter() - began, state("g"), 0
    for moment in np.random.default_rng(0).uniform(0, duration, 70):
        Path("g-journal").unlink(missing_ok=True)
        shutil.copy(start, "g")
        process = run.start(*arguments)
        time.sleep(moment)
        process.kill()
        process.communicate()
        killed += process.returncode == -signal.SIGKILL
        assert state("g") in (old, new)
    assert killed


@pytest.mark.parametrize("change", ["enroll", "migrate", "merge", "remove"])
def test_a_full_disk_changes_nothing(run, data, more, change):
    arguments, start = changes(data, more)[change]
    shutil.copy(start, "g")
    message = run(*arguments, status=1, preexec_fn=with_little_room).stderr
    assert "full" in message
    assert "nothing was changed" in message
    assert state("g") == state(start)


def test_writers_and_readers_take_turns(run, data, more, tracks):
    writers = [run.start("enroll", "g", root / "parts") for root in (data, more)]
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert len(subspan.Gallery.open("g")) == 38
    writers = [run.start("remove", "g", f"m{thing}") for thing in range(10)]
    for _ in range(10):
        assert run.json("identify", "g", tracks[0])[0]["label"] == "t0"
    assert [writer.communicate()[1] for writer in writers] == [""] * 10
    assert len(subspan.Gallery.open("g")) == 28


def test_a_read_only_folder_can_be_asked_but_not_changed(data, tracks):
    with tempfile.TemporaryDirectory() as folder:
        for source in BINARY, data / "gallery", tracks[0] / "0.png":
            shutil.copy(source, folder)
        os.chmod(folder, 0o555)
        # Permissions do not bind root.
        options = {"cwd": folder, "capture_output": True, "text": True}
        options |= {"user": 65534} if os.geteuid() == 0 else {}
        asked = subprocess.run(["./subspan", "identify", "gallery", "0.png"], **options)
        removed = subprocess.run(["./subspan", "remove", "gallery", "t0"], **options)
    assert (asked.returncode, removed.returncode) == (0, 1)
    assert "read-only; nothing was changed" in removed.stderr


def test_identify_never_writes(run, data, tracks):
    before = (data / "gallery").stat().st_mtime_ns
    run("identify", data / "gallery", *tracks)
    assert (data / "gallery").stat().st_mtime_ns == before


def sql(statement):
    with contextlib.closing(sqlite3.connect("g", isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: os.truncate("g", os.path.getsize("g") - 20_000), "damaged or cut short"),
        (lambda: os.truncate("g", os.path.getsize("g") - 1), "damaged or cut short"),
        (lambda: sql("DELETE FROM identity WHERE label = 't3'"), "fails its checksum"),
        (lambda: sql("PRAGMA user_version = 3"), "has format 3"),
        (lambda: sql("INSERT INTO setting VALUES ('later', '1')"), "does not know"),
        (
            lambda: sql("UPDATE setting SET value = '064' WHERE name = 'detail'"),
            "fails its checksum",
        ),
        (lambda: sql("PRAGMA application_id = 7"), "not a subspan gallery"),
        (lambda: Path("g").write_text("my thesis"), "not a subspan gallery"),
        (lambda: Path("g").write_text("x"), "not a subspan gallery"),
    ],
)
def test_a_damaged_newer_or_foreign_file_is_left_untouched(run, data, more, spoil, cause):
    shutil.copy(data / "gallery", "g")
    spoil()
    before = Path("g").read_bytes()
    for arguments in ["list"], ["enroll", more / "parts"], ["merge", more / "gallery"]:
        assert cause in run(arguments[0], "g", *arguments[1:], status=1).stderr
    assert Path("g").read_bytes() == before


def test_damaged_pixels_name_the_identity_which_can_be_removed(run, data, tracks):
    shutil.copy(data / "gallery", "g")
    sql("UPDATE sample SET levels = zeroblob(length(levels)) WHERE rowid = 1")
    assert 'the pixels of "t0" fail' in run("identify", "g", tracks[1], status=1).stderr
    run("remove", "g", "t0")
    assert run.json("identify", "g", tracks[1])[0]["label"] == "t1"


def test_remove_leaves_neither_label_nor_pixels(run, more):
    shutil.copy(more / "gallery", "g")
    run("rename", "g", "m7", "Ada Secret")
    pixels = subspan.Gallery.open("g").pictures("Ada Secret")[0].round().astype(np.uint8).tobytes()
    traces = b"Ada Secret", pixels[:24], pixels[-24:]
    assert all(trace in Path("g").read_bytes() for trace in traces)
    run("remove", "g", "Ada Secret")
    assert not any(trace in Path("g").read_bytes() for trace in traces)
    assert os.listdir() == ["g"]


def test_a_failed_save_leaves_no_file(more):
    script = f"import subspan; subspan.Gallery.open({str(more / 'gallery')!r}).save('copy')"
    done = subprocess.run(
        [sys.executable, "-c", script], preexec_fn=with_little_room, capture_output=True
    )
    assert (b"nothing was changed" in done.stderr, os.listdir()) == (True, [])


def test_an_export_that_fails_or_is_killed_can_be_run_again(run, more):
    exporting = "export", more / "gallery", "out"
    run(*exporting, status=1, preexec_fn=lambda: with_little_room(1000))
    assert os.listdir("out") == []
    process = run.start(*exporting)
    while not any(Path("out").rglob("*.png")):
        assert process.poll() is None
    process.kill()
    process.communicate()
    assert not Path("out/manifest.csv").exists()
    assert run.json(*exporting)[0]["files"] == 240
    assert len(os.listdir("out")) == 31
