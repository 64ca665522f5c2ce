"""Things to identify, drawn from a seed: a few soft blobs that move a little between shots."""

import subprocess
from pathlib import Path

import numpy as np
from PIL import Image


def scene(thing, shot=0, size=(48, 40)):
    """An (h, w, 3) picture."""
    shape, chance = np.random.default_rng(thing), np.random.default_rng([thing, shot])
    y, x = np.mgrid[: size[0], : size[1]] / np.reshape(size, (2, 1, 1))
    pixels = np.full((*size, 3), 20.0)
    for _ in range(9):
        top, left = shape.uniform(0.1, 0.9, 2) + chance.uniform(-0.02, 0.02, 2)
        cover = 1 / (1 + (np.hypot(y - top, x - left) / shape.uniform(0.06, 0.15)) ** 4)
        pixels += cover[..., None] * shape.uniform(20, 140, 3)
    return pixels.clip(0, 255).astype(np.uint8)


def grey(pixels):
    return np.asarray(Image.fromarray(pixels).convert("L"))


def small(pixels, side):
    return np.asarray(Image.fromarray(pixels).resize((side, side), Image.Resampling.BOX))


def save(folder, pictures):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(Path(folder) / f"{number}.png")


def ffmpeg(arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments.split()], check=True)
