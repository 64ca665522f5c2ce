"""Finds icons in a screenshot, from one picture of each, at any size and on any ground.

Needs `pip install opencv-python-headless`.
"""

from icon_scene import SHAPES, icon, screenshot

import subspan

gallery = subspan.Gallery()
gallery.enroll_many({name: icon(name) for name in SHAPES}, channels="bgr")

finds = gallery.find(screenshot(), channels="bgr")
for found in finds:
    print(found.label, f"{found.confidence:.3f}", [round(number) for number in found.box])
assert sorted(str(found.label) for found in finds) == sorted([*SHAPES] * 2)
