"""What a gallery finds in a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

from ._answers import Match


@dataclass(frozen=True, slots=True)
class Found:
    """A known thing in a picture.

    Attributes:
        label: what it is; None if it is ambiguous.
        confidence: 1 / (1 + n), where a picture like this would have n wrong finds as good.
        box: (x, y, width, height) in pixels from 0, before it is tilted about its centre.
        angle: how far it is turned from how it was enrolled, in degrees anticlockwise.
        reason, matches: for an ambiguous find, the identities that it may be.
    """

    label: str | None
    confidence: float
    box: tuple[float, float, float, float]
    angle: float
    reason: Literal["ambiguous"] | None = None
    matches: tuple[Match, ...] = ()

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        matches = tuple(Match(**match) for match in fields.get("matches", ()))
        return cls(**{**fields, "box": tuple(fields["box"]), "matches": matches})


class Finds(list[Found]):
    """The finds in one picture, surest first.

    Attributes:
        query: its file; empty for an array.
        frame: its place in a video or animation, from 1.
        error: why it could not be read, under `on_error="warn"`.
    """

    def __init__(
        self,
        finds: Iterable[Found] = (),
        query: str = "",
        frame: int | None = None,
        error: str | None = None,
    ) -> None:
        super().__init__(finds)
        self.query, self.frame, self.error = query, frame, error
