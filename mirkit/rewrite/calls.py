"""How a rule calls Python, and what the values mean on either side."""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Final

from mirkit.ir import FloatOperand, ImmOperand, IntOperand, PredicateOperand, RegOperand
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Call, Register

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext

Function = Callable[..., object]
Resolver = Callable[[str], Function]

_TAKES_ANY_MORE: Final = 4  # inspect.CO_VARARGS, without the cost of importing inspect.


class BoundCall:
    """A call whose function has been found, and whose variables are known to be bound."""

    __slots__ = ("_arguments", "_function", "line", "name")

    def __init__(self, call: Call, line: Line, resolve: Resolver, bound: set[str]) -> None:
        self.line = line
        self.name = call.function
        self._function = line.look_up(resolve, call.function)
        _check_arity(self._function, call, line)
        self._arguments = [
            BoundCall(argument, line, resolve, bound) if isinstance(argument, Call) else argument
            for argument in call.arguments
        ]
        for name in call.variables():
            if name not in bound:
                raise line.error(f"neither the pattern nor a 'let' above binds {name}", name)

    def __call__(self, context: RuleContext, bindings: dict[str, object]) -> object:
        """The function's result. A call that fails among the arguments fails this one too."""
        values: list[object] = []
        for argument in self._arguments:
            if isinstance(argument, BoundCall):
                value = argument(context, bindings)
                if fails(value):
                    return None
            else:
                value = bindings[argument.name] if isinstance(argument, Register) else argument
            values.append(_plain(value))
        try:
            return self._function(context, *values)
        except (TypeError, ValueError, LookupError, OverflowError) as error:
            raise self.line.error(f"'{self.name}' cannot take these: {error}", self.name) from error


def _check_arity(function: Function, call: Call, line: Line) -> None:
    if not isinstance(function, FunctionType):
        return
    most, given = function.__code__.co_argcount - 1, len(call.arguments)
    least = most - len(function.__defaults__ or ())
    if given < least or (given > most and not function.__code__.co_flags & _TAKES_ANY_MORE):
        wanted = f"{least} argument{'' if least == 1 else 's'}"
        raise line.error(f"'{call.function}' takes {wanted}, not {given}", call.function)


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
