"""The functions of the compiler's runtime and of C's library that back ends call by themselves.

A call of one that the module does not define is lifted as its effect. Types are spelt with the
runtime's own names for modes: `si` is an `i32`, `df` a `double`; `p` is a pointer, `z` a size.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from mirkit.ir.data_layout import VOID
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning import floating, integers
from mirkit.meaning.floating import propagating
from mirkit.meaning.generic.reals import ARITHMETIC, TRANSCENDENTAL, extreme
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.symbols import Symbol
from mirkit.meaning.table import NoMeaning
from mirkit.meaning.terms import FALSE, TRUE, Op, Term, constant, opaque, select, undefined

if TYPE_CHECKING:
    from mirkit.meaning.step import Step

_INTEGERS = {"si": 32, "di": 64, "ti": 128}
_FLOATS = {"hf": "half", "sf": "float", "df": "double", "tf": "fp128"}
_I, _F = "(si|di|ti)", "(hf|sf|df|tf)"
_MATHS = {
    "fmod": "FREM",
    "fma": "FMA",
    "sqrt": "FSQRT",
    "floor": "FFLOOR",
    "ceil": "FCEIL",
    "rint": "FRINT",
    "nearbyint": "FRINT",
    "roundeven": "FRINT",
    "trunc": "INTRINSIC_TRUNC",
    "round": "INTRINSIC_ROUND",
}
_ARITIES = {"fmod": 2, "fma": 3, "pow": 2, "atan2": 2}


class _Call:
    """`take` gives the arguments once the types are known. The result's type comes first."""

    def __init__(self, step: Step, pushed: int) -> None:
        self.step = step
        self._pushed = pushed
        self._convention = step.lifter.convention

    def take(self, *modes: str) -> list[Term]:
        result, *parameters = map(self._parameter, modes)
        self.width = result.type.bits
        self._passing = self._convention.locate(Signature("", result, tuple(parameters)))
        if self._passing.references:
            raise NoMeaning("the library takes these values by reference")
        pieces = self._passing.parameters
        return [self._convention.take(self.step, each, self._pushed) for each in pieces]

    def give(self, value: Term) -> None:
        self._convention.put(self.step, self._passing.result, value.sext(self.width))

    def _parameter(self, mode: str) -> Parameter:
        layout, size = self.step.function.module.data_layout, self.step.target.pointer_size()
        if mode in _FLOATS:
            return Parameter(layout.floating(_FLOATS[mode]), {})
        type = layout.integer(_INTEGERS.get(mode, size)) if mode else VOID
        return Parameter(type, {"signext": ""} if mode == "si" else {})


_FUNCTIONS: list[tuple[str, Callable[..., Term | None]]] = []


def _function(pattern: str) -> Callable[[Callable[..., Term | None]], None]:
    return lambda function: _FUNCTIONS.append((pattern, function))


def call(step: Step, address: Term, is_tail: bool) -> bool:
    """False if the address is not that of such a function."""
    symbol = address.detail
    if address.op is not Op.SYMBOL or not isinstance(symbol, Symbol) or symbol.kind != "global":
        return False
    if any(each.name == symbol.name and each.blocks for each in step.function.module):
        return False
    for pattern, function in _FUNCTIONS:
        if match := re.fullmatch(pattern, symbol.name):
            made = _Call(step, step.lifter.convention.pushed_size * is_tail)
            if (result := function(made, *match.groups(""))) is not None:
                made.give(result)
            if is_tail:
                step.leave()
            elif link := step.lifter.convention.link_register:
                step.write_register(link, undefined(1))
            return True
    return False


@_function("mem(?:cpy|move|(set))")
def _fill(call: _Call, is_set: str) -> Term:
    address, source, length = call.take("p", "p", "si" if is_set else "p", "z")
    call.step.fill(address, source[:8] if is_set else source, length)
    return address


@_function("abort|__stack_chk_fail|__assert_fail")
def _abort(call: _Call) -> None:
    call.step.require(FALSE, "the program aborts")


@_function(f"__(u?)(div|mod|mul){_I}3")
def _arithmetic(call: _Call, unsigned: str, name: str, mode: str) -> Term:
    a, b = call.take(mode, mode, mode)
    if name == "mul":
        return a * b
    call.step.require(b.ne(0), "the divisor is zero")
    quotient, rest = (a.udiv(b), a.urem(b)) if unsigned else (a.sdiv(b), a.srem(b))
    return quotient if name == "div" else rest


@_function(f"__(ashl|ashr|lshr){_I}3")
def _shift(call: _Call, name: str, mode: str) -> Term:
    a, amount = call.take(mode, mode, "si")
    return {"ashl": a << amount, "ashr": a.ashr(amount), "lshr": a >> amount}[name]


@_function(f"__(clz|ctz|popcount){_I}2")
def _count(call: _Call, name: str, mode: str) -> Term:
    counts = {"clz": integers.leading_zeros, "ctz": integers.trailing_zeros}
    return counts.get(name, integers.population)(*call.take("si", mode))


@_function(f"__(add|sub|mul|div){_F}3")
def _soft_arithmetic(call: _Call, name: str, mode: str) -> Term:
    inputs = call.take(mode, mode, mode)
    return propagating(ARITHMETIC[f"F{name.upper()}"](*inputs), *inputs)


@_function(f"__(eq|ne|lt|le|gt|ge|unord){_F}2")
def _soft_compare(call: _Call, name: str, mode: str) -> Term:
    a, b = call.take("si", mode, mode)
    if name == "unord":
        return floating.unordered(a, b).zext(32)
    order = select(floating.less(a, b), -1, floating.less(b, a).zext(32))
    return select(floating.unordered(a, b), constant(-1 if name[0] == "g" else 1, 32), order)


@_function(f"__(?:extend|trunc){_F}{_F}2")
def _convert(call: _Call, source: str, result: str) -> Term:
    (a,) = call.take(result, source)
    return propagating(floating.convert(a, call.width), a)


@_function(f"__fix(uns)?{_F}{_I}")
def _to_integer(call: _Call, unsigned: str, source: str, result: str) -> Term:
    (a,) = call.take(result, source)
    return floating.to_integer(a, call.width, not unsigned)


@_function(f"__float(un)?{_I}{_F}")
def _from_integer(call: _Call, unsigned: str, source: str, result: str) -> Term:
    (a,) = call.take(result, source)
    return floating.from_integer(a, call.width, not unsigned)


def _mode(suffix: str) -> str:
    return "sf" if suffix else "df"


@_function(f"({'|'.join(_MATHS)}|{TRANSCENDENTAL.lower()})(f?)")
def _maths(call: _Call, name: str, suffix: str) -> Term:
    inputs = call.take(*[_mode(suffix)] * (1 + _ARITIES.get(name, 1)))
    if name in _MATHS:
        return propagating(ARITHMETIC[_MATHS[name]](*inputs), *inputs)
    call.step.liberties.append(TRUE)
    return opaque(name, call.width, *inputs)


@_function("f(min|max)(imum)?(f?)")
def _extreme(call: _Call, name: str, kind: str, suffix: str) -> Term:
    result, is_open = extreme(name.upper(), kind.upper() or "NUM", *call.take(*[_mode(suffix)] * 3))
    call.step.liberties.append(is_open)
    return result


@_function("(?:ldexp|scalbn)(f?)")
def _scale(call: _Call, suffix: str) -> Term:
    a, power = call.take(_mode(suffix), _mode(suffix), "si")
    return propagating(floating.scale(a, power), a)


@_function("l(l?)(rint|round)(f?)")
def _to_nearest_integer(call: _Call, is_long: str, name: str, suffix: str) -> Term:
    (a,) = call.take("di" if is_long else "z", _mode(suffix))
    mode = Rounding.NEAREST if name == "rint" else Rounding.AWAY
    return floating.to_integer(a, call.width, True, mode)
