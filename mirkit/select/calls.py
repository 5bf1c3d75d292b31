"""How a rule calls Python, and what the values mean on either side."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from mirkit.ir import FloatOperand, ImmOperand, IntOperand, PredicateOperand, RegOperand
from mirkit.select.nodes import Call, Register
from mirkit.select.rule_file import Line

if TYPE_CHECKING:
    from mirkit.select.selector import Selector

Function = Callable[..., object]
Resolver = Callable[[str], Function]


class BoundCall:
    """A call whose function has been found, and whose variables are known to be bound."""

    __slots__ = ("_arguments", "_function", "line", "name")

    def __init__(self, call: Call, line: Line, resolve: Resolver, bound: set[str]) -> None:
        self.line = line
        self.name = call.function
        self._function = line.look_up(resolve, call.function)
        self._arguments = [
            BoundCall(argument, line, resolve, bound) if isinstance(argument, Call) else argument
            for argument in call.arguments
        ]
        for name in call.variables():
            if name not in bound:
                raise line.error(f"neither the pattern nor a 'let' above binds {name}", name)

    def __call__(self, selector: Selector, bindings: dict[str, object]) -> object:
        """The function's result. A call that fails among the arguments fails this one too."""
        values: list[object] = []
        for argument in self._arguments:
            if isinstance(argument, BoundCall):
                value = argument(selector, bindings)
                if fails(value):
                    return None
            else:
                value = bindings[argument.name] if isinstance(argument, Register) else argument
            values.append(_plain(value))
        try:
            return self._function(selector, *values)
        except TypeError as error:
            raise self.line.error(f"'{self.name}' cannot take these: {error}", self.name) from error


def fails(result: object) -> bool:
    """Zero is a value like any other."""
    return result is None or result is False


def _plain(value: object) -> object:
    if isinstance(value, RegOperand):
        return value.reg
    if isinstance(value, (ImmOperand, IntOperand)):
        return value.value
    if isinstance(value, FloatOperand):
        return value.bits
    return value.name if isinstance(value, PredicateOperand) else value
