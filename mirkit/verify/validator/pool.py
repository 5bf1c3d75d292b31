"""A function's constant pool. A spiller adds zeros or ones to it, to fold a load of them."""

from __future__ import annotations

import re

from mirkit.ir import MachineFunction, SymbolOperand

_UNIFORM = re.compile(
    r"(?:<(?P<count>\d+) x )?(?:i(?P<bits>\d+)|(?P<float>half|float|double|fp128))>? "
    r"(?:zeroinitializer|0\.0+e\+00|0x[HL]0+|(?P<ones>splat \(i\d+ -1\)))"
)
_FLOAT_SIZES = {"half": 16, "float": 32, "double": 64, "fp128": 128}


def entry(function: MachineFunction, symbol: SymbolOperand) -> tuple[str, int]:
    """The constant that it names, in the IR's spelling, and its alignment."""
    named = (each for n, each in enumerate(function.constants) if f"%const.{n}" == symbol.symbol)
    return next(((each.value, each.alignment) for each in named), ("", 1))


def uniform_value(function: MachineFunction, symbol: SymbolOperand) -> tuple[int, int] | None:
    """The number there and its size, if the symbol names a constant whose bits are all equal."""
    found = None if symbol.offset else _UNIFORM.fullmatch(entry(function, symbol)[0])
    if found is None:
        return None
    element = int(found["bits"] or _FLOAT_SIZES[found["float"]])
    return -1 if found["ones"] else 0, element * int(found["count"] or 1)
