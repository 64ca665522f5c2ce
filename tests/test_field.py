"""Crops as users get them. Most floors are a point or two under what the method reaches."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scenes import save, scene
from sklearn.datasets import load_digits
from things import INKS, icon, laid, loosened, photographed, rod, seen, turned

import subspan

ICONS = 40


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def enrolled(things, **settings):
    gallery = subspan.Gallery(**settings)
    gallery.enroll_many((str(number), thing) for number, thing in enumerate(things))
    return gallery


def right(answers, count):
    """The shares that are first, and named, where query `i` shows thing `i % count`."""
    truth = [str(number % count) for number in range(len(answers))]
    pairs = list(zip(answers, truth, strict=True))
    return np.mean([(a.matches[0].label == t, a.label == t) for a, t in pairs], axis=0)


def degrees_off(answers, angles):
    return np.abs((np.array([answer.angle for answer in answers]) - angles + 180) % 360 - 180)


@pytest.fixture(scope="module")
def icons():
    return enrolled(map(icon, range(ICONS)))


def loose_crops(numbers, side, rng):
    scenes = (laid(turned(icon(number), rng.normal(0, 6)), rng) for number in numbers)
    return [seen(picture, loosened(box, rng), side, rng) for picture, box in scenes]


def test_the_fit_takes_loose_tilted_crops_on_clutter(icons, rng):
    crops = loose_crops(list(range(ICONS)) * 8, 6, rng)
    first, named = right(icons.identify_many(crops), ICONS)
    assert first >= 0.965
    assert named >= 0.33
    assert right(icons.identify_many(crops, slack=0), ICONS)[0] < first - 0.04


def test_the_fit_does_not_get_strangers_named(icons, rng):
    answers = icons.identify_many(loose_crops(range(ICONS, ICONS + 300), 12, rng))
    assert np.mean([answer.label is not None for answer in answers]) <= 0.05


def test_a_box_in_its_scene_is_moved_onto_the_thing(icons, rng):
    given, fitted, answers = [], [], []
    for number in list(range(ICONS)) * 3:
        picture, box = laid(icon(number), rng)
        picture, box = np.asarray(picture.reduce(6)), box / 6
        off = np.round(box + np.r_[rng.choice([-1.5, 1.5], 2), 0, 0])
        answers.append(icons.identify(picture, box=off))
        for errors, found in ((given, off), (fitted, np.array(answers[-1].box))):
            errors.append(np.hypot(*(found[:2] + found[2:] / 2 - box[:2] - box[2:] / 2)))
    assert min(right(answers, ICONS)) >= 0.97
    assert np.median(fitted) < np.median(given) / 5


@pytest.mark.parametrize(("cover", "floor"), [("badge", 0.35), ("caption", 0.78)])
def test_a_covered_quarter_keeps_the_first_match(icons, rng, cover, floor):
    crops = []
    for number in list(range(ICONS)) * 4:
        picture, box = laid(icon(number), rng)
        x, y, width, height = box
        corner = (x + width / 2, y + height / 2) if cover == "badge" else (x, y + 0.75 * height)
        ImageDraw.Draw(picture).rectangle((*corner, x + width, y + height), INKS[rng.integers(6)])
        crops.append(seen(picture, box, 16, rng))
    first, named = right(icons.identify_many(crops), ICONS)
    assert first >= 0.99
    assert named >= floor


def test_cutting_out_drops_the_shadow_and_keeps_a_hole(rng):
    ring = Image.new("RGBA", (80, 60))
    ImageDraw.Draw(ring).ellipse((0, 0, 79, 59), outline=INKS[2], width=16)
    for thing in (icon(0), icon(4), ring):
        enrolled([photographed(thing, rng)], cut_out=True).export(folder := f"{thing.size}")
        [file] = Path(folder).rglob("*.png")
        found = Image.open(file).getchannel("A")
        truth = np.asarray(thing.getchannel("A").resize(found.size)) > 127
        assert np.mean((np.asarray(found) > 127) == truth) >= 0.98


def test_cut_out_parts_are_found_at_any_angle(rng):
    gallery = enrolled([photographed(icon(n), rng) for n in range(20)], cut_out=True, turn="any")
    angles = rng.uniform(-180, 180, 160)
    scenes = (laid(turned(icon(i % 20), angle), rng) for i, angle in enumerate(angles))
    answers = gallery.identify_many(seen(p, loosened(box, rng), 14, rng) for p, box in scenes)
    assert all(right(answers, 20) >= [0.98, 0.72])
    assert np.median(degrees_off(answers, angles)) < 4


def test_long_thin_parts_are_found_at_any_angle(rng):
    gallery, angles = enrolled(map(rod, range(8)), turn="any"), rng.uniform(-180, 180, 160)
    scenes = (laid(turned(rod(i % 8), angle), rng, 90) for i, angle in enumerate(angles))
    answers = gallery.identify_many(seen(picture, box, 30, rng) for picture, box in scenes)
    assert right(answers, 8)[0] >= 0.985
    assert np.median(degrees_off(answers, angles)) < 2


@pytest.mark.parametrize(
    ("turn", "within", "beyond"), [("quarters", [90, 180, -90], 45), (40, [-38, 25, 38], 120)]
)
def test_a_turn_allows_its_angles_and_no_others(rng, turn, within, beyond):
    gallery = enrolled(map(icon, range(20)), turn=turn)

    def ask(angle):
        scenes = (laid(turned(icon(number), angle), rng) for number in range(20))
        return gallery.identify_many(seen(picture, box, 16, rng) for picture, box in scenes)

    for angle in within:
        assert right(answers := ask(angle), 20)[1] >= 0.9
        assert np.median(degrees_off(answers, angle)) < 8
    assert right(ask(beyond), 20)[1] <= 0.5


def test_turned_things_are_found_through_a_shortlist(rng):
    gallery, angles = enrolled(map(icon, range(520)), turn="any"), rng.uniform(-180, 180, 12)
    scenes = (laid(turned(icon(i), angle), rng) for i, angle in enumerate(angles))
    answers = gallery.identify_many(seen(picture, box, 16, rng) for picture, box in scenes)
    assert right(answers, 520)[0] >= 0.8


def test_thin_glyphs_cut_to_their_ink_are_told_apart():
    def mark(height, width, gap=None, ink=20):
        pixels = np.full((height, width), ink, np.uint8)
        pixels[gap or slice(0)] = 250
        return pixels

    large = [mark(44, 5, slice(6, 13)), mark(44, 5), mark(60, 4), mark(4, 16), mark(3, 30)]
    gallery = enrolled([*large, *(scene(thing) for thing in range(4))])
    small = [mark(11, 1, slice(2, 3), 40), mark(11, 1), mark(15, 1), mark(1, 4, ink=60), mark(1, 8)]
    answers = gallery.identify_many(small)
    assert [answer.matches[0].label for answer in answers] == list("01234")
    faded = np.array([[175, 20, 20, 20, 160]], np.uint8)
    assert gallery.identify(faded).label in ("3", None)
    # Plain bars differ by less than a thickness of one pixel can vouch for.
    assert [answer.label for answer in answers] == ["0", None, None, None, None]


def test_proportions_tell_apart_what_looks_the_same_when_square():
    def stretched(width, height):
        return np.asarray(Image.fromarray(scene(0)).resize((width, height), Image.Resampling.BOX))

    gallery = enrolled([stretched(60, 30), stretched(30, 60)])
    answers = gallery.identify_many([stretched(20, 10), stretched(10, 20)])
    assert [answer.matches[0].label for answer in answers] == ["0", "1"]


def test_digits_from_a_few_samples_each():
    digits = load_digits()
    gallery = enrolled(digits.images[digits.target == digit][:20] for digit in range(10))
    answers = gallery.identify_many(digits.images[1000:])
    found = [int(answer.matches[0].label) for answer in answers]
    assert np.mean(found == digits.target[1000:]) >= 0.94


@pytest.mark.parametrize(("margin", "warnings"), [(0, 0), (0.15, 1)])
def test_a_run_that_is_framed_otherwise_is_told_once(run, icons, rng, margin, warnings):
    icons.save("gallery")
    scenes = (laid(icon(number), rng) for number in range(ICONS))
    widened = ((p, box + margin * np.r_[-box[2:], 2 * box[2:]]) for p, box in scenes)
    save("crops", [seen(picture, box, 20, rng) for picture, box in widened])
    told = run("identify", "gallery", "--each", "crops").stderr
    assert told.count("framed unlike") == told.count("% wider") == warnings


def test_the_loose_camera_of_evaluate_is_harder_and_the_fit_helps(run, rng):
    for number in range(24):
        scenes = (laid(icon(number), rng) for _ in range(8))
        save(f"things/{number}", [seen(picture, box, 48, rng) for picture, box in scenes])

    def first(*options):
        common = ["--method", "auto", "--sizes", "5", "--noise", "12", "--frames", "1", "--csv"]
        header, row = run("evaluate", "things", *common, *options).stdout.splitlines()
        return float(row.split(",")[header.split(",").index("rank1")])

    clean, rough, loose = (first("--camera", name) for name in ("clean", "rough", "loose"))
    assert clean > rough > loose > first("--camera", "loose", "--slack", "0")
