"""Floating point: F, D, Q and Zfh, and Zfa but for its table of constants.

Every NaN that arithmetic gives is the default one. A narrow value leaves the rest of its register
undefined, where hardware fills that with ones.
"""

from __future__ import annotations

from collections.abc import Callable

from mirkit.meaning import Step, Table, Term, concat, floating, select

from .operands import rounding, word

TABLE = Table()

_SIZES = {"H": 16, "S": 32, "W": 32, "D": 64, "L": 64, "Q": 128}
_FORMAT = "[HSDQ]"
_ARITHMETIC: dict[str, Callable[..., Term]] = {
    "ADD": floating.add,
    "SUB": floating.subtract,
    "MUL": floating.multiply,
    "DIV": floating.divide,
    "SQRT": floating.square_root,
    "ROUND": floating.round_to_integral,
}


@TABLE.meaning(f"F({'|'.join(_ARITHMETIC)})(?:NX)?_{_FORMAT}")
def _arithmetic(step: Step, name: str) -> None:
    last = len(step.inputs)
    step.write(0, _ARITHMETIC[name](*map(step.read, range(1, last)), rounding(step, last)))


@TABLE.meaning(f"F(N?)M(ADD|SUB)_{_FORMAT}")
def _fused(step: Step, is_negated: str, name: str) -> None:
    a, b, c = map(step.read, (1, 2, 3))
    a = floating.negate(a) if is_negated else a
    c = floating.negate(c) if bool(is_negated) != (name == "SUB") else c
    step.write(0, floating.fma(a, b, c, rounding(step, 4)))


@TABLE.meaning(f"FSGNJ([NX]?)_{_FORMAT}")
def _inject_sign(step: Step, kind: str) -> None:
    a, sign = step.read(1), step.read(2).sign
    step.write(0, floating.with_sign(a, {"": sign, "N": ~sign, "X": a.sign ^ sign}[kind]))


@TABLE.meaning(f"F(MIN|MAX)(M?)_{_FORMAT}")
def _extreme(step: Step, name: str, keeps_nan: str) -> None:
    a, b = step.read(1), step.read(2)
    choice = floating.minimum(a, b) if name == "MIN" else floating.maximum(a, b)
    if keeps_nan:
        step.write(0, select(floating.unordered(a, b), floating.default_nan(a.width), choice))
    else:
        step.write(0, floating.unless_nan(a, b, choice))


@TABLE.meaning(f"(?:PseudoQuiet)?F(EQ|LT|LE)Q?_{_FORMAT}")
def _compare(step: Step, name: str) -> None:
    holds = floating.compare(f"o{name.lower()}", step.read(1), step.read(2))
    step.write(0, holds.zext(step.width(0)))


@TABLE.meaning(f"FCLASS_{_FORMAT}|G_FCLASS")
def _classify(step: Step) -> None:
    signalling, quiet, *numbers = floating.classes(step.read(1))
    step.write(0, concat(*numbers, signalling, quiet).zext(step.width(0)))


@TABLE.meaning(f"FCVT_({_FORMAT})_{_FORMAT}")
def _convert(step: Step, result: str) -> None:
    step.write(0, floating.convert(step.read(1), _SIZES[result], rounding(step, 2)))


@TABLE.meaning(f"FCVT_({_FORMAT})_([WL])(U?)")
def _from_integer(step: Step, result: str, source: str, is_unsigned: str) -> None:
    a, mode = step.read(1, _SIZES[source]), rounding(step, 2)
    step.write(0, floating.from_integer(a, _SIZES[result], not is_unsigned, mode))


@TABLE.meaning(f"(?:G_)?FCVT_([WL])(U?)_(?:{_FORMAT}|RV64)")
def _to_integer(step: Step, result: str, is_unsigned: str) -> None:
    a, size = step.read(1), _SIZES[result]
    number = floating.to_integer(a, size, not is_unsigned, rounding(step, 2))
    greatest = (1 << size - (not is_unsigned)) - 1
    step.write(0, select(floating.is_nan(a), greatest, number).sext(step.width(0)))


@TABLE.meaning("PseudoFROUND_([HSD])")
def _round_through_integer(step: Step, format: str) -> None:
    """Operand 2 is a bound from which on every number is integral already."""
    a, mode = step.read(1), rounding(step, 3)
    number = floating.to_integer(a, 64 if format == "D" else 32, True, mode)
    rounded = floating.with_sign(floating.from_integer(number, a.width, True, mode), a.sign)
    step.write(0, select(floating.less(floating.absolute(a), step.read(2)), rounded, a))


@TABLE.meaning("FMV_(?:[HWD]_X|X_([HWD])(?:_FPR64)?)")
def _move(step: Step, size: str) -> None:
    step.write(0, step.read(1, _SIZES.get(size, 0)).sext(step.width(0)))


@TABLE.meaning("FMVH_X_[DQ]")
def _high_half(step: Step) -> None:
    step.write(0, step.read(1)[step.width(0) :])


@TABLE.meaning("BuildPairF64Pseudo|FMVP_[DQ]_X")
def _join(step: Step) -> None:
    step.write(0, concat(word(step, 1), word(step, 2)))


@TABLE.meaning("SplitF64Pseudo")
def _split(step: Step) -> None:
    for index, half in enumerate(step.read(2).split(32)):
        step.write(index, half)
