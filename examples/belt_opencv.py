"""Counts parts on a belt, with OpenCV's background subtraction and the simplest of trackers.

Both are in belt_scene.py. Needs `pip install opencv-python-headless`.
"""

from belt_scene import ENROLLED, Tracker, photograph, video

import subspan

gallery = subspan.Gallery(cut_out=True, turn="any")
gallery.enroll_many({part: photograph(part) for part in ENROLLED}, channels="bgr")

tracker = Tracker()
with gallery.watch(channels="bgr") as watch:
    for frame in video():
        watch.update(frame, tracker.step(frame))
        for event in watch.events:
            print(f"frame {event.frame}: track {event.track} {event.event}: {event.label}")

print(dict(watch.counts), "and", watch.unknown, "unknown")
