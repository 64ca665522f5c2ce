"""Labelled images, as the native module takes them."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from ._errors import InputError
from ._images import Images, Item, Path, items
from ._keywords import Reading

Labelled: TypeAlias = Mapping[str, Images] | Iterable[tuple[str, Images]]
Data: TypeAlias = Path | Iterable[Path] | Mapping[str, Images]
T = TypeVar("T")

# Arrays are converted and borrowed this many groups at a time, so that a generator's need not
# all be held.
_BATCH = 512


def labelled(identities: Labelled, how: Reading) -> Iterator[tuple[str, list[Item]]]:
    """The native groups of some labelled images."""
    if isinstance(identities, str | os.PathLike):
        raise InputError("identities are {label: images}; for a folder, use enroll_folder")
    for label, images in identities.items() if isinstance(identities, Mapping) else identities:
        yield as_label(label), items(images, how)


def as_label(label: object) -> str:
    if not isinstance(label, str):
        raise InputError(f"the label is {label!r}, but must be a str")
    return label


def native_data(data: Data, how: Reading) -> tuple[tuple[str, list[str]] | None, list[Any]]:
    """Files for the library to sort into groups, or else the groups."""
    if isinstance(data, Mapping):
        return None, list(labelled(data, how))
    paths = (
        [os.fspath(data)]
        if isinstance(data, str | os.PathLike)
        else [os.fspath(path) for path in data]
    )
    are_folders = all(os.path.isdir(path) for path in paths)
    return ("identity per folder" if are_folders else "identities in manifests", paths), []


def batches(groups: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(itertools.islice(groups, _BATCH)):
        yield batch
