"""The gallery: its file, and what it holds."""

import os
import pathlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._asking import AskingCalls
from ._calibration import Calibrated, Calibration
from ._care import Doubt, Doubts, Sample
from ._enrolling import Enrolled, EnrollingCalls, enrolled
from ._errors import InputError, warn
from ._groups import Data, as_label, labelled, native_data
from ._handle import Handle
from ._images import Images, Path
from ._keywords import (
    CALIBRATING,
    Calibrating,
    Settings,
    settings,
    split,
)
from ._report import Report
from ._signatures import spelt_out
from ._subspace import Subspace


class Entry(NamedTuple):
    """One identity: its number of pictures or the rank of its basis, and its stored shape."""

    label: str
    samples: int
    rank: int
    height: int
    width: int
    channels: int


class Gallery(EnrollingCalls, AskingCalls):
    """The known identities. `Gallery()` lives in memory; `create` and `open` use a file.

    A gallery holds a small copy of each picture. Every change is all or nothing, and one gallery
    serves many threads. It pickles whole, and unpickles in memory. `with` closes it.

    Images are paths (files, folders, videos), PIL images, arrays, or lists of those, and their
    sizes may differ. An array is (h, w), (h, w, channels), (frames, h, w) or
    (frames, h, w, channels), on any brightness scale. Pass `channels="bgr"` for OpenCV's.
    """

    @spelt_out
    def __init__(self, **how: Unpack[Settings]) -> None:
        """Makes an empty gallery in memory."""
        self._handle = Handle(_native.Gallery(settings(how)))

    @classmethod
    def _wrap(cls, native: _native.Gallery) -> Self:
        gallery = cls.__new__(cls)
        gallery._handle = Handle(native)
        return gallery

    @classmethod
    @spelt_out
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

    def close(self) -> None:
        """Lets go of the file and the memory. Any later use, but `close`, raises `GalleryError`.

        Its answers stay as they are, and its watches keep their counts but take no more frames.
        If another thread is inside a call, the file is closed when that call ends.
        """
        self._handle.close()

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._handle.is_closed

    def __enter__(self) -> Self:
        self._handle.check_open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that it was created with, defaults included."""
        return self._native.settings()

    @property
    def path(self) -> pathlib.Path | None:
        """Its file, or None in memory."""
        return self._native.path()

    @spelt_out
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
        not enrolled marks strangers, which help but are not needed. A `false_accept` that is given
        is saved too, as the gallery's default.

        Args:
            crops: a folder with a sub-folder for each label, manifests, or `{label: images}`. Each
                picture is a query; an inner folder or a video is a track.
            tracks: (label, frames) pairs, each of which is one query.
            dry_run: measure, but save nothing.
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
        return enrolled(*self._native.merge([other._native for other in opened]))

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
        if self.closed:
            return "<subspan.Gallery, closed>"
        place = "in memory" if self.path is None else f"in {str(self.path)!r}"
        count = len(self)
        return f"<subspan.Gallery of {count} {'identity' if count == 1 else 'identities'} {place}>"
