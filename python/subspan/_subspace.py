"""Subspaces: fitting, merging and the angles between them."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._images import Basis, Images, Item, floats, items
from ._keywords import Order, Reading, reading
from ._signatures import spelt_out


@dataclass(frozen=True, eq=False, repr=False)
class Subspace(Basis):
    """Orthonormal directions in image space. A gallery takes it as an identity or as a query.

    Attributes:
        basis: (rank, h, w) or (rank, h, w, 3).
        mean: (h, w[, 3]), if it was subtracted before fitting.
        singular_values: (rank,), if it was fitted.
        count: how many images were fitted.
    """

    basis: NDArray[np.float64]
    mean: NDArray[np.float64] | None = None
    singular_values: NDArray[np.float64] | None = None
    count: int = 0

    @classmethod
    def from_basis(
        cls, basis: ArrayLike, *, shape: tuple[int, ...] | None = None, order: Order | None = None
    ) -> "Subspace":
        """Orthonormalises (rank, h, w[, 3]) directions, or a (pixels, rank) matrix.

        A matrix needs the image's `shape`, and its pixel `order`: "c" for NumPy, "f" for MATLAB.
        """
        return cls(_native.orthonormalize(floats(basis), shape, order))

    @property
    def rank(self) -> int:
        """The number of directions."""
        return len(self.basis)

    def merge(self, other: "Subspace", rank: int | None = None) -> "Subspace":
        """The subspace of both sets of images, without the images; by default of every direction.

        It is exact if neither fit dropped a direction.
        """
        bases = [floats(self.basis), floats(other.basis)]
        most = self.rank + other.rank + 1 if rank is None else rank
        return Subspace(*_native.merge(bases, [self._fit(), other._fit()], most))

    def _fit(self) -> tuple[int, list[float] | None, list[float]] | None:
        if self.singular_values is None:
            return None
        mean = None if self.mean is None else self.mean.ravel().tolist()
        return self.count, mean, self.singular_values.tolist()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.basis, dtype, copy=True) if copy else np.asarray(self.basis, dtype)

    def __repr__(self) -> str:
        fitted = (
            f", {'centred' if self.mean is not None else 'uncentred'}, from {self.count} images"
            if self.count
            else ""
        )
        return f"<subspan.Subspace of rank {self.rank}, shape {self.basis.shape[1:]}{fitted}>"


@spelt_out
def fit_subspace(
    images: Images, rank: int = 6, center: bool = True, **how: Unpack[Reading]
) -> Subspace:
    """The leading principal directions of some images: `rank`, or as many as they span.

    Arrays of one shape are fitted as they are, in float64. Images of different sizes are first
    brought to their median size. The first paper centres; uncentred fits identify better.
    """
    found, options = items(images, how), reading(how)
    exact = exact_stack(found)
    return Subspace(*_native.fit((("", found), options) if exact is None else exact, rank, center))


def exact_stack(found: list[Item]) -> NDArray[Any] | None:
    """(count, h, w[, 3]) floats, if the items are opaque arrays of one shape."""
    stacks = [
        item[0][..., :: -1 if item[1] else 1]
        for item in found
        if isinstance(item, tuple) and len(item) == 2
    ]
    shapes = {stack.shape[1:] for stack in stacks}
    if len(stacks) < len(found) or len(shapes) != 1 or stacks[0].shape[-1] not in (1, 3):
        return None
    stack = stacks[0] if len(stacks) == 1 else np.concatenate(stacks)
    return floats(stack[..., 0] if stack.shape[-1] == 1 else stack)


def principal_angles(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """The angles between two subspaces of one shape, in radians and smallest first.

    Each is a `Subspace`, (rank, h, w[, 3]) directions, or a matrix whose longer axis is the pixels.
    They are accurate near 0 and near pi/2 alike.
    """
    return _native.principal_angles(_directions(floats(a)), _directions(floats(b)))


def _directions(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim != 2:
        return array
    return floats((array.T if array.shape[0] >= array.shape[1] else array)[:, None])
