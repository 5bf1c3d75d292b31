"""What an instruction gives when its inputs are constants. The builder folds what llc's does."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Final

from mirkit.analysis.generic_values import signed, unsigned

_Binary = Callable[[int, int, int], int | None]


def _quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


BINARY: Final[dict[str, _Binary]] = {
    "G_ADD": lambda x, y, n: x + y,
    "G_PTR_ADD": lambda x, y, n: x + y,
    "G_SUB": lambda x, y, n: x - y,
    "G_MUL": lambda x, y, n: x * y,
    "G_AND": lambda x, y, n: x & y,
    "G_OR": lambda x, y, n: x | y,
    "G_XOR": lambda x, y, n: x ^ y,
    "G_SHL": lambda x, y, n: x << min(y, n),
    "G_LSHR": lambda x, y, n: unsigned(x, n) >> min(y, n),
    "G_ASHR": lambda x, y, n: x >> min(y, n),
    "G_UDIV": lambda x, y, n: unsigned(x, n) // unsigned(y, n) if y else None,
    "G_UREM": lambda x, y, n: unsigned(x, n) % unsigned(y, n) if y else None,
    "G_SDIV": lambda x, y, n: _quotient(x, y) if y else None,
    "G_SREM": lambda x, y, n: x - _quotient(x, y) * y if y else None,
    "G_SMIN": lambda x, y, n: min(x, y),
    "G_SMAX": lambda x, y, n: max(x, y),
    "G_UMIN": lambda x, y, n: min(unsigned(x, n), unsigned(y, n)),
    "G_UMAX": lambda x, y, n: max(unsigned(x, n), unsigned(y, n)),
}
"""Of two signed inputs and their size. A shift's amount is unsigned."""
SHIFTS: Final = frozenset({"G_SHL", "G_LSHR", "G_ASHR"})
COUNTS: Final[dict[str, Callable[[int, int], int]]] = {
    "G_CTLZ": lambda x, n: n - unsigned(x, n).bit_length(),
    "G_CTTZ": lambda x, n: (x & -x).bit_length() - 1 if x else n,
}
FLOATING: Final = frozenset(
    {"G_FADD", "G_FSUB", "G_FMUL", "G_FDIV", "G_FCOPYSIGN"}
    | {"G_FMINNUM", "G_FMAXNUM", "G_FMINIMUM", "G_FMAXIMUM"}
)
FOLDED: Final = frozenset(
    {*BINARY, *COUNTS, *FLOATING, "G_ICMP", "G_SEXT_INREG", "G_SITOFP", "G_UITOFP"}
)
_ORDERS: Final[dict[str, Callable[[int, int], bool]]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def compare(predicate: str, x: int, y: int, size: int) -> bool:
    read = unsigned if predicate[0] == "u" else signed
    return _ORDERS[predicate[-2:]](read(x, size), read(y, size))


def floating(name: str, x: int, y: int, size: int, y_size: int) -> int | None:
    """On bits. A result that depends on a NaN's payload is left to the machine."""
    from mirkit.legalize import floats  # It brings in `fractions`, which is slow to load.

    if name == "G_FCOPYSIGN":
        return unsigned(x, size - 1) | (y >> (y_size - 1)) << (size - 1)
    a, b = floats.decode(x, size), floats.decode(y, size)
    if a != a or b != b:
        return None
    if name[:6] in ("G_FMIN", "G_FMAX"):
        ordered = sorted([(a, -signed(x, size) <= 0, x), (b, -signed(y, size) <= 0, y)])
        return ordered[name[:6] == "G_FMAX"][2]
    if name == "G_FDIV" and not b:
        return (x ^ y) >> (size - 1) << (size - 1) | floats.infinity(size) if a else None
    if name in ("G_FADD", "G_FSUB") and bool(a) != bool(b):
        return x if a else y ^ (name == "G_FSUB") << (size - 1)
    if isinstance(a, float) != isinstance(b, float):
        # Beside a zero or an infinity, only the sign of a finite number counts.
        a, b = (each if isinstance(each, float) else 1.0 if each > 0 else -1.0 for each in (a, b))
    exact = {"G_FADD": operator.add, "G_FSUB": operator.sub, "G_FMUL": operator.mul}
    return floats.encode(exact.get(name, operator.truediv)(a, b), size)
