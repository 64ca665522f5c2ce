"""What a gallery says of a query."""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal, NamedTuple

from . import _native
from ._errors import SubspanError
from ._handle import Handle
from ._report import Report


class Match(NamedTuple):
    """An identity and its score. Higher is better; scores compare only within one answer."""

    label: str
    score: float


@dataclass(slots=True, repr=False)
class Answer:
    """The answer to one query. In a notebook it shows the query beside its best matches.

    Attributes:
        label: the best match if `confidence` is at least 1 - `false_accept`, and else None.
        confidence: one minus the estimated chance that a stranger would do this well, or that
            the next match is the right one.
        matches: best first; empty if the query is blank or too small.
        reason: why there is no label. "ambiguous" means that the first matches fit, and that the
            query cannot tell them apart.
        frames, frames_used: frames read, and those judged (equal ones count once).
        width, height: the frames' median size.
        note: something worth knowing, such as that the frames disagree.
        query: the file or track, where subspan named it.
        error: why the query could not be read, under `on_error="warn"`.
        box: (x, y, width, height), where the best match lies in its best frame's picture.
        angle: how far it is turned from how it was enrolled, in degrees anticlockwise.
        best_frame: that frame's place in the query from 0, or its number in a tracker's boxes.
    """

    label: str | None
    confidence: float
    matches: list[Match]
    reason: Literal["no_close_match", "ambiguous", "too_small", "blank"] | None
    frames: int
    frames_used: int
    width: int
    height: int
    note: str | None
    query: str
    error: str | None
    box: tuple[float, float, float, float] | None = None
    angle: float | None = None
    best_frame: int | None = None
    _evidence: _native.Evidence | None = field(default=None, compare=False)
    _gallery: Handle | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, with the keys of the command's JSON."""
        matches = [match._asdict() for match in self.matches]
        return {**self._public(), "matches": matches, "box": self.box and list(self.box)}

    def _public(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    def __reduce__(self) -> tuple[type["Answer"], tuple[Any, ...]]:
        # The pictures stay with the gallery.
        return Answer, tuple(self._public().values())

    def __repr__(self) -> str:
        if self.error:
            return f"Answer(error={self.error!r})"
        reason = f", reason={self.reason!r}" if self.reason else ""
        matches = ", ".join(f"{label!r}: {score:.3f}" for label, score in self.matches[:3])
        more = ", ..." if len(self.matches) > 3 else ""
        verdict = f"label={self.label!r}{reason}, confidence={self.confidence:.3f}"
        return f"Answer({verdict}, matches={{{matches}{more}}})"

    def _repr_html_(self) -> str | None:
        if self._gallery is None or self._evidence is None:
            return None
        try:
            page = self._gallery.native.report("Answer", [self._evidence])
            return Report(page, 300)._repr_html_()
        except SubspanError:
            # The gallery is closed, or a match is gone; the notebook then shows the text.
            return None


# For the native module. `Match._make` does the same, in three times as long.
match_of = partial(tuple.__new__, Match)


def failed(query: str, error: str, evidence: _native.Evidence) -> Answer:
    """The answer to a query that could not be read."""
    return Answer(None, 0.0, [], None, 0, 0, 0, 0, None, query, error, _evidence=evidence)


def from_gallery(answer: Answer, gallery: Handle) -> Answer:
    """The answer, which can now show its matches' pictures."""
    answer._gallery = gallery
    return answer
