"""Counts parts on a belt, with OpenCV's background subtraction and the simplest of trackers.

Needs `pip install opencv-python-headless`.
"""

import itertools
import math

from belt_scene import ENROLLED, Blobs, photograph, video

import subspan

FURTHEST_STEP = 15

gallery = subspan.Gallery(cut_out=True, turn="any")
gallery.enroll_many({part: photograph(part) for part in ENROLLED}, channels="bgr")

blobs, new_ids = Blobs(), itertools.count(1)
tracks: dict[int, tuple[int, int, int, int]] = {}
with gallery.watch(channels="bgr") as watch:
    for frame in video():
        # A blob takes over the track that was nearby in the last frame.
        before, tracks = tracks, {}
        for box in blobs.boxes(frame):
            near = (at for at, old in before.items() if math.dist(old[:2], box[:2]) < FURTHEST_STEP)
            tracks[next(near, None) or next(new_ids)] = box

        watch.update(frame, tracks)
        for event in watch.events:
            print(f"frame {event.frame}: track {event.track} {event.event}: {event.label}")

print(dict(watch.counts), "and", watch.unknown, "unknown")
