"""Finds small signs in a noisy frame with OpenCV, and names each crop.

Needs `pip install opencv-python-headless`.
"""

import cv2
import numpy as np

import subspan

COLOURS = {"A": (40, 40, 220), "H": (220, 90, 30), "K": (40, 160, 40), "S": (40, 40, 220)}


def sign(letter: str, side: int) -> cv2.typing.MatLike:
    picture = np.full((96, 96, 3), COLOURS.get(letter, (150, 60, 150)), np.uint8)
    cv2.putText(picture, letter, (18, 78), cv2.FONT_HERSHEY_SIMPLEX, 3, (255, 255, 255), 10)
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


gallery = subspan.Gallery()
for letter in COLOURS:
    # OpenCV puts blue first. Without `channels`, red and blue would change places.
    gallery.enroll(letter, sign(letter, 64), channels="bgr")

shown = "KASHZ"
frame = np.zeros((40, 160, 3))
for place, letter in enumerate(shown):
    side = 7 + 2 * place
    frame[10 : 10 + side, 5 + 30 * place :][:, :side] = sign(letter, side)
seen = np.random.default_rng(0).normal(frame, 4).clip(0, 255).astype(np.uint8)

mask = (seen.max(axis=2) > 60).astype(np.uint8)
outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
boxes = sorted(tuple(cv2.boundingRect(outline)) for outline in outlines)
crops = [seen[y : y + h, x : x + w] for x, y, w, h in boxes]
for letter, answer in zip(shown, gallery.identify_many(crops, channels="bgr"), strict=True):
    print(f"{letter} at {answer.width} px: {answer.label or 'unknown'} ({answer.confidence:.3f})")
