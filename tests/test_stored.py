"""A gallery of format 2, kept as it was written, opens whole."""

import shutil

import numpy as np
from conftest import ROOT

import subspan

FORMAT_2 = ROOT / "crates/subspan/tests/galleries/format-2.subspan"
THINGS = range(6)


def picture(thing, shot):
    """From whole numbers, which are the same everywhere. Odd things have a transparent corner."""
    y, x = np.mgrid[:16, :16]
    cells = (x // 4 * (thing + 2) + (y // 4) ** 2 * (2 * thing + 3) + x // 4 * (y // 4)) * 53
    colours = [(cells + 70 * channel) % 200 + (x * y * (shot + 1)) % 23 for channel in range(3)]
    return np.dstack([*colours, 255 * (x + y >= 6 * (thing % 2))]).astype(np.uint8)


def filled(gallery):
    gallery.enroll_many((f"t{n}", [picture(n, 0), picture(n, 1)]) for n in THINGS)
    return gallery


def test_a_gallery_of_format_2_opens_whole_and_can_be_changed():
    shutil.copy(FORMAT_2, "g")
    expected = filled(subspan.Gallery(turn="quarters"))
    with subspan.Gallery.open("g") as stored:
        assert (stored.settings, stored.labels) == (expected.settings, expected.labels)
        assert stored.calibration == subspan.Calibration("auto", 0.1, 6, 120, (16, 16))
        for thing in THINGS:
            label, turned = f"t{thing}", np.rot90(picture(thing, 2))
            np.testing.assert_array_equal(stored.pictures(label), expected.pictures(label))
            # The scores depend on the masks and the turns too.
            assert stored.identify(turned).matches == expected.identify(turned).matches
            assert stored.identify(turned).matches[0].label == label
        stored.remove("t0")
        assert filled(stored).labels == expected.labels
