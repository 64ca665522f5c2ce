"""Looking after a gallery, and sorting what is not in one yet."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Unpack

from . import _native
from ._images import Images, Path, items, name_of
from ._keywords import SETTINGS_AND_READING, SettingsAndReading, split
from ._report import Report
from ._signatures import spelt_out


class Sample(NamedTuple):
    """One enrolled picture: its identity, its ID, and the name of its file if it had one."""

    label: str
    sample: str
    source: str


@dataclass(frozen=True, slots=True)
class Doubt:
    """One thing in a gallery for a person to look at.

    Attributes:
        kind: what may be wrong.
        label: the identity.
        sample, source: the picture's ID and the name of its file; None for twins.
        other: the identity that it looks like, or that has the picture which it is a copy of.
        detail: what was seen, in words.
        other_sample, other_source: for a duplicate, that picture.
        size: for twins, the largest short side in pixels at which they were confused.
    """

    kind: Literal["mislabelled", "duplicate", "twins", "framing"]
    label: str
    sample: str | None
    source: str | None
    other: str | None
    detail: str
    other_sample: str | None = None
    other_source: str | None = None
    size: int | None = None


class Doubts(list[Doubt]):
    """What an audit found. `report` shows the pictures side by side, as a notebook does."""

    def __init__(self, doubts: Iterable[Doubt], report: Report) -> None:
        super().__init__(doubts)
        self.report = report

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


class Groups(list[list[int]]):
    """Likely identities, largest first. Each is a list of its things' places.

    Attributes:
        names: each thing's path, or its place as text.
        labels: each thing's group, as scikit-learn's clusterings give it; -1 if it was not read.
        report: a page that shows the groups, as a notebook does.
    """

    def __init__(self, groups: Iterable[list[int]], names: list[str], report: Report) -> None:
        super().__init__(groups)
        self.names, self.report = names, report
        self.labels = [-1] * len(names)
        for number, places in enumerate(self):
            for place in places:
                self.labels[place] = number

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


@spelt_out
def group(
    things: Path | Iterable[Images], *, each: bool = False, **how: Unpack[SettingsAndReading]
) -> Groups:
    """Sorts unlabelled crops or tracks into likely identities, with no count given.

    Args:
        things: a list of crops and tracks; or a folder, in which each file is a crop, and each
            folder or video is a track. No file is moved or changed.
        each: take each file at any depth in the folder as a crop.
    """
    data: _native._Data
    if isinstance(things, str | os.PathLike):
        data = ("query per file" if each else "query per entry", [os.fspath(things)]), []
    else:
        data = (
            None,
            [
                (name_of(thing) or str(place), items(thing, how))
                for place, thing in enumerate(things)
            ],
        )
    names, groups, page = _native.group(data, split(how, SETTINGS_AND_READING))
    return Groups(groups, names, Report(page))
