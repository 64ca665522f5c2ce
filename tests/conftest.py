"""Fixtures: the command, and folders of drawn things."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes import ffmpeg, save, scene, small

import subspan

ROOT = Path(__file__).parent.parent
BINARY = ROOT / "target" / "release" / "subspan"
THINGS = 8
FRAMES = 12


class Command:
    """Runs the real binary, and checks its exit status."""

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(
            [BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == status, done.stderr
        assert "panicked" not in done.stderr
        return done

    def json(self, *arguments, **options):
        lines = self(*arguments, "--json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def peak_megabytes(self, *arguments):
        """The most memory that one run takes. A small parent, as a child starts with its size."""
        script = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-c", script, BINARY, *map(str, arguments)]
        return int(subprocess.check_output(command)) / 1024

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([BINARY, *map(str, arguments)], **pipes, **options)


@pytest.fixture(scope="session")
def run():
    return Command()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """`parts/<thing>` to enrol, `tracks/<thing>` to ask about, and their `gallery`. Read only."""
    root = tmp_path_factory.mktemp("data")
    for thing in range(THINGS):
        save(root / "parts" / f"t{thing}", [scene(thing, shot) for shot in range(8)])
        save(root / "tracks" / f"t{thing}", [small(scene(thing, 100 + i), 10) for i in range(3)])
    subspan.Gallery.create(root / "gallery").enroll_folder(root / "parts")
    return root


@pytest.fixture(scope="session")
def tracks(data):
    return sorted((data / "tracks").iterdir())


@pytest.fixture
def gallery(data):
    """The things, in memory."""
    return subspan.Gallery.from_bytes((data / "gallery").read_bytes())


@pytest.fixture
def boxes():
    """Three things move across `sequence/img1` and `clip.mkv`; their crops are in `crops`."""
    frames, rows = np.full((FRAMES, 64, 64, 3), 20, np.uint8), []
    for thing in range(3):
        crops = [small(scene(thing, 200 + frame), 12) for frame in range(FRAMES)]
        save(f"crops/{thing}", crops)
        for frame, crop in enumerate(crops):
            frames[frame, 20 * thing :, 4 * frame :][:12, :12] = crop
            rows.append([frame + 1, thing, 4 * frame + 1, 20 * thing + 1, 12, 12, -1])
    save("sequence/img1", frames)
    ffmpeg("-i sequence/img1/%d.png -c:v ffv1 clip.mkv")
    return np.array(rows)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
