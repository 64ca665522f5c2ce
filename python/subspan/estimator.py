"""A gallery as a scikit-learn classifier. It needs `pip install "subspan[sklearn]"`."""

import math
import numbers
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'SubspaceClassifier needs scikit-learn 1.6 or later: pip install "subspan[sklearn]"'
    ) from error

from ._answers import Answer
from ._errors import InputError
from ._gallery import Gallery
from ._images import Images
from ._keywords import Asking, Channels, Kernel, Layout, Method

# Shorter rows cannot be flattened images, as those are at least 5 by 5.
_SMALLEST_IMAGE = 25


class SubspaceClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Enrols the training images, and predicts each query's best match. It never says "unknown".

    X is an (n, h, w[, channels]) array, or a list of images or tracks of any sizes, in any form
    that `Gallery` takes. It may also be (n, pixels), as pipelines pass it: such rows are
    unflattened to `image_shape`, or to a square if there is none.

    Args:
        method, slack, kernel, rank, center: as for `Gallery.identify`.
        detail, cut_out, turn, trim, either_polarity: as for `Gallery`.
        image_shape: (h, w) or (h, w, 3), for flattened images.
        channels, layout: how the arrays of one sample are read.

    Attributes:
        classes_: the labels, sorted, with the type that `y` had.
        gallery_: the enrolled gallery. Its labels are positions in `classes_`.
    """

    def __init__(
        self,
        method: Method = "auto",
        *,
        slack: float | None = None,
        kernel: Kernel = "bicubic",
        rank: int | None = None,
        center: bool = False,
        detail: int | None = None,
        cut_out: bool = False,
        turn: str | float | None = None,
        trim: bool = False,
        either_polarity: bool = False,
        image_shape: tuple[int, ...] | None = None,
        channels: Channels = "rgb",
        layout: Layout | None = None,
    ) -> None:
        self.method = method
        self.slack = slack
        self.kernel = kernel
        self.rank = rank
        self.center = center
        self.detail = detail
        self.cut_out = cut_out
        self.turn = turn
        self.trim = trim
        self.either_polarity = either_polarity
        self.image_shape = image_shape
        self.channels = channels
        self.layout = layout

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Enrols each image of X under its label in y."""
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        samples = self._samples(X, reset=True)
        check_consistent_length(samples, labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        by_class: dict[str, list[Images]] = {}
        for position, sample in zip(positions, samples, strict=True):
            by_class.setdefault(str(position), []).append(sample)
        self.gallery_ = Gallery(
            detail=self.detail,
            cut_out=self.cut_out,
            turn=self.turn,
            trim=self.trim,
            either_polarity=self.either_polarity,
        )
        self.gallery_.enroll_many(
            by_class, channels=self.channels, layout=self.layout, keep_all=True
        )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """(n,) best matches. A blank query, which matches nothing, gets the first class."""
        best = [
            int(answer.matches[0].label) if answer.matches else 0
            for answer in self._ask(X, every_class=False)
        ]
        predicted: NDArray[Any] = self.classes_[best]
        return predicted

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """(n, classes) scores; for two classes, (n,) leads of the second over the first."""
        answers = self._ask(X, every_class=True)
        scores = np.zeros((len(answers), len(self.classes_)))
        for row, answer in zip(scores, answers, strict=True):
            row[[int(match.label) for match in answer.matches]] = [
                match.score for match in answer.matches
            ]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def confidence(self, X: Any) -> NDArray[np.float64]:
        """(n,) confidences: one minus the chance that a stranger does as well."""
        return np.array([answer.confidence for answer in self._ask(X, every_class=False)])

    def _ask(self, X: Any, every_class: bool) -> list[Answer]:
        check_is_fitted(self)
        how: Asking = {
            "method": self.method,
            "slack": self.slack,
            "kernel": self.kernel,
            "rank": self.rank,
            "center": self.center,
            "channels": self.channels,
            "layout": self.layout,
            "top": len(self.classes_) if every_class else 1,
            "exhaustive": every_class,
        }
        return self.gallery_.identify_many(self._samples(X, reset=False), **how)

    def _samples(self, X: Any, reset: bool) -> list[Images]:
        if not _is_table(X):
            return list(X)
        return self._pictures(validate_data(self, X, reset=reset))

    def _pictures(self, rows: NDArray[Any]) -> list[Images]:
        count, side = rows.shape[1], math.isqrt(rows.shape[1])
        if self.image_shape is None and count < _SMALLEST_IMAGE:
            raise InputError(
                f"rows of {count} feature(s) are too short to be images, which are at least 5×5; "
                "this classifier takes pictures, not features"
            )
        shape = self.image_shape or (side, side)
        if math.prod(shape) != count:
            raise InputError(
                f"rows of {count} values are not images of shape {shape}; set image_shape"
            )
        return list(rows.reshape(-1, *shape))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _is_table(X: Any) -> bool:
    """Whether X has a row of numbers for each sample, or is for scikit-learn to refuse."""
    if not isinstance(X, list | tuple) and getattr(X, "ndim", 2) != 1:
        return bool(getattr(X, "ndim", 2) <= 2)
    first = next(iter(X), 0)
    if isinstance(first, list | tuple | np.ndarray):
        first = next(iter(first), 0)
    return isinstance(first, numbers.Number)
