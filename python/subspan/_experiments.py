"""Comparing two sets, and measuring the methods on your own data."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._errors import InputError
from ._gallery import Gallery
from ._groups import Data, native_data
from ._images import Images, Path, items
from ._keywords import (
    SETTINGS_AND_READING,
    Kernel,
    Method,
    Reading,
    SettingsAndReading,
    reading,
    split,
)
from ._report import Report
from ._scale import matrix
from ._signatures import spelt_out


@dataclass(frozen=True)
class Comparison:
    """How alike two sets are. In a notebook it shows their matched modes.

    Attributes:
        method, similarity: the method asked for, or "hallucinate", and its result.
        correlations: every canonical correlation, for the cross-scale methods.
        confidence: for "auto", one minus the chance that a stranger would do as well.
        note: something worth knowing, such as that ranks were capped.
        similarities: the similarity by every method that was run.
        report: the page.
    """

    method: str
    similarity: float
    similarities: dict[str, float]
    report: Report = field(repr=False, compare=False)
    correlations: list[float] = field(default_factory=list, repr=False)
    confidence: float | None = None
    note: str | None = None

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


@spelt_out
def compare(
    a: Images,
    b: Images,
    *,
    method: Method | None = None,
    kernel: Kernel | None = None,
    rank: int | None = None,
    center: bool = False,
    projection: "ArrayLike | None" = None,
    **how: Unpack[SettingsAndReading],
) -> Comparison:
    """Compares two sets of images or two `Subspace`s, in either order, with no gallery.

    The set with fewer pixels is the query. Without `method`, every method that applies is run.
    It takes the settings of `Gallery`, but keeps pictures at their full size.
    """
    options = {"method": method, "kernel": kernel, "rank": rank, "center": center}
    groups = [("the first set", items(a, how)), ("the second set", items(b, how))]
    settings, reader = split(how, SETTINGS_AND_READING)
    arguments = options, reader, settings
    found, page = _native.compare(groups, arguments, matrix(projection))
    similarities = {each["method"]: each["similarity"] for each in found}
    return Comparison(**found[0], similarities=similarities, report=Report(page))


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What an experiment did and found. In a notebook it shows its plots and tables.

    Attributes:
        protocol: what was done, in sentences.
        tables: rows by table name, the main one first; `pandas.DataFrame` takes each as it is.
        figures: the data of each curve and heat map.
        report: the page.
    """

    experiment: str
    protocol: list[str]
    tables: dict[str, list[dict[str, Any]]]
    figures: list[dict[str, Any]]
    report: Report = field(compare=False)
    _csv: dict[str, str]

    def to_csv(self, table: str | None = None) -> str:
        """One table, by default the main one, as CSV in which no text is a formula."""
        if table is not None and table not in self._csv:
            raise InputError(f"the table is {table!r}, but must be one of {list(self.tables)}")
        return self._csv[table or next(iter(self.tables))]

    def __repr__(self) -> str:
        tables = ", ".join(f"{name} ({len(rows)} rows)" for name, rows in self.tables.items())
        return f"<subspan.Evaluation of {self.experiment}: {tables}>"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


@spelt_out
def evaluate(
    data: Data | Gallery,
    *,
    queries: Data | None = None,
    experiment: Literal["accuracy", "separation", "morphing"] = "accuracy",
    methods: Iterable[Method] = (),
    sizes: Iterable[int | str] = (),
    noise: Iterable[float] = (),
    kernels: Iterable[Kernel] = (),
    frames: int | None = None,
    camera: Literal["clean", "rough", "loose"] = "clean",
    slack: float | None = None,
    seed: int = 0,
    rank: int | None = None,
    center: bool | None = None,
    false_accept: float | None = None,
    detail: int | None = None,
    background: str | None = None,
    cut_out: bool | None = None,
    turn: str | float | None = None,
    trim: bool | None = None,
    either_polarity: bool | None = None,
    **how: Unpack[Reading],
) -> Evaluation:
    """Measures the methods on your pictures, as `subspan evaluate` does, with its defaults.

    Args:
        data: a folder with a sub-folder for each identity, manifests, `{label: images}`, or a
            gallery or its file.
        queries: pictures to be asked about; without them each identity's pictures are split.
        sizes: short sides in pixels, percentages such as "25%", or "native".
        noise: standard deviations in grey levels of 255.
        frames: pictures in one query.
        camera: "rough" adds a real camera's faults to the queries, and "loose" a detector's too.
        detail, background, cut_out, turn, trim, either_polarity: as for `Gallery`. If `data` is a
            gallery, None keeps its own.
    """
    plan = {
        "experiment": experiment,
        "methods": _names(methods),
        "sizes": _names(sizes),
        "noise": list(noise),
        "kernels": _names(kernels),
        "frames": frames,
        "camera": camera,
        "slack": slack,
        "seed": seed,
        "rank": rank,
        "center": center,
        "false_accept": false_accept,
    }
    settings = {
        "detail": detail,
        "background": background,
        "cut_out": cut_out,
        "turn": turn,
        "trim": trim,
        "either_polarity": either_polarity,
    }
    arguments = plan, reading(how), settings
    asked = None if queries is None else native_data(queries, how)
    if isinstance(data, str | os.PathLike) and _is_gallery(data):
        data = Gallery.open(data)
    if isinstance(data, Gallery):
        found, csv, page = _native.evaluate((None, []), data._native, asked, arguments)
    else:
        found, csv, page = _native.evaluate(native_data(data, how), None, asked, arguments)
    tables = {name: rows for name, rows in found.items() if name in csv}
    return Evaluation(
        found["experiment"], found["protocol"], tables, found["figures"], Report(page), csv
    )


def _is_gallery(path: Path) -> bool:
    """Whether a path is a gallery's file, and not a folder or a manifest."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(6) == b"SQLite"


def _names(choices: Iterable[object]) -> list[str]:
    return [choices] if isinstance(choices, str) else [str(choice) for choice in choices]
