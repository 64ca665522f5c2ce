"""What calibrating a gallery gives."""

from dataclasses import dataclass, field
from typing import Any, Self

from ._report import Report


@dataclass(frozen=True)
class Calibration:
    """What a gallery has saved. It holds no labels and no pixels.

    Attributes:
        method: the method that it applies to.
        false_accept: the gallery's default rate, if one was saved.
        identities, crops: how many the gallery had, and how many it was made from.
        sides: the least and the greatest short side of those crops.
    """

    method: str
    false_accept: float | None
    identities: int
    crops: int
    sides: tuple[int, int]

    @classmethod
    def _of(cls, saved: dict[str, Any]) -> Self:
        least, most = saved["sides"]
        return cls(
            saved["method"],
            saved["false_accept"],
            saved["identities"],
            saved["crops"],
            (least, most),
        )


@dataclass(frozen=True)
class Calibrated:
    """What calibrating found. In a notebook it shows its plot and table.

    Attributes:
        calibration: what a gallery saves of it.
        summary: what was measured, and how far it can be trusted, in sentences.
        trade_off: names against strangers, a row for each false-accept rate.
        report: the page.
    """

    calibration: Calibration
    summary: list[str]
    trade_off: list[dict[str, Any]] = field(repr=False)
    report: Report = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()
