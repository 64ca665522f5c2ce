"""The calls that add pictures to a gallery."""

import os
from collections.abc import Iterable
from typing import NamedTuple, Unpack

from ._errors import warn
from ._groups import Labelled, as_label, batches, labelled
from ._handle import HasHandle
from ._images import Images, Path
from ._keywords import (
    Reading,
    reading,
)
from ._signatures import spelt_out


class Enrolled(NamedTuple):
    """What a change did: identities given and new, and pictures added and already there."""

    identities: int
    new_identities: int
    samples: int
    duplicates: int


class EnrollingCalls(HasHandle):
    """A part of `Gallery`."""

    @spelt_out
    def enroll(self, label: str, images: Images, **how: Unpack[Reading]) -> Enrolled:
        """Adds pictures to an identity, or makes one of a `Subspace`. Repeats change nothing."""
        return self.enroll_many([(label, images)], **how)

    @spelt_out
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
        return enrolled(*self._enroll_many(identities, dry_run, how))

    def _enroll_many(
        self, identities: Labelled, dry_run: bool, how: Reading
    ) -> tuple[dict[str, int], list[str]]:
        return self._native.enroll(batches(labelled(identities, how)), reading(how), dry_run)

    @spelt_out
    def enroll_folder(
        self, folder: Path, *, each: bool = False, dry_run: bool = False, **how: Unpack[Reading]
    ) -> Enrolled:
        """Enrols one identity for each sub-folder, or with `each` for each file."""
        layout = "identity per file" if each else "identity per folder", [os.fspath(folder)]
        return enrolled(*self._native.enroll_files(layout, reading(how), dry_run))

    @spelt_out
    def enroll_manifest(
        self, *tables: Path, dry_run: bool = False, **how: Unpack[Reading]
    ) -> Enrolled:
        """Enrols the rows of CSV tables with a path, a label and perhaps a box."""
        layout = "identities in manifests", [os.fspath(table) for table in tables]
        return enrolled(*self._native.enroll_files(layout, reading(how), dry_run))

    @spelt_out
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
        return enrolled(*self._native.enroll_tracks(as_label(label), footage, tracks, reading(how)))


def enrolled(counts: dict[str, int], warnings: list[str]) -> Enrolled:
    for warning in warnings:
        warn(warning)
    return Enrolled(**counts)
