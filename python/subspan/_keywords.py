"""The keyword arguments that many calls share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from ._errors import InputError

Method = Literal["auto", "hallucinate", "naive", "msm", "morphing"]
CrossScale = Literal["hallucinate", "naive", "msm"]
Kernel = Literal["bilinear", "bicubic", "lanczos", "area", "opencv-linear", "opencv-cubic"]
Layout = Literal["hw", "hwc", "chw", "nhw", "nhwc", "nchw"]
Order = Literal["c", "f", "C", "F"]


class Arrays(TypedDict, total=False):
    """How arrays are read.

    channels: "rgb" (the default), or "bgr" for arrays from OpenCV.
    layout: the axes of arrays, where their shape leaves doubt; "n" counts frames.
    """

    channels: Literal["rgb", "bgr"]
    layout: Layout | None


class Reading(Arrays, total=False):
    """How files are read.

    exclude: globs of files and folders to pass over.
    keep_all: keep files that are nearly black, or out of place among the others.
    nested: folders inside an identity's folder are its tracks.
    columns: a table's headers by role, such as {"label": "Part"}.
    origin: whether a table counts frames and pixels from 0 or 1; by default, as its kind does.
    shape, order: the image shape and pixel order ("c" or "f") of a (pixels, rank) .npy basis.
    on_error: "raise" (the default) changes nothing; "warn" goes on without the bad file.
    """

    exclude: str | Sequence[str]
    keep_all: bool
    nested: bool
    columns: Mapping[str, str]
    origin: Literal[0, 1] | None
    shape: Sequence[int] | None
    order: Order | None
    on_error: Literal["raise", "warn"]


class Calibrating(Reading, total=False):
    """How queries are compared, and read.

    method: "auto" (the default), "hallucinate", "naive", "msm" or "morphing".
    false_accept: the share of strangers that may be given a name; 0.05, unless one was saved.
    slack: how far a crop may be off, as a share of its side; 0 takes crops as they are.
    exhaustive: score every identity in full, even in a large gallery.
    kernel, rank, center: for the papers' methods, as on the command line.
    """

    method: Method
    false_accept: float | None
    slack: float | None
    exhaustive: bool
    kernel: Kernel
    rank: int | None
    center: bool


class Asking(Calibrating, total=False):
    """The same, and what an answer holds.

    top: how many matches to give.
    among: the label, or labels, that may be named. The others still count as rivals.
    """

    top: int
    among: str | Iterable[str] | None


class Finding(Reading, total=False):
    """How whole pictures are searched, and read.

    sizes: the things' long side in pixels, as (least, most) or one number; by default from 10 to
        the whole picture.
    false_finds: how many wrong finds a picture may have, on average; 0.1 by default.
    """

    sizes: tuple[int, int] | int | str | None
    false_finds: float


_READING = Reading.__optional_keys__


def reading(keywords: Reading, allowed: frozenset[str] = _READING) -> dict[str, Any]:
    """Checks the keywords, and returns those that the native reader takes."""
    _check_names(keywords, allowed)
    for name, choices in (("channels", ("rgb", "bgr")), ("on_error", ("raise", "warn"))):
        if keywords.get(name, choices[0]) not in choices:
            raise InputError(f"{name} is {keywords.get(name)!r}, but must be one of {choices}")
    exclude, among = keywords.get("exclude", ()), keywords.get("among")
    return {
        "exclude": [exclude] if isinstance(exclude, str) else exclude,
        "keep_all": keywords.get("keep_all", False),
        "nested": keywords.get("nested", False),
        "columns": list(keywords.get("columns", {}).items()),
        "origin": keywords.get("origin"),
        "shape": keywords.get("shape"),
        "order": keywords.get("order"),
        "among": None if among is None else _labels(among),
        "tolerant": keywords.get("on_error") == "warn",
    }


def check_arrays(keywords: Arrays) -> None:
    """Checks keywords that may only be about arrays."""
    if keywords:
        reading(cast(Reading, keywords), Arrays.__optional_keys__)


class Settings(TypedDict, total=False):
    """How a gallery reads pictures. They are fixed when it is created.

    detail: the most pixels kept along each axis.
    background: what shows through transparency: "white", "black" or "#rrggbb"; with "auto",
        anything may.
    cut_out: make a plain backdrop transparent, and cut each enrolled picture to its thing.
    turn: how far things may be turned: "any", "quarters", or degrees either way.
    trim: remove a flat border around the content.
    either_polarity: let light on dark match dark on light.
    """

    detail: int | None
    background: str
    cut_out: bool
    turn: str | float | None
    trim: bool
    either_polarity: bool


class SettingsAndReading(Settings, Reading, total=False):
    """For calls that read pictures with no gallery."""


ASKING = Asking.__optional_keys__
FINDING = Finding.__optional_keys__
CALIBRATING = Calibrating.__optional_keys__
SETTINGS_AND_READING = SettingsAndReading.__optional_keys__


def split(keywords: Reading, allowed: frozenset[str]) -> tuple[dict[str, object], dict[str, Any]]:
    """The keywords that are not about reading, and the native reader's arguments."""
    own = {
        name: value for name, value in keywords.items() if name not in _READING and name != "among"
    }
    return own, reading(keywords, allowed)


def settings(keywords: Settings) -> Settings:
    """The keywords, once they are known to be settings."""
    _check_names(keywords, Settings.__optional_keys__)
    return keywords


def _check_names(keywords: Mapping[str, object], allowed: frozenset[str]) -> None:
    if unknown := keywords.keys() - allowed:
        raise TypeError(f"unexpected keyword {min(unknown)!r}; the choices are {sorted(allowed)}")


def _labels(among: Any) -> list[str]:
    labels = list(among) if isinstance(among, Iterable) and not isinstance(among, str) else [among]
    if not all(isinstance(label, str) for label in labels):
        raise InputError(f"among is {among!r}, but must be a label or some labels")
    return labels
