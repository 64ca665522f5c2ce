"""Counts parts on a belt from the boxes of a tracking library. Any other goes in the same way.

Needs `pip install opencv-python-headless motpy`.
"""

import numpy as np
from belt_scene import ENROLLED, Blobs, photograph, video
from motpy import Detection, MultiObjectTracker

import subspan

gallery = subspan.Gallery(cut_out=True, turn="any")
gallery.enroll_many({part: photograph(part) for part in ENROLLED}, channels="bgr")

blobs, tracker = Blobs(), MultiObjectTracker(dt=1)
with gallery.watch(channels="bgr") as watch:
    for frame in video():
        tracker.step(
            [Detection(np.array([x, y, x + w, y + h])) for x, y, w, h in blobs.boxes(frame)]
        )
        # motpy gives two corners, and subspan takes a corner and a size.
        tracks = tracker.active_tracks(min_steps_alive=3, max_staleness=1)
        boxes = {track.id: (*track.box[:2], *(track.box[2:] - track.box[:2])) for track in tracks}
        watch.update(frame, boxes)

print(dict(watch.counts), "and", watch.unknown, "unknown")
