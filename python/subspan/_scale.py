"""After Arandjelović, "Hallucinating optimal high-dimensional subspaces"."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError
from ._images import floats
from ._keywords import CrossScale, Kernel


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """How a small subspace matches a large one.

    Attributes:
        correlations: (rank,) canonical correlations, largest first.
        reconstruction: (rank, H, W[, 3]), the small subspace's modes at the large size. They lean
            towards whichever reference is given: an explanation, never recovered evidence.
        reference_modes: (rank, H, W[, 3]), the modes of the large subspace that they match.
    """

    correlations: NDArray[np.float64]
    reconstruction: NDArray[np.float64]
    reference_modes: NDArray[np.float64]

    @property
    def similarity(self) -> float:
        """The largest correlation."""
        return float(self.correlations[0])

    def __repr__(self) -> str:
        shape = self.reconstruction.shape
        return f"<subspan.Alignment: similarity {self.similarity:.6f}, modes {shape}>"


def hallucinate(
    low: ArrayLike,
    high: ArrayLike,
    kernel: Kernel = "bicubic",
    *,
    method: CrossScale = "hallucinate",
    projection: ArrayLike | None = None,
) -> Alignment:
    """Matches a (rank, h, w[, 3]) basis of small images with a (rank, H, W[, 3]) one, in float64.

    Args:
        low, high: bases or `Subspace`s; they are orthonormalised, and their ranks may differ.
        kernel: how the small images were shrunk.
        method: "naive" or "msm" give the paper's baseline or the mutual subspace method instead.
        projection: your own (h * w, H * W) matrix of full row rank, in place of the kernel.
    """
    return Alignment(
        *_native.align(
            floats(low), floats(high), {"method": method, "kernel": kernel}, matrix(projection)
        )
    )


def similarity_matrix(
    lows: Iterable[ArrayLike],
    highs: Iterable[ArrayLike],
    method: CrossScale,
    kernel: Kernel = "bicubic",
    *,
    projection: ArrayLike | None = None,
) -> NDArray[np.float64]:
    """The (q, g) largest correlations of q small subspaces with g large ones, good to about 1e-6.

    Each side is a (count, rank, h, w[, 3]) array, or a list of bases whose ranks may differ.
    """
    return _native.similarity_matrix(
        _stacks(lows), _stacks(highs), {"method": method, "kernel": kernel}, matrix(projection)
    )


def kernel_matrix(large: int, small: int, kernel: Kernel = "bicubic") -> NDArray[np.float64]:
    """The (small, large) matrix for one axis: an image X shrinks to `rows @ X @ cols.T`."""
    return _native.kernel_matrix(kernel, large, small)


def matrix(projection: ArrayLike | None) -> NDArray[np.float64] | None:
    """A user's projection, as the native module takes it."""
    if projection is None:
        return None
    array = floats(projection).astype(np.float64, copy=False)
    if array.ndim != 2:
        raise InputError(
            f"the projection's shape is {array.shape}, but must be (small pixels, large pixels)"
        )
    return array


def _stacks(bases: Iterable[ArrayLike]) -> list[NDArray[Any]]:
    is_stack = isinstance(bases, np.ndarray) and bases.dtype != object
    stacks = [floats(np.asarray(bases))] if is_stack else [floats(basis)[None] for basis in bases]
    for stack in stacks:
        if stack.ndim not in (4, 5):
            raise InputError(
                f"a basis's shape is {stack.shape[1:]}, but must be (rank, h, w) or (rank, h, w, 3)"
            )
    return stacks
