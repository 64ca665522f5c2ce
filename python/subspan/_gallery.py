"""The gallery: enrol, identify, edit."""

import itertools
import os
import pathlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._answers import Answer, answer_of
from ._calibration import Calibrated, Calibration
from ._care import Doubt, Doubts, Sample
from ._errors import InputError, warn
from ._finds import Finds, Found
from ._groups import Data, Labelled, as_label, labelled, native_data
from ._images import Images, Item, Path, floats, items, name_of
from ._keywords import (
    ASKING,
    CALIBRATING,
    FINDING,
    Asking,
    Calibrating,
    Finding,
    Reading,
    Settings,
    reading,
    settings,
    split,
)
from ._report import Report
from ._subspace import Subspace
from ._watch import Watch

T = TypeVar("T")

# Arrays are converted and borrowed this many groups at a time, so that a generator's need not
# all be held.
_BATCH = 512


class Enrolled(NamedTuple):
    """What a change did: identities given and new, and pictures added and already there."""

    identities: int
    new_identities: int
    samples: int
    duplicates: int


class Entry(NamedTuple):
    """One identity: its number of pictures or the rank of its basis, and its stored shape."""

    label: str
    samples: int
    rank: int
    height: int
    width: int
    channels: int


class Gallery:
    """The known identities. `Gallery()` lives in memory; `create` and `open` use a file.

    A gallery holds a small copy of each picture. Every change is all or nothing, and one gallery
    serves many threads. It pickles whole, and unpickles in memory.

    Images are paths (files, folders, videos), PIL images, arrays, or lists of those, and their
    sizes may differ. An array is (h, w), (h, w, channels), (frames, h, w) or
    (frames, h, w, channels), on any brightness scale. Pass `channels="bgr"` for OpenCV's.

    Args:
        detail: the most pixels kept along each axis.
        background: what shows through transparency: "white", "black" or "#rrggbb"; with "auto",
            anything may.
        cut_out: make a plain backdrop transparent, and cut each enrolled picture to its thing.
        turn: how far things may be turned: "any", "quarters", or degrees either way.
        trim: remove a flat border around the content.
        either_polarity: let light on dark match dark on light.
    """

    def __init__(self, **how: Unpack[Settings]) -> None:
        self._native = _native.Gallery(settings(how))

    @classmethod
    def _wrap(cls, native: _native.Gallery) -> Self:
        gallery = cls.__new__(cls)
        gallery._native = native
        return gallery

    @classmethod
    def create(cls, path: Path, **how: Unpack[Settings]) -> Self:
        """Creates an empty gallery file, to which every change is written at once."""
        return cls._wrap(_native.Gallery.create(os.fspath(path), settings(how)))

    @classmethod
    def open(cls, path: Path) -> Self:
        """Opens a gallery file. Each later call uses the file that is then at `path`."""
        return cls._wrap(_native.Gallery.open(os.fspath(path)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """A gallery in memory, from `to_bytes` or the bytes of a gallery file."""
        return cls._wrap(_native.Gallery.from_bytes(data))

    def to_bytes(self) -> bytes:
        """The bytes of a gallery file with these identities."""
        return self._native.to_bytes()

    def save(self, path: Path) -> "Gallery":
        """Copies the gallery to a new file, and returns the copy. If it fails, no file is left."""
        return Gallery._wrap(self._native.save(os.fspath(path)))

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that it was created with, defaults included."""
        return self._native.settings()

    @property
    def path(self) -> pathlib.Path | None:
        """Its file, or None in memory."""
        return self._native.path()

    def enroll(self, label: str, images: Images, **how: Unpack[Reading]) -> Enrolled:
        """Adds pictures to an identity, or makes one of a `Subspace`. Repeats change nothing."""
        return self.enroll_many([(label, images)], **how)

    def enroll_many(
        self,
        identities: Labelled,
        *,
        dry_run: bool = False,
        **how: Unpack[Reading],
    ) -> Enrolled:
        """Enrols `{label: images}`, or (label, images) pairs, in one change.

        With `dry_run`, everything is read and counted as if the gallery were empty.
        """
        return _enrolled(*self._enroll_many(identities, dry_run, how))

    def _enroll_many(
        self, identities: Labelled, dry_run: bool, how: Reading
    ) -> tuple[dict[str, int], list[str]]:
        return self._native.enroll(_batches(labelled(identities, how)), reading(how), dry_run)

    def enroll_folder(
        self, folder: Path, *, each: bool = False, dry_run: bool = False, **how: Unpack[Reading]
    ) -> Enrolled:
        """Enrols one identity for each sub-folder, or with `each` for each file."""
        layout = "identity per file" if each else "identity per folder", [os.fspath(folder)]
        return _enrolled(*self._native.enroll_files(layout, reading(how), dry_run))

    def enroll_manifest(
        self, *tables: Path, dry_run: bool = False, **how: Unpack[Reading]
    ) -> Enrolled:
        """Enrols the rows of CSV tables with a path, a label and perhaps a box."""
        layout = "identities in manifests", [os.fspath(table) for table in tables]
        return _enrolled(*self._native.enroll_files(layout, reading(how), dry_run))

    def enroll_track(
        self,
        label: str,
        video: Path,
        boxes: Path,
        track: int | Iterable[int],
        *,
        first_frame: int | None = None,
        **how: Unpack[Reading],
    ) -> Enrolled:
        """Adds frames from all along one or more tracks, with boxes as for `identify_tracks`."""
        tracks = list(track) if isinstance(track, Iterable) else [track]
        footage = os.fspath(video), os.fspath(boxes), first_frame
        return _enrolled(
            *self._native.enroll_tracks(as_label(label), footage, tracks, reading(how))
        )

    def identify(
        self, frames: Images, *, box: ArrayLike | None = None, **how: Unpack[Asking]
    ) -> Answer:
        """Says what one frame, or a track of frames of one thing, shows.

        `box` is (x, y, width, height) in a whole picture, or one such for each frame. That is
        better than a crop: if the box is a little off, what lies just outside it is used.

        Keywords: `top`, `false_accept`, `among`, `slack`, `method`, `exhaustive`, `channels`,
        `layout`; and for the papers' methods `kernel`, `rank` and `center`.
        """
        found = self._native.identify([_query(frames, how)], _boxes(box), split(how, ASKING))
        return self._answers(found)[0]

    def identify_many(self, queries: Iterable[Images], **how: Unpack[Asking]) -> list[Answer]:
        """Answers each query as `identify` would, using all cores."""
        if isinstance(queries, str | os.PathLike):
            raise InputError("queries are a list; for the files in a folder, use identify_each")
        options, reader = split(how, ASKING)
        answers: list[Answer] = []
        for batch in _batches(_query(frames, how) for frames in queries):
            reader["is_continued"] = bool(answers)
            answers += self._answers(self._native.identify(batch, [], (options, reader)))
        return answers

    def identify_each(self, folder: Path, **how: Unpack[Asking]) -> list[Answer]:
        """Answers one query for each file in a folder; `Answer.query` is its path."""
        return self._answers(
            self._native.identify_files(("query per file", [os.fspath(folder)]), split(how, ASKING))
        )

    def identify_manifest(self, *tables: Path, **how: Unpack[Asking]) -> list[Answer]:
        """Answers one query for each track in CSV tables, or for each row that has no track."""
        layout = "queries in manifests", [os.fspath(table) for table in tables]
        return self._answers(self._native.identify_files(layout, split(how, ASKING)))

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
        return Watch(native, self._native, how)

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

    def _answers(self, found: list[tuple[Any, ...]]) -> list[Answer]:
        return [answer_of(fields, self._native) for fields in found]

    def report(self, answers: Iterable[Answer], title: str = "What the queries show") -> Report:
        """A page that shows each of this gallery's answers beside its best matches."""
        evidence = [answer._evidence for answer in answers]
        if None in evidence:
            raise InputError("an answer that was pickled has lost its pictures; ask again here")
        return Report(self._native.report(title, [each for each in evidence if each]))

    def find(
        self,
        picture: Images,
        *,
        annotate: Path | None = None,
        report: Path | None = None,
        **how: Unpack[Finding],
    ) -> Finds:
        """Says where the known things are in one whole picture, surest first.

        Keywords: `sizes`, `false_finds` and `channels`; and those of `find_many`.
        """
        found = self.find_many([picture], annotate=annotate, report=report, **how)
        if len(found) != 1:
            raise InputError(f"there are {len(found)} pictures, but find takes 1; use find_many")
        return found[0]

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

    def calibrate(
        self,
        crops: Data | None = None,
        *,
        tracks: Iterable[tuple[str, Images]] = (),
        dry_run: bool = False,
        **how: Unpack[Calibrating],
    ) -> Calibrated:
        """Sets the bar for a name from your own crops, and saves it in the gallery.

        Use crops like those that you will ask about, and none that are enrolled. A label that is
        not enrolled marks strangers, which help but are not needed.

        Args:
            crops: a folder with a sub-folder for each label, manifests, or `{label: images}`. Each
                picture is a query; an inner folder or a video is a track.
            tracks: (label, frames) pairs, each of which is one query.
            dry_run: measure, but save nothing.
            false_accept: also save this rate, as the gallery's default.
        """
        data = native_data({} if crops is None else crops, how)
        found, page = self._native.calibrate(
            data, list(labelled(tracks, how)), split(how, CALIBRATING), dry_run
        )
        for warning in found["warnings"]:
            warn(warning)
        return Calibrated(
            Calibration._of(found["calibration"]),
            found["summary"],
            found["trade_off"],
            Report(page),
        )

    @property
    def calibration(self) -> Calibration | None:
        """What `calibrate` has saved. It stays when identities are added, and in copies."""
        saved = self._native.calibration()
        return None if saved is None else Calibration._of(saved)

    def clear_calibration(self) -> None:
        """Goes back to the default bar and false-accept rate."""
        self._native.clear_calibration()

    def audit(self) -> Doubts:
        """Lists pictures that look mislabelled, near copies, twins, and odd framing."""
        doubts, page = self._native.audit()
        return Doubts((Doubt(**doubt) for doubt in doubts), Report(page))

    def remove(
        self, *labels: str, sample: str | Sample | Iterable[str | Sample] | None = None
    ) -> None:
        """Removes identities, or single pictures by their IDs. No trace stays in the file."""
        if sample is None:
            self._native.remove([as_label(label) for label in labels])
        elif labels:
            raise InputError("remove takes labels or samples, but not both")
        else:
            given = [sample] if isinstance(sample, str | Sample) else sample
            self._native.remove_samples(
                [at.sample if isinstance(at, Sample) else at for at in given]
            )

    def rename(self, old: str, new: str) -> None:
        """Gives an identity a label that no other has."""
        self._native.rename(as_label(old), as_label(new))

    def merge(self, *others: "Gallery | Path") -> Enrolled:
        """Adds other galleries with the same settings, as if their pictures were enrolled here."""
        opened = [other if isinstance(other, Gallery) else Gallery.open(other) for other in others]
        return _enrolled(*self._native.merge([other._native for other in opened]))

    def export(
        self,
        folder: Path,
        *labels: str,
        bases: bool = False,
        rank: int | None = None,
        center: bool = False,
    ) -> int:
        """Writes pictures, or with `bases` .npy subspaces, to a new folder. Returns how many."""
        fitting = {"rank": rank, "center": center} if bases else None
        return self._native.export(
            os.fspath(folder), [as_label(label) for label in labels], fitting
        )["files"]

    def pictures(self, label: str) -> list[NDArray[np.float32]]:
        """The stored copies of an identity's pictures, each (h, w) or (h, w, 3)."""
        return self._native.pictures(as_label(label))

    def subspace(self, label: str, *, rank: int | None = None, center: bool = False) -> Subspace:
        """An identity's imported basis, or one fitted to its pictures."""
        return Subspace(self._native.basis(as_label(label), {"rank": rank, "center": center}))

    @property
    def entries(self) -> list[Entry]:
        """A summary of every identity, in the natural order of labels."""
        return [Entry(**entry) for entry in self._native.entries()]

    @property
    def samples(self) -> list[Sample]:
        """Every picture, with the ID that `remove` takes, in the natural order of labels."""
        return [Sample(**entry) for entry in self._native.samples()]

    @property
    def labels(self) -> list[str]:
        """Every label, in natural order."""
        return [entry.label for entry in self.entries]

    def __len__(self) -> int:
        return self._native.count()

    def __contains__(self, label: object) -> bool:
        return isinstance(label, str) and self._native.contains(label)

    def __iter__(self) -> Iterator[str]:
        return iter(self.labels)

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        place = "in memory" if self.path is None else f"in {str(self.path)!r}"
        count = len(self)
        return f"<subspan.Gallery of {count} {'identity' if count == 1 else 'identities'} {place}>"


def _enrolled(counts: dict[str, int], warnings: list[str]) -> Enrolled:
    for warning in warnings:
        warn(warning)
    return Enrolled(**counts)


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


def _batches(groups: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(itertools.islice(groups, _BATCH)):
        yield batch
