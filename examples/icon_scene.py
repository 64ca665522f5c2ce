"""Drawn icons, and a screenshot with each of them on a light ground and on a dark one.

`python icon_scene.py DIR` writes `icons/` and `screenshot.png` there.
Needs `pip install opencv-python-headless`.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

SHAPES = {
    "play": [(14, 6), (58, 32), (14, 58)],
    "home": [(32, 4), (60, 30), (52, 30), (52, 58), (12, 58), (12, 30), (4, 30)],
    "flag": [(8, 4), (58, 4), (46, 20), (58, 36), (16, 36), (16, 60), (8, 60)],
}


def icon(name: str) -> MatLike:
    """Blue first and with transparency, as `cv2.IMREAD_UNCHANGED` gives it."""
    picture = np.zeros((64, 64, 4), np.uint8)
    cv2.fillPoly(picture, [np.array(SHAPES[name])], (220, 130, 40, 255))
    return picture


def screenshot() -> MatLike:
    """Each icon at 24 pixels in the upper half, and at 72 in the lower."""
    screen = np.full((360, 640, 3), 235, np.uint8)
    screen[180:] = (50, 42, 40)
    for place, name in enumerate(SHAPES):
        for top, side in [(60, 24), (230, 72)]:
            shown = cv2.resize(icon(name), (side, side), interpolation=cv2.INTER_AREA)
            ground = screen[top : top + side, 80 + 180 * place :][:, :side]
            ground[:] = shown[..., :3] + ground * (1 - shown[..., 3:] / 255)
    return screen


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "screen")
    (folder / "icons").mkdir(parents=True, exist_ok=True)
    for name in SHAPES:
        cv2.imwrite(str(folder / "icons" / f"{name}.png"), icon(name))
    cv2.imwrite(str(folder / "screenshot.png"), screenshot())
    print(f"Wrote icons/ and screenshot.png in {folder}")
