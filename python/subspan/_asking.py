"""The calls that ask a gallery about crops, tracks and whole pictures."""

import os
from collections.abc import Iterable, Iterator
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._answers import Answer, from_gallery
from ._errors import InputError, warn
from ._finds import Finds, Found
from ._groups import batches
from ._handle import HasHandle
from ._images import Images, Item, Path, floats, items, name_of
from ._keywords import (
    ASKING,
    FINDING,
    Asking,
    Finding,
    Reading,
    reading,
    split,
)
from ._report import Report
from ._signatures import spelt_out
from ._watch import Watch


class AskingCalls(HasHandle):
    """A part of `Gallery`."""

    @spelt_out
    def identify(
        self, frames: Images, *, box: "ArrayLike | None" = None, **how: Unpack[Asking]
    ) -> Answer:
        """Says what one frame, or a track of frames of one thing, shows.

        `box` is (x, y, width, height) in a whole picture, or one such for each frame. That is
        better than a crop: if the box is a little off, what lies just outside it is used.
        """
        found = self._native.identify([_query(frames, how)], _boxes(box), split(how, ASKING))
        return self._answers(found)[0]

    @spelt_out
    def identify_many(self, queries: Iterable[Images], **how: Unpack[Asking]) -> list[Answer]:
        """Answers each query as `identify` would, using all cores."""
        if isinstance(queries, str | os.PathLike):
            raise InputError("queries are a list; for the files in a folder, use identify_each")
        self._handle.check_open()
        options, reader = split(how, ASKING)
        answers: list[Answer] = []
        for batch in batches(_query(frames, how) for frames in queries):
            reader["is_continued"] = bool(answers)
            answers += self._answers(self._native.identify(batch, [], (options, reader)))
        return answers

    @spelt_out
    def identify_each(self, folder: Path, **how: Unpack[Asking]) -> list[Answer]:
        """Answers one query for each file in a folder; `Answer.query` is its path."""
        return self._answers(
            self._native.identify_files(("query per file", [os.fspath(folder)]), split(how, ASKING))
        )

    @spelt_out
    def identify_manifest(self, *tables: Path, **how: Unpack[Asking]) -> list[Answer]:
        """Answers one query for each track in CSV tables, or for each row that has no track."""
        layout = "queries in manifests", [os.fspath(table) for table in tables]
        return self._answers(self._native.identify_files(layout, split(how, ASKING)))

    @spelt_out
    def identify_tracks(
        self,
        video: Path,
        boxes: Path,
        *,
        first_frame: int | None = None,
        whole_tracks: bool = False,
        **how: Unpack[Asking],
    ) -> list[Answer]:
        """Answers each track of a tracker's `boxes`, on a video or a folder of frames.

        `boxes` is a MOTChallenge file, a table with a header, or Ultralytics' folder of labels.
        `origin` says whether it counts frames and pixels from 0 or 1, and `first_frame` which
        number it gives the first frame or picture. A track whose id jumps to another thing is split
        there, unless `whole_tracks`.
        """
        options, reader = split(how, ASKING)
        reader["whole_tracks"] = whole_tracks
        files = os.fspath(video), os.fspath(boxes)
        return self._answers(self._native.identify_tracks(*files, first_frame, (options, reader)))

    @spelt_out
    def watch(
        self,
        *,
        patience: int | None = None,
        save_unknown: Path | None = None,
        **how: Unpack[Asking],
    ) -> Watch:
        """Starts to follow live tracks: pass each frame and its boxes to `Watch.update`.

        Args:
            patience: a track ends when it has had no box for more than so many frames; 30.
            save_unknown: save a few crops of each track that ends without a name, in this folder.
        """
        folder = None if save_unknown is None else os.fspath(save_unknown)
        native = _native.Watch(self._native, split(how, ASKING), patience, folder)
        return Watch(native, self._handle, how)

    @spelt_out
    def watch_video(
        self,
        video: Path,
        boxes: Path,
        *,
        first_frame: int | None = None,
        annotate: Path | None = None,
        patience: int | None = None,
        save_unknown: Path | None = None,
        **how: Unpack[Asking],
    ) -> Watch:
        """Watches a whole video, with boxes as for `identify_tracks`.

        The result has its `counts`, and all its `events`.

        Args:
            annotate: also draw the boxes and names into this new video or folder.
        """
        watch = self.watch(patience=patience, save_unknown=save_unknown, **how)
        files = (
            os.fspath(video),
            os.fspath(boxes),
            None if annotate is None else os.fspath(annotate),
        )
        watch._set_events(watch._native.follow(files, first_frame, reading(how, ASKING)))
        return watch

    def _answers(self, found: list[Answer]) -> list[Answer]:
        return [from_gallery(answer, self._handle) for answer in found]

    def report(self, answers: Iterable[Answer], title: str = "What the queries show") -> Report:
        """A page that shows each of this gallery's answers beside its best matches."""
        evidence = [answer._evidence for answer in answers]
        if None in evidence:
            raise InputError("an answer that was pickled has lost its pictures; ask again here")
        return Report(self._native.report(title, [each for each in evidence if each]))

    @spelt_out
    def find(
        self,
        picture: Images,
        *,
        annotate: Path | None = None,
        report: Path | None = None,
        **how: Unpack[Finding],
    ) -> Finds:
        """Says where the known things are in one whole picture, surest first."""
        found = self.find_many([picture], annotate=annotate, report=report, **how)
        if len(found) != 1:
            raise InputError(f"there are {len(found)} pictures, but find takes 1; use find_many")
        return found[0]

    @spelt_out
    def find_many(
        self,
        pictures: "Images | Iterable[Images]",
        *,
        annotate: Path | None = None,
        report: Path | None = None,
        **how: Unpack[Finding],
    ) -> list[Finds]:
        """Searches every picture and frame of some arrays, files, folders or videos, in order.

        Args:
            annotate: also draw the finds into this new picture, video or folder.
            report: also write this HTML page.
        """
        finding, reader = split(how, FINDING)
        if isinstance(sizes := finding.get("sizes"), tuple | list):
            finding["sizes"] = "-".join(map(str, sizes))
        given = list(pictures) if isinstance(pictures, Iterator | list | tuple) else [pictures]
        outputs = (annotate and os.fspath(annotate)) or None, (report and os.fspath(report)) or None
        lines = self._native.find(
            [("", items(each, how)) for each in given], (finding, reader), outputs
        )
        for error in filter(None, (line[-1] for line in lines)):
            warn(error)
        return [
            Finds(map(Found._of, finds), name, frame, error) for name, frame, finds, error in lines
        ]


def _boxes(box: ArrayLike | None) -> list[list[float]]:
    if box is None:
        return []
    boxes = np.atleast_2d(floats(box))
    if boxes.shape[1:] != (4,) or not len(boxes):
        raise InputError(f"the box's shape is {np.shape(box)}, but must be (4,) or (frames, 4)")
    listed: list[list[float]] = boxes.tolist()
    return listed


def _query(frames: Images, how: Reading) -> tuple[str, list[Item]]:
    return name_of(frames), items(frames, how)
