"""After Zhang and Srihari, "Subspace morphing theory for appearance based object identification".

The paper's classifier is `Gallery.identify(..., method="morphing")`. Every `shape` here is the
(height, width) of an image; vectors morphed to it have as many entries as its short side.
"""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError
from ._images import Images, floats, items
from ._keywords import Reading, reading
from ._signatures import spelt_out
from ._subspace import exact_stack

Vector = NDArray[np.float64]


@spelt_out
def essential_vector(image: Images, **how: Unpack[Reading]) -> Vector:
    """An (h, w) image's singular values over sqrt(h * w): (min(h, w),). Colour becomes grey."""
    found, options = items(image, how), reading(how)
    exact = exact_stack(found)
    is_one_grey = exact is not None and exact.ndim == 3 and len(exact) == 1
    return _native.essential_vector(
        exact[0] if exact is not None and is_one_grey else (("", found), options)
    )


def project(vector: ArrayLike, length: int) -> Vector:
    """The vector cut, or padded with zeros, to `length` (Definition 2)."""
    projected, values = np.zeros(length), _values(vector)[:length]
    projected[: len(values)] = values
    return projected


def morph(vector: ArrayLike, shape: tuple[int, int]) -> Vector:
    """The singular values that an essential vector's image would have at `shape` (Definition 3)."""
    return collection_matrix([vector], shape).ravel()


def add(a: ArrayLike, b: ArrayLike, shape: tuple[int, int]) -> Vector:
    """The sum of two essential vectors, morphed to `shape` (Definition 4)."""
    return _native.combine("add", _values(a), _values(b), _pair(shape))


def subtract(a: ArrayLike, b: ArrayLike, shape: tuple[int, int]) -> Vector:
    """The difference of two essential vectors, morphed to `shape`."""
    return _native.combine("subtract", _values(a), _values(b), _pair(shape))


def dot(a: ArrayLike, b: ArrayLike, shape: tuple[int, int]) -> float:
    """The dot product of two essential vectors, morphed to `shape`."""
    return float(_native.combine("dot", _values(a), _values(b), _pair(shape))[0])


def cross(a: ArrayLike, b: ArrayLike, shape: tuple[int, int]) -> Vector:
    """The cross product of two essential vectors, morphed to a `shape` whose short side is 3."""
    return _native.combine("cross", _values(a), _values(b), _pair(shape))


def collection_matrix(vectors: Iterable[ArrayLike], shape: tuple[int, int]) -> Vector:
    """(min(shape), count): essential vectors morphed to `shape`, one a column (Definition 5)."""
    return _native.collection_matrix([_values(vector) for vector in vectors], _pair(shape))


def _values(vector: ArrayLike) -> list[float]:
    array = floats(vector)
    if array.ndim != 1:
        raise InputError(f"an essential vector's shape is {array.shape}, but must be (length,)")
    values: list[float] = array.tolist()
    return values


def _pair(shape: tuple[int, int]) -> tuple[int, int]:
    if np.shape(shape) != (2,):
        raise InputError(f"the shape is {shape!r}, but must be (height, width)")
    return shape[0], shape[1]
