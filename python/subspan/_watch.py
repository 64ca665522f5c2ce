"""Live tracks."""

import itertools
import pathlib
from collections import Counter, OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._answers import Answer, from_gallery
from ._errors import GalleryError, InputError
from ._handle import CLOSED, Handle
from ._images import Images, floats, items
from ._keywords import Channels, Layout, Reading, reading

Track = TypeVar("Track", bound=Hashable)

# More than the open tracks and the ended ones that the native watch remembers.
_TRACKS_REMEMBERED = 16_384


@dataclass(frozen=True, slots=True)
class Event:
    """News of one track.

    Attributes:
        event: "named" when it gets a name; "changed" when it gets another, loses it, or jumps to
            another thing; "ended" when it, or one part of it, is over.
        frame: the frame on which that became known, from 1.
        track: the tracker's id.
        label, confidence, reason: as in an `Answer`.
        part: 1, until the track is split, or ends and comes back.
        first_frame, last_frame: those of the part, so far.
        saved: the folder that its crops were saved in, if they were.
    """

    event: Literal["named", "changed", "ended"]
    frame: int
    track: Any
    label: str | None
    confidence: float
    part: int
    first_frame: int
    last_frame: int
    reason: str | None = None
    saved: pathlib.Path | None = None

    @classmethod
    def _of(cls, fields: dict[str, Any], track: Hashable) -> Self:
        saved = fields.get("saved")
        return cls(**{**fields, "track": track, "saved": saved and pathlib.Path(saved)})


class Watch:
    """Names and counts a tracker's tracks, frame by frame. `Gallery.watch` makes one.

    A frame costs the same however long its tracks are. The gallery may change meanwhile. Once
    it is closed, only `counts`, `unknown` and `events` remain.

    Attributes:
        events: what the last call to `update` or `finish` brought about.
    """

    def __init__(self, native: _native.Watch, gallery: Handle, how: Reading) -> None:
        # Its counts take the native watch's place when the gallery is closed.
        self._state: _native.Watch | dict[str, Any] = native
        self._gallery = gallery
        self._how = how
        # A tracker's ids may be anything, and the native watch takes numbers.
        self._numbers: OrderedDict[Hashable, int] = OrderedDict()
        self._tracks: dict[int, Hashable] = {}
        self._fresh_numbers = itertools.count()
        self.events: list[Event] = []
        gallery.watches.add(self)
        if gallery.is_closed:  # by another thread, just now
            self._close()

    def update(
        self,
        picture: Images,
        boxes: "Mapping[Track, ArrayLike]",
        *,
        channels: Channels | None = None,
        layout: Layout | None = None,
    ) -> dict[Track, Answer]:
        """Takes the next frame, and says what each track seems to be so far.

        Call it for every frame, even one with no tracks, so that lost tracks end.

        Args:
            picture: the whole frame, as an array or a PIL image.
            boxes: each track's (x, y, width, height). One that has left the picture is ignored.
            channels, layout: for this frame, in place of those given to `Gallery.watch`.
        """
        how = self._how
        if channels is not None:
            how = {**how, "channels": channels}
            reading({"channels": channels})
        if layout is not None:
            how = {**how, "layout": layout}
        if not isinstance(boxes, Mapping):
            raise InputError(f"boxes are a {type(boxes).__name__}, but must be {{track: box}}")
        numbered = [(self._number(track), _box(box)) for track, box in boxes.items()]
        found, events = self._native.update(("", items(picture, how)), numbered)
        self._set_events(events or [])
        while len(self._numbers) > _TRACKS_REMEMBERED + len(boxes):
            del self._tracks[self._numbers.popitem(last=False)[1]]
        return {
            track: from_gallery(answer, self._gallery) if answer else _unseen()
            for track, answer in zip(boxes, found, strict=True)
        }

    def finish(self) -> list[Event]:
        """Ends every open track, and returns the events of that."""
        self._set_events(self._native.finish())
        return self.events

    @property
    def counts(self) -> Counter[str]:
        """How many things have been given each label, with the open tracks as they now stand."""
        return Counter(self._counts()["counts"])

    @property
    def unknown(self) -> int:
        """How many things have been given none."""
        return int(self._counts()["unknown"])

    @property
    def _native(self) -> _native.Watch:
        if isinstance(state := self._state, dict):
            raise GalleryError(CLOSED)
        return state

    def _counts(self) -> dict[str, Any]:
        state = self._state
        return state if isinstance(state, dict) else state.counts()

    def _close(self) -> None:
        self._state = self._counts()

    def _number(self, track: Hashable) -> int:
        if track not in self._numbers:
            # A whole number stands for itself, as it also names the track's folder of crops.
            number = _as_number(track)
            self._numbers[track] = -1 - next(self._fresh_numbers) if number is None else number
            self._tracks[self._numbers[track]] = track
        self._numbers.move_to_end(track)
        return self._numbers[track]

    def _set_events(self, events: list[dict[str, Any]]) -> None:
        self.events = [
            Event._of(event, self._tracks.get(event["track"], event["track"])) for event in events
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def __repr__(self) -> str:
        return f"<subspan.Watch: {self.counts.total()} named, {self.unknown} unknown>"


def _as_number(track: Any) -> int | None:
    """Trackers give ids as ints, as NumPy's, and as floats in a row with the box."""
    is_number = isinstance(track, int | float | np.number)
    return int(track) if is_number and 0 <= track < 2**63 and track % 1 == 0 else None


def _box(box: ArrayLike) -> list[float]:
    numbers = floats(box)
    if numbers.shape != (4,):
        raise InputError(f"a box's shape is {numbers.shape}, but must be (4,)")
    listed: list[float] = numbers.tolist()
    return listed


def _unseen() -> Answer:
    return Answer(None, 0.0, [], "no_close_match", 0, 0, 0, 0, None, "", None)
