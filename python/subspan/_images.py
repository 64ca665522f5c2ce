"""Turns what users pass as images into what the native module borrows: paths and 4-D arrays."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._keywords import Reading

if TYPE_CHECKING:
    from PIL.Image import Image

Path: TypeAlias = str | os.PathLike[str]
Images: TypeAlias = "Path | Image | ArrayLike | Iterable[Images]"
"""A path, a PIL image, an array of one frame or many, or a list of those."""

# A path, (frames, whether blue comes first), or (a basis,).
Item: TypeAlias = str | tuple[NDArray[Any], bool] | tuple[NDArray[Any]]

_BORROWED = {np.dtype(kind) for kind in (np.uint8, np.uint16, np.float32, np.float64)}
_CHANNEL_COUNTS = (1, 3, 4)
_LAYOUTS = ("hw", "hwc", "chw", "nhw", "nhwc", "nchw")
_DEEPEST_LIST = 3


class Basis:
    """The base of `Subspace`, which is passed on whole instead of as frames."""

    basis: NDArray[np.float64]


def items(images: Images, keywords: Reading, depth: int = 0) -> list[Item]:
    """One identity's or one query's content."""
    if isinstance(images, np.ndarray) and images.dtype.kind not in "OU":
        return [(frames(images, keywords.get("layout")), keywords.get("channels") == "bgr")]
    if isinstance(images, str | os.PathLike):
        return [os.fsdecode(images)]
    if isinstance(images, Basis):
        return [(floats(images.basis),)]
    if (pillow := sys.modules.get("PIL.Image")) and isinstance(images, pillow.Image):
        return [(frame, False) for frame in _pillow_frames(images)]
    if hasattr(images, "__array__") and not isinstance(images, np.ndarray):
        return items(np.asarray(images), keywords, depth)
    if (
        isinstance(images, Iterable)
        and not isinstance(images, bytes | Mapping)
        and depth < _DEEPEST_LIST
    ):
        return [item for image in images for item in items(image, keywords, depth + 1)]
    hint = " (cv2.imread returns None for a file that it cannot read)" if images is None else ""
    raise InputError(
        f"an image is a path, a PIL image or an array, not {type(images).__name__}{hint}; "
        "a list is a set of images"
    )


def name_of(images: Images) -> str:
    """A path as text, and nothing for anything else."""
    if isinstance(images, str | os.PathLike):
        return os.fsencode(images).decode(errors="replace")
    return ""


def frames(array: NDArray[Any], layout: str | None) -> NDArray[Any]:
    """A contiguous (count, height, width, channels) array, copied only if need be."""
    if layout is None:
        layout = _guess_layout(array.shape)
    elif layout not in _LAYOUTS:
        raise InputError(f"layout is {layout!r}, but must be one of {_LAYOUTS}")
    if len(layout) != array.ndim:
        raise InputError(f"layout {layout!r} does not fit an array of shape {array.shape}")
    if array.dtype not in _BORROWED:
        array = _numbers(array)
    if type(array) is not np.ndarray:
        array = np.asarray(array)
    if layout[0] != "n":
        array = array[None]
    if "c" not in layout:
        array = array[..., None]
    elif layout[-1] != "c":
        array = array.transpose(0, 2, 3, 1)
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def floats(values: ArrayLike) -> NDArray[Any]:
    """A contiguous array of float32 if it is that already, and else of float64."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"the values do not make one array: {error}") from None
    _check_real(array)
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def _guess_layout(shape: tuple[int, ...]) -> str:
    match shape:
        case (_, _):
            return "hw"
        case (_, _, last) if last in _CHANNEL_COUNTS:
            return "hwc"
        case (3, _, _):
            raise InputError(
                f"an array of shape {shape} could be one colour image or three grey frames; "
                "pass layout='chw' or layout='nhw'"
            )
        case (_, _, _):
            return "nhw"
        case (_, _, _, last) if last in _CHANNEL_COUNTS:
            return "nhwc"
        case (_, second, _, _) if second in _CHANNEL_COUNTS:
            return "nchw"
    raise InputError(
        f"an array of shape {shape} is not (h, w), (h, w, channels), "
        "(frames, h, w) or (frames, h, w, channels)"
    )


def _check_real(array: NDArray[Any]) -> None:
    if array.dtype.kind not in "buif":
        raise InputError(f"the array's type is {array.dtype}, but must be real numbers")


def _numbers(array: NDArray[Any]) -> NDArray[Any]:
    _check_real(array)
    if array.dtype.kind == "b":
        return np.where(array, np.uint8(255), np.uint8(0))
    native = array.dtype.newbyteorder("=")
    return array.astype(native if native in _BORROWED else np.float64)


def _is_transparent(image: "Image") -> bool:
    # Pillow has `has_transparency_data` only from 10.1 on.
    mode = image.palette.mode if image.mode == "P" and image.palette else image.mode
    return mode in ("LA", "La", "PA", "RGBA", "RGBa") or "transparency" in image.info


def _pillow_frames(image: "Image") -> Iterator[NDArray[Any]]:
    """Upright frames, as the same file would give by its path."""
    from PIL import ImageOps, ImageSequence

    # A phone's JPEG may carry a depth map as a second frame; and a caller who has moved to a
    # later frame means that one.
    is_whole = getattr(image, "n_frames", 1) > 1 and image.format != "MPO" and image.tell() == 0
    try:
        for frame in ImageSequence.Iterator(image) if is_whole else [image]:
            upright = ImageOps.exif_transpose(frame)
            if _is_transparent(upright):
                upright = upright.convert("RGBA")
            elif upright.mode not in ("L", "RGB", "F") and not upright.mode.startswith("I"):
                upright = upright.convert("RGB")
            pixels = np.asarray(upright)
            yield frames(pixels, "hwc"[: pixels.ndim])
        if is_whole:
            image.seek(0)
    except OSError as error:
        raise InputError(f"{getattr(image, 'filename', '') or 'a PIL image'}: {error}") from error
