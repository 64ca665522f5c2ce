"""The one reference to a native gallery, so that closing it really closes its file."""

from typing import TYPE_CHECKING
from weakref import WeakSet

from . import _native
from ._errors import GalleryError

if TYPE_CHECKING:
    from ._watch import Watch

CLOSED = "the gallery is closed"


class Handle:
    """Shared by a gallery, its answers and its watches."""

    def __init__(self, native: _native.Gallery) -> None:
        self._native: _native.Gallery | None = native
        # A native watch has a reference of its own, so it must go too.
        self.watches: WeakSet[Watch] = WeakSet()

    @property
    def native(self) -> _native.Gallery:
        if (native := self._native) is None:
            raise GalleryError(CLOSED)
        return native

    @property
    def is_closed(self) -> bool:
        return self._native is None

    def check_open(self) -> None:
        """For calls that may have nothing to pass on, and so never ask for `native`."""
        _ = self.native

    def close(self) -> None:
        self._native = None
        for watch in list(self.watches):
            watch._close()


class HasHandle:
    """The base of the classes that each give `Gallery` one kind of call."""

    _handle: Handle

    @property
    def _native(self) -> _native.Gallery:
        return self._handle.native
