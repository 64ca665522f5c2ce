"""Hard scenes, drawn from a seed: things with outlines that look much alike, as users crop them."""

import numpy as np
from PIL import Image, ImageDraw

SIDE = 96
INKS = [(200, 60, 50), (60, 150, 70), (60, 90, 200), (220, 200, 70), (40, 40, 50), (230, 230, 230)]


def icon(number):
    """An RGBA picture, cut to its outline. All icons share a few inks."""
    rng = np.random.default_rng([1, number])
    picture = Image.new("RGBA", (SIDE, SIDE))
    draw = ImageDraw.Draw(picture)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    corners = SIDE / 2 * (1 + rng.uniform(0.6, 1, 9) * [np.cos(angles), np.sin(angles)])
    draw.polygon(list(corners.T.ravel()), INKS[number % 3])
    for _ in range(4):
        centre = rng.uniform(0.3, 0.7, 2) * SIDE
        draw.circle(tuple(centre), rng.uniform(6, 14), INKS[rng.integers(len(INKS))])
    return picture.crop(picture.getbbox())


def rod(number):
    """A grey part five times as long as wide. Its number says which stretches are thin."""
    picture = Image.new("RGBA", (100, 20))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 19, 19), (215, 215, 220))
    for stretch, is_wide in enumerate([number & 1, number & 2, number & 4, 0], 1):
        inset = 0 if is_wide else 6
        draw.rectangle((20 * stretch, inset, 20 * stretch + 19, 19 - inset), (170, 170, 175))
    return picture


def turned(thing, angle):
    picture = thing.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    return picture.crop(picture.getchannel("A").point(lambda value: value > 127).getbbox())


def laid(thing, rng, brightest=200):
    """The thing in the middle of a cluttered picture, and its box there."""
    coarse = rng.uniform(20, brightest, (14, 14, 1)) * rng.uniform(0.75, 1.25, (14, 14, 3))
    ground = Image.fromarray(coarse.astype(np.uint8)).resize((3 * SIDE, 3 * SIDE))
    corner = (ground.width - thing.width) // 2, (ground.height - thing.height) // 2
    ground.paste(thing, corner, thing)
    return ground, np.array([*corner, *thing.size], float)


def loosened(box, rng):
    """A detector's box: about 6% off centre and 12% in size."""
    size = box[2:] * np.exp(rng.normal(0.04, 0.12) + rng.normal(0, 0.03, 2))
    centre = box[:2] + box[2:] * (0.5 + rng.normal(0, 0.06, 2))
    return np.array([*(centre - size / 2), *size])


def seen(picture, box, side, rng):
    """A noisy crop whose long side has so many pixels."""
    size = np.maximum(np.round(box[2:] * side / box[2:].max()), 1).astype(int)
    crop = picture.resize(tuple(size), Image.Resampling.BOX, (*box[:2], *(box[:2] + box[2:])))
    return rng.normal(np.asarray(crop), 4).clip(0, 255).astype(np.uint8)


def photographed(thing, rng):
    """The thing on a pale backdrop that darkens to one side, with a soft shadow."""
    side = 2 * SIDE
    layer = Image.new("RGBA", (side, side))
    layer.paste(thing, (40, 50))
    opacity = np.asarray(layer)[..., 3:] / 255
    y, x = np.mgrid[:side, :side]
    shadow = np.exp(-(((x - 120) / 25) ** 2 + ((y - 125) / 25) ** 2))
    backdrop = ((235 - 0.1 * x) * (1 - 0.4 * shadow))[..., None]
    pixels = opacity * np.asarray(layer)[..., :3] + (1 - opacity) * backdrop
    return rng.normal(pixels, 1.5).clip(0, 255).astype(np.uint8)
