"""Exceptions and warnings. Each is also the built-in kind that a caller would expect."""

import inspect
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

# Messages that were held back, each with the function that tells it.
Messages: TypeAlias = list[tuple[Callable[[str], None], str]]

_held: ContextVar[Messages | None] = ContextVar("held", default=None)


class SubspanError(Exception):
    """The base of everything that subspan raises."""


class InputError(SubspanError, ValueError):
    """An image, table, basis or argument cannot be used. The message says why."""


class UnknownLabelError(SubspanError, KeyError):
    """The gallery has no identity with this label."""

    __str__ = Exception.__str__


class FileError(SubspanError, OSError):
    """A file could not be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file, folder or gallery does not exist."""


class GalleryError(FileError):
    """A gallery is closed, or its file is damaged, locked, read-only, too new or no gallery.

    The file is unchanged.
    """


class GalleryExistsError(GalleryError, FileExistsError):
    """`Gallery.create` was given a path that holds a gallery."""


class SubspanWarning(UserWarning):
    """A picture was left out, or a setting could not be followed as given."""


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    if (held := _held.get()) is not None:
        held.append((warn, message))
        return
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SubspanWarning, stacklevel=level)


def remark(message: str) -> None:
    """Says how a table was read. Nothing is wrong, so it is logged, and no warning."""
    if (held := _held.get()) is not None:
        held.append((remark, message))
    else:
        logging.getLogger("subspan").warning("%s", message)


@contextmanager
def holding_messages() -> Iterator[Messages]:
    """Gathers this thread's warnings and remarks, for another process to tell."""
    held: Messages = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
