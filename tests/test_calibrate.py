"""Setting a gallery's bar from the user's own crops."""

import pickle
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scenes import save, scene, small

import subspan

THINGS = 20


def crop(thing, shot):
    """So noisy that the default bar names few."""
    rng = np.random.default_rng([7, thing, shot])
    return rng.normal(small(scene(thing, shot), 6), 34).clip(0, 255).astype(np.uint8)


def glyph(letter, size, shift=0.0):
    font = ImageFont.truetype(Path(get_data_path()) / "fonts/ttf/DejaVuSans.ttf", 4 * size)
    page = Image.new("L", (12 * size, 12 * size), 255)
    ImageDraw.Draw(page).text((4 * size + 4 * shift, 4 * size), letter, 0, font)
    page = page.reduce(4)
    return np.asarray(ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), size // 12, 255))


@pytest.fixture
def things():
    gallery = subspan.Gallery.create("g")
    gallery.enroll_many((f"t{n}", [scene(n, shot) for shot in range(4)]) for n in range(THINGS))
    return gallery


@pytest.fixture
def crops():
    return {f"t{thing}": [crop(thing, 10 + shot) for shot in range(10)] for thing in range(THINGS)}


def shares(gallery, **how):
    """Of new queries: known ones named rightly, and strangers named."""
    known = gallery.identify_many([crop(n % THINGS, 100 + n) for n in range(300)], **how)
    strangers = gallery.identify_many([crop(thing, 0) for thing in range(1000, 1500)], **how)
    return (
        np.mean([answer.label == f"t{n % THINGS}" for n, answer in enumerate(known)]),
        np.mean([answer.label is not None for answer in strangers]),
    )


@pytest.mark.parametrize("has_strangers", [False, True])
def test_real_crops_win_names_and_keep_the_rate(things, crops, has_strangers):
    before = shares(things)
    strangers = {"others": [crop(thing, 0) for thing in range(100, 200)]} if has_strangers else {}
    calibrated = things.calibrate(crops | strangers)
    named, passed = shares(things)
    assert named >= before[0] + 0.1
    assert 0.01 <= passed <= 0.07
    row = next(row for row in calibrated.trade_off if row["false_accept"] == 0.05)
    assert row["named"] == pytest.approx(named, abs=0.1)
    assert row["default_named"] == pytest.approx(before[0], abs=0.1)
    assert ('"others"' in calibrated.summary[0]) == has_strangers
    things.clear_calibration()
    assert (things.calibration, shares(things)) == (None, before)


@pytest.mark.parametrize("size", [24, 32])
def test_accented_letters_are_unknown_after_calibrating_on_plain_ones(size):
    gallery, letters = subspan.Gallery(), string.ascii_letters
    gallery.enroll_many((letter, glyph(letter, 48)) for letter in letters)
    gallery.calibrate(
        {letter: [glyph(letter, size, shift) for shift in (0.25, 0.75)] for letter in letters}
    )
    assert [gallery.identify(glyph(letter, size)).label for letter in "ÄÇÉACE"] == [
        None
    ] * 3 + list("ACE")


def test_a_calibration_and_its_rate_are_saved_and_copied(things, crops):
    query = crop(0, 500)
    before = things.identify(query).confidence
    assert things.calibrate(crops, dry_run=True).calibration.crops == 200
    assert things.calibration is None
    things.calibrate(crops, false_accept=0.2)
    assert things.calibration == subspan.Calibration("auto", 0.2, THINGS, 200, (6, 6))
    assert shares(things) == shares(things, false_accept=0.2) != shares(things, false_accept=0.05)
    copies = subspan.Gallery.open("g"), pickle.loads(pickle.dumps(things)), things.save("copy")
    assert all(copy.calibration == things.calibration for copy in copies)
    assert (
        {copy.identify(query).confidence for copy in copies}
        == {things.identify(query).confidence}
        != {before}
    )
    assert things.calibrate(crops).calibration.false_accept == 0.2


def test_it_stays_as_identities_are_added_with_a_warning_when_they_have_doubled(things, crops):
    saved = things.calibrate(crops).calibration
    things.enroll_many((f"t{thing}", scene(thing)) for thing in range(THINGS, 2 * THINGS - 1))
    with pytest.warns(subspan.SubspanWarning, match="calibrate it again"):
        things.enroll("last", scene(99))
    things.remove("t0")
    assert things.calibration == saved


def test_tracks_get_a_bar_of_their_own(things):
    tracks = [
        (f"t{n % THINGS}", [crop(n % THINGS, 3 * n + i) for i in range(3)]) for n in range(80)
    ]
    rows = things.calibrate(tracks=tracks).trade_off
    named = {row["queries"]: row["named"] for row in rows if row["false_accept"] == 0.05}
    assert named["tracks"] > named["frames"]
    strangers = things.identify_many(
        [[crop(thing, i) for i in range(3)] for thing in range(500, 700)]
    )
    assert np.mean([answer.label is not None for answer in strangers]) <= 0.08


def test_a_gallery_of_one_says_that_it_needs_strangers(crops):
    gallery = subspan.Gallery()
    gallery.enroll("t0", [scene(0, shot) for shot in range(4)])
    before = gallery.identify(crop(5, 0)).confidence
    assert "too few strangers" in gallery.calibrate({"t0": crops["t0"]}).summary[0]
    assert gallery.identify(crop(5, 0)).confidence <= before
    assert "too few" not in str(gallery.calibrate(crops).summary)


def test_useless_crops_are_refused_or_warned_of(things):
    with pytest.raises(subspan.InputError, match="none of the crops"):
        things.calibrate({"bolt": crop(0, 0)})
    assert things.calibration is None
    with pytest.warns(subspan.SubspanWarning, match="2 of the crops are enrolled"):
        things.calibrate({"t0": [scene(0, 0), scene(0, 1)]})


def test_the_command_prints_saves_and_clears(run, things, crops):
    for label, pictures in crops.items():
        save(f"crops/{label}", pictures)
    shutil.copy("g", "before")
    assert "nothing was saved" in run("calibrate", "g", "crops", "--dry-run").stdout
    assert Path("g").read_bytes() == Path("before").read_bytes()
    printed = run("calibrate", "g", "crops", "--false-accept", 0.1).stdout
    assert all(words in printed for words in ("misnamed", "may really be", "--clear"))
    assert "false-accept rate 0.1" in run("list", "g").stdout
    (found,) = run.json("calibrate", "g", "crops")
    assert found["trade_off"] == things.calibrate(crops).trade_off
    lines = run.json("identify", "g", "--each", *Path("crops").iterdir())
    assert any(0.9 <= line["confidence"] < 0.95 for line in lines)
    assert all((line["label"] is not None) == (line["confidence"] >= 0.9) for line in lines)
    run("calibrate", "g", "--clear")
    assert things.calibration is None
    run("calibrate", "g", status=2)
    run("calibrate", "g", "crops", "--false-accept", 2, status=2)
