"""The keyword arguments that many calls share, each with its type, default and help.

A keyword that is left out is not passed on, so the library's own default applies.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from ._errors import InputError
from ._signatures import Keyword

Method = Literal["auto", "hallucinate", "naive", "msm", "morphing"]
CrossScale = Literal["hallucinate", "naive", "msm"]
Kernel = Literal["bilinear", "bicubic", "lanczos", "area", "opencv-linear", "opencv-cubic"]
Channels = Literal["rgb", "bgr"]
Layout = Literal["hw", "hwc", "chw", "nhw", "nhwc", "nchw"]
Order = Literal["c", "f", "C", "F"]


class Reading(TypedDict, total=False):
    """How arrays and files are read."""

    channels: Annotated[
        Channels, Keyword("rgb", 'the order of colours in arrays; "bgr" for OpenCV.')
    ]
    layout: Annotated[
        Layout | None,
        Keyword(None, 'the axes of arrays, where their shape leaves doubt; "n" counts frames.'),
    ]
    exclude: Annotated[str | Sequence[str], Keyword((), "globs of files and folders to pass over.")]
    keep_all: Annotated[
        bool, Keyword(False, "keep files that are nearly black, or out of place among the others.")
    ]
    nested: Annotated[bool, Keyword(False, "folders inside an identity's folder are its tracks.")]
    columns: Annotated[
        Mapping[str, str] | None,
        Keyword(None, 'the headers of a table by role, such as {"label": "Part"}.'),
    ]
    origin: Annotated[
        Literal[0, 1] | None,
        Keyword(None, "what a table counts frames and pixels from; None is as its kind does."),
    ]
    shape: Annotated[
        Sequence[int] | None, Keyword(None, "the image shape of a (pixels, rank) .npy basis.")
    ]
    order: Annotated[
        Order | None,
        Keyword(None, 'the pixel order of such a basis: "c" for NumPy, "f" for MATLAB.'),
    ]
    on_error: Annotated[
        Literal["raise", "warn"],
        Keyword("raise", '"raise" changes nothing; "warn" goes on without the bad file.'),
    ]


class Calibrating(Reading, total=False):
    """How queries are compared, and read."""

    method: Annotated[
        Method, Keyword("auto", "how to compare; the others are the papers' methods.")
    ]
    false_accept: Annotated[
        float | None,
        Keyword(None, "the share of strangers that may be named; None is the saved rate, or 0.05."),
    ]
    slack: Annotated[
        float | None,
        Keyword(None, "how far a crop may be off, as a share of its side; None is 0.15."),
    ]
    exhaustive: Annotated[
        bool, Keyword(False, "score every identity in full, and not a shortlist.")
    ]
    kernel: Annotated[
        Kernel, Keyword("bicubic", "for the papers' methods, how the small images were shrunk.")
    ]
    rank: Annotated[
        int | None,
        Keyword(None, "for the papers' methods, the most directions; None is 6, or a whole basis."),
    ]
    center: Annotated[
        bool, Keyword(False, "for the papers' methods, subtract each set's mean before fitting.")
    ]


class Asking(Calibrating, total=False):
    """The same, and what an answer holds."""

    top: Annotated[int, Keyword(5, "how many matches to give.")]
    among: Annotated[
        str | Iterable[str] | None,
        Keyword(
            None, "the labels that may be named; None is all. The others still count as rivals."
        ),
    ]


class Finding(Reading, total=False):
    """How whole pictures are searched, and read."""

    sizes: Annotated[
        tuple[int, int] | int | str | None,
        Keyword(
            None, "the things' long side in pixels, as (least, most) or one number; None is 10 up."
        ),
    ]
    false_finds: Annotated[
        float, Keyword(0.1, "how many wrong finds a picture may have, on average.")
    ]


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
        "columns": list((keywords.get("columns") or {}).items()),
        "origin": keywords.get("origin"),
        "shape": keywords.get("shape"),
        "order": keywords.get("order"),
        "among": None if among is None else _labels(among),
        "tolerant": keywords.get("on_error") == "warn",
    }


class Settings(TypedDict, total=False):
    """How a gallery reads pictures. They are fixed when it is created."""

    detail: Annotated[
        int | None,
        Keyword(None, "the most pixels kept along each axis; None is 64, or all in `compare`."),
    ]
    background: Annotated[
        str,
        Keyword(
            "auto",
            'what shows through transparency: "white", "black", "#rrggbb", or "auto" for any.',
        ),
    ]
    cut_out: Annotated[
        bool,
        Keyword(False, "make a plain backdrop transparent, and cut each picture to its thing."),
    ]
    turn: Annotated[
        str | float | None,
        Keyword(
            None,
            'how far things may be turned: "any", "quarters", or degrees; None is 15 either way.',
        ),
    ]
    trim: Annotated[bool, Keyword(False, "remove a flat border around the content.")]
    either_polarity: Annotated[bool, Keyword(False, "let light on dark match dark on light.")]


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
