"""A drawn conveyor for the other belt examples: photographs of parts, and a video of them passing.

`python belt_scene.py DIR` writes `photos/`, `belt.mp4` and a tracker's `tracks.txt` there.
Needs `pip install opencv-python-headless`.
"""

import itertools
import math
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

OUTLINES = {
    "bracket": [(-30, -30), (-8, -30), (-8, 8), (30, 8), (30, 30), (-30, 30)],
    "tee": [(-34, -26), (34, -26), (34, -6), (10, -6), (10, 32), (-10, 32), (-10, -6), (-34, -6)],
    "wedge": [(-34, 24), (34, 24), (-34, -20)],
    "clip": [(-30, -26), (-12, -26), (-12, 8), (12, 8), (12, -26), (30, -26), (30, 26), (-30, 26)],
}
COLOURS = {
    "bracket": (60, 160, 230),
    "tee": (220, 170, 90),
    "wedge": (70, 70, 210),
    "clip": (190, 90, 200),
}
ENROLLED = ["bracket", "tee", "wedge"]
PASSING = ["tee", "bracket", "wedge", "clip", "tee", "bracket", "tee"]
FURTHEST_STEP = 15


def draw(
    picture: MatLike, part: str, centre: tuple[float, float], angle: float, scale: float
) -> None:
    corners = np.array(OUTLINES[part]) @ cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2].T
    cv2.fillPoly(
        picture, [((corners + centre) * 16).astype(np.int32)], COLOURS[part], cv2.LINE_AA, 4
    )


def photograph(part: str) -> MatLike:
    """The part on a plain backdrop, blue first."""
    picture = np.full((128, 128, 3), 245, np.uint8)
    draw(picture, part, (64, 64), 0, 1.2)
    return picture


def video() -> Iterator[MatLike]:
    """An empty belt, and then the parts at any angle."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 360, len(PASSING))
    for number in range(260):
        frame = np.full((120, 320, 3), (70, 80, 60), np.uint8)
        for place, part in enumerate(PASSING):
            centre = 4 * number - 120 - 90 * place, 40 + 40 * (place % 2)
            draw(frame, part, centre, angles[place], 0.4)
        yield rng.normal(frame, 3).clip(0, 255).astype(np.uint8)


class Blobs:
    """Finds what moves, by OpenCV's background subtraction."""

    def __init__(self) -> None:
        self.background = cv2.createBackgroundSubtractorMOG2(varThreshold=60, detectShadows=False)

    def boxes(self, frame: MatLike) -> list[tuple[int, int, int, int]]:
        """Each blob's (x, y, width, height)."""
        moving = self.background.apply(frame, learningRate=0.001)
        _, _, blobs, _ = cv2.connectedComponentsWithStats(moving)
        return [(x, y, w, h) for x, y, w, h, area in blobs[1:].tolist() if 40 < area < 4000]


class Tracker:
    """The simplest of trackers: a blob takes over the track that was nearby in the last frame."""

    def __init__(self) -> None:
        self.blobs = Blobs()
        self.new_ids = itertools.count(1)
        self.tracks: dict[int, tuple[int, int, int, int]] = {}

    def step(self, frame: MatLike) -> dict[int, tuple[int, int, int, int]]:
        """Each track's (x, y, width, height) in the next frame."""
        before, self.tracks = self.tracks, {}
        for box in self.blobs.boxes(frame):
            near = (at for at, old in before.items() if math.dist(old[:2], box[:2]) < FURTHEST_STEP)
            self.tracks[next(near, None) or next(self.new_ids)] = box
        return self.tracks


def write(folder: Path) -> None:
    for part in ENROLLED:
        (folder / "photos" / part).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / "photos" / part / "1.png"), photograph(part))
    film = cv2.VideoWriter(
        str(folder / "belt.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (320, 120)
    )
    tracker, rows = Tracker(), []
    for number, frame in enumerate(video(), 1):
        film.write(frame)
        for track, (x, y, w, h) in tracker.step(frame).items():
            # MOTChallenge's rows count frames and pixels from 1.
            rows.append(f"{number},{track},{x + 1},{y + 1},{w},{h}\n")
    film.release()
    (folder / "tracks.txt").write_text("".join(rows))
    print(f"Wrote photos/, belt.mp4 and tracks.txt in {folder}")


if __name__ == "__main__":
    write(Path(sys.argv[1] if len(sys.argv) > 1 else "belt"))
