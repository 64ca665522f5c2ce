"""HTML pages, as files or in a notebook."""

import html
import os

from . import _native
from ._images import Path


class Report:
    """One self-contained page. In a notebook it shows itself."""

    def __init__(self, page: _native.Page, height: int = 600) -> None:
        self._page, self._height = page, height

    @property
    def html(self) -> str:
        """The whole page."""
        return self._page.html()

    def save(self, path: Path) -> None:
        """Writes the page. It replaces an earlier page, but no other kind of file."""
        self._page.save(os.fspath(path))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook's.
        style = f"width:100%;height:{self._height}px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return "<subspan.Report: .save(path) writes it>"
