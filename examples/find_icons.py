"""Finds icons in a screenshot, from one picture of each, at any size and on any ground."""

import cv2
import numpy as np

import subspan

SHAPES = {
    "play": [(14, 6), (58, 32), (14, 58)],
    "home": [(32, 4), (60, 30), (52, 30), (52, 58), (12, 58), (12, 30), (4, 30)],
    "flag": [(8, 4), (58, 4), (46, 20), (58, 36), (16, 36), (16, 60), (8, 60)],
}

gallery = subspan.Gallery()
screen = np.full((360, 640, 3), 235, np.uint8)
screen[180:] = (50, 42, 40)
for place, (name, corners) in enumerate(SHAPES.items()):
    icon = np.zeros((64, 64, 4), np.uint8)  # with transparency, as cv2.IMREAD_UNCHANGED gives it
    cv2.fillPoly(icon, [np.array(corners)], (220, 130, 40, 255))
    gallery.enroll(name, icon, channels="bgr")

    for top, side in [(60, 24), (230, 72)]:
        shown = cv2.resize(icon, (side, side), interpolation=cv2.INTER_AREA)
        ground = screen[top : top + side, 80 + 180 * place :][:, :side]
        ground[:] = shown[..., :3] + ground * (1 - shown[..., 3:] / 255)

finds = gallery.find(screen, channels="bgr")
for found in finds:
    print(found.label, f"{found.confidence:.3f}", [round(number) for number in found.box])
assert sorted(str(found.label) for found in finds) == sorted([*SHAPES] * 2)
