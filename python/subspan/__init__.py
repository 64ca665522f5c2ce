"""Says which known thing a few tiny images show, with no training, weights or GPU.

>>> gallery = subspan.Gallery()
>>> gallery.enroll("bolt", ["bolt/1.png", "bolt/2.png"])
>>> gallery.identify(crops, channels="bgr").label  # crops from OpenCV
'bolt'
"""

import os
from typing import TYPE_CHECKING

from . import _native, morphing
from ._answers import Answer, Match
from ._calibration import Calibrated, Calibration
from ._care import Doubt, Doubts, Groups, Sample, group
from ._enrolling import Enrolled
from ._errors import (
    FileError,
    GalleryError,
    GalleryExistsError,
    InputError,
    MissingFileError,
    SubspanError,
    SubspanWarning,
    UnknownLabelError,
)
from ._experiments import Comparison, Evaluation, compare, evaluate
from ._finds import Finds, Found
from ._gallery import Entry, Gallery
from ._report import Report
from ._scale import Alignment, hallucinate, kernel_matrix, similarity_matrix
from ._subspace import Subspace, fit_subspace, principal_angles
from ._watch import Event, Watch
from .morphing import essential_vector, morph

if TYPE_CHECKING:
    from .estimator import SubspaceClassifier as SubspaceClassifier

__version__: str = _native.VERSION

# `SubspaceClassifier` is left out, so that `import *` does not need scikit-learn.
__all__ = [
    "Alignment",
    "Answer",
    "Calibrated",
    "Calibration",
    "Comparison",
    "Doubt",
    "Doubts",
    "Enrolled",
    "Entry",
    "Evaluation",
    "Event",
    "FileError",
    "Finds",
    "Found",
    "Gallery",
    "GalleryError",
    "GalleryExistsError",
    "Groups",
    "InputError",
    "Match",
    "MissingFileError",
    "Report",
    "Sample",
    "Subspace",
    "SubspanError",
    "SubspanWarning",
    "UnknownLabelError",
    "Watch",
    "compare",
    "essential_vector",
    "evaluate",
    "fit_subspace",
    "group",
    "hallucinate",
    "kernel_matrix",
    "morph",
    "morphing",
    "principal_angles",
    "set_threads",
    "similarity_matrix",
]


def set_threads(count: int | None) -> None:
    """Sets how many threads later calls use; `None` means all cores. Answers do not change."""
    if count is not None and not 1 <= count <= 1024:
        raise InputError(f"the number of threads is {count}, but must be from 1 to 1024")
    _native.set_threads(count or 0)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.after_fork_in_parent,
        after_in_child=_native.after_fork_in_child,
    )

if not TYPE_CHECKING:

    def __getattr__(name: str) -> type:
        if name != "SubspaceClassifier":
            raise AttributeError(f"module 'subspan' has no attribute {name!r}")
        from .estimator import SubspaceClassifier

        return SubspaceClassifier
