"""What `ir/` offers of MIR's text, though only a higher layer can write or read it.

The package's `__init__` names that layer's functions here.
"""

from collections.abc import Callable
from typing import Any

printer: Callable[[object], str] = repr
"""Gives `str` of a function or an instruction."""
symbols: Callable[[Any], Any]
"""Gives the `Symbols` of a module."""
