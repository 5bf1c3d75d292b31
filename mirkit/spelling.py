"""`str` of a function or an instruction is its MIR text, which only a higher layer can write.

The package's `__init__` names that layer's printer here.
"""

from collections.abc import Callable

printer: Callable[[object], str] = repr
