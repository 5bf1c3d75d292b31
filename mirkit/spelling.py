"""What `ir/` offers of MIR's text, though only a higher layer can write or read it.

The package's `__init__` names that layer's functions here.
"""

from collections.abc import Callable, Mapping
from typing import Any

printer: Callable[[object], str] = repr
"""Gives `str` of a function or an instruction."""
symbols: Callable[[Any], Any]
"""Gives the `Symbols` of a module."""
view: Callable[[Any, str], dict[str, Any]]
"""Gives the fields of a function, a frame or a stack object by the keys of a part of the header."""


def assign(view: dict[str, Any], values: Mapping[str, Any]) -> None:
    """The values may be a view of the same fields."""
    values = dict(values)
    view.clear()
    view.update(values)
