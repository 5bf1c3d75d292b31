"""Applies a generic operation to each element of its operands, and keeps track of poison."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from mirkit.ir import ImmOperand, IntOperand, Operand, PredicateOperand, RegOperand
from mirkit.meaning.step import Step, Where
from mirkit.meaning.table import NoMeaning, Table
from mirkit.meaning.terms import FALSE, Term, any_of, concat

_Operation = TypeVar("_Operation", bound=Callable[..., Term | tuple[Term, ...]])


class Element:
    """One element's computation. `width` is that of its first result.

    The results are poison if any of `input_poison` holds, or one of the causes that were added.
    """

    def __init__(self, step: Step, width: int, input_poison: list[Term]) -> None:
        self.step = step
        self.width = width
        self.input_poison = input_poison
        self.poison = FALSE

    def has(self, flag: int) -> bool:
        return self.step.instr.flags & flag != 0

    def poison_unless(self, condition: Term) -> None:
        self.poison |= ~condition

    def promises(self, flag: int, condition: Callable[[], Term]) -> None:
        """With that flag, the results are poison unless the condition holds."""
        if self.has(flag):
            self.poison_unless(condition())


def elementwise(table: Table, pattern: str) -> Callable[[_Operation], _Operation]:
    """The operation gets an `Element`, the pattern's groups, and then each input: a term for a
    register, an integer for an immediate, or a predicate's name. It returns its results.
    """

    def register(operation: _Operation) -> _Operation:
        table.meaning(pattern)(lambda step, *groups: _apply(step, operation, groups))
        return operation

    return register


def element_width(step: Step, where: Where) -> int:
    type = step.function.registers[step.register(where).reg].type
    return step.width(where) if type is None or not type.is_vector else type.element.size


def _apply(step: Step, operation: Callable[..., Any], groups: tuple[str, ...]) -> None:
    results = step.instr.explicit_defs()
    widths = [element_width(step, each) for each in results]
    count = step.width(results[0]) // widths[0]
    columns = [_elements(step, each, count) for each in step.inputs]
    rows = []
    for index in range(count):
        element = Element(step, widths[0], [column[index][1] for column in columns])
        values = operation(element, *groups, *(column[index][0] for column in columns))
        poison = any_of([element.poison, *element.input_poison])
        rows.append((values if isinstance(values, tuple) else (values,), poison))
    for number, (result, width) in enumerate(zip(results, widths, strict=True)):
        value = concat(*(values[number].zext(width) for values, _ in rows))
        step.write(result, value, concat(*(poison.sext(width) for _, poison in rows)))


def _elements(step: Step, operand: Operand, count: int) -> list[tuple[Term | int | str, Term]]:
    """Each with whether it is poison. A scalar serves every element."""
    if isinstance(operand, (ImmOperand, IntOperand)):
        return [(operand.value, FALSE)] * count
    if isinstance(operand, PredicateOperand):
        return [(operand.name, FALSE)] * count
    if not isinstance(operand, RegOperand):
        raise NoMeaning(f"its operand {operand.key()} has no value")
    value, poison = step.read_with_poison(operand)
    size = element_width(step, operand)
    pairs = zip(value.split(size), poison.split(size), strict=True)
    found: list[tuple[Term | int | str, Term]] = [(bits, mask.ne(0)) for bits, mask in pairs]
    return found * count if len(found) == 1 else found
