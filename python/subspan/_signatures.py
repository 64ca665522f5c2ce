"""Shows shared keywords in `help()`, one by one.

A call takes them as `**how: Unpack[SomeKeywords]`, which type checkers and editors spell out by
themselves. `spelt_out` does the same at run time, from the same definition.
"""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

Call = TypeVar("Call", bound=Callable[..., Any])

# With the indent that `help()` gives a method, lines stay within 100 columns.
_WIDTH = 92


@dataclass(frozen=True, eq=False)
class Keyword:
    """What leaving a keyword out is the same as, and what the keyword does."""

    default: object
    help: str


def spelt_out(call: Call) -> Call:
    """Puts the keywords of `**how` in a call's signature and docstring. The call is not wrapped."""
    signature = inspect.signature(call)
    *parameters, how = signature.parameters.values()
    (shared,) = get_args(how.annotation)
    lines = [inspect.cleandoc(call.__doc__ or ""), "", "Keyword Args:"]
    for name, annotation in shared.__annotations__.items():
        kind, keyword = get_args(annotation)
        parameters.append(
            inspect.Parameter(name, how.KEYWORD_ONLY, default=keyword.default, annotation=kind)
        )
        lines += textwrap.wrap(
            f"{name}: {keyword.help}", _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    call.__doc__ = "\n".join(lines)
    return call
