"""Builds a rule's output.

All the calls among the operands run first, since any of them may still turn the rule down. Then
each instruction in turn gets its new registers, is inserted, and has its registers constrained:
that order gives registers the numbers that llc gives them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from mirkit.errors import did_you_mean
from mirkit.ir import FloatOperand, ImmOperand, Instruction, IntOperand, Operand, RegOperand, scalar
from mirkit.select.calls import BoundCall, Resolver, fails
from mirkit.select.nodes import Call, Register
from mirkit.select.parser import parse_shape
from mirkit.select.pattern import Match, Miss
from mirkit.select.rule_file import Line
from mirkit.select.values import signed

if TYPE_CHECKING:
    from mirkit.select.selector import Selector

_FLAGS: Final = ("dead", "killed", "undef", "implicit", "implicit-def")
_FLAGLESS: Final = "flagless"
_SUBREG_INDEX: Final = "%subreg"


class Output:
    """One instruction after the `=>`. Making it adds the registers that it defines to `bound`."""

    __slots__ = ("_calls", "_line", "_opcode", "_shape")

    def __init__(
        self, line: Line, selector: Selector, resolve: Resolver, bound: set[str], matched: set[str]
    ) -> None:
        self._line = line
        self._shape = shape = parse_shape(line)
        self._opcode = line.look_up(selector.target.opcode, shape.opcode)
        if self._opcode.is_generic:
            raise line.error("an output is the target's instruction, not generic", shape.opcode)
        if set(shape.words) - {_FLAGLESS} or shape.through_copies:
            raise line.error("an output takes no flags and no '~=': it has the root's flags")
        self._calls = [
            BoundCall(term, line, resolve, matched)
            for term in shape.operands
            if isinstance(term, Call)
        ]
        for term in shape.operands:
            if isinstance(term, Register):
                _check_register(line, term, selector)
                if term.name[0] != "$" and term.name != _SUBREG_INDEX and term.name not in bound:
                    raise line.error(f"nothing above defines {term.name}", term.name)
        for result in shape.results:
            _check_register(line, result, selector)
            bound.add(result.name)
        if not self._calls:
            self._padding(len(shape.results) + sum(map(_is_explicit, shape.operands)))

    @property
    def results(self) -> list[str]:
        return [result.name for result in self._shape.results]

    def evaluate(self, selector: Selector, match: Match) -> list[object] | Miss:
        """The results of its calls."""
        values = []
        for call in self._calls:
            value = call(selector, match.bindings)
            if fails(value):
                return Miss(match.progress, self._line, f"'{call.name}' does not match")
            values.append(value)
        return values

    def emit(self, selector: Selector, match: Match, values: list[object]) -> Instruction:
        shape, bindings = self._shape, match.bindings
        written = [(term, self._result(selector, term, bindings)) for term in shape.results]
        operands: list[Operand] = [operand for _, operand in written]
        implicit: list[RegOperand] = []
        results_of_calls = iter(values)
        for term in shape.operands:
            if not isinstance(term, Register):
                operands += self._render(next(results_of_calls) if isinstance(term, Call) else term)
                continue
            for operand in self._named(selector, term, bindings):
                if isinstance(operand, RegOperand):
                    written.append((term, _annotated(operand, term, selector)))
                if isinstance(operand, RegOperand) and operand.is_implicit:
                    implicit.append(operand)
                else:
                    operands.append(operand)
        operands += [ImmOperand(0)] * self._padding(len(operands))
        instr = selector.emit(self._opcode.name, *operands, dead=True)
        _add_implicit(instr, implicit)
        selector.inherit(instr, match.instructions)
        if shape.words:
            instr.flags = 0
        _constrain(selector, instr, written)
        return instr

    def _padding(self, written: int) -> int:
        """How many zeros the `...` stands for."""
        missing = len(self._opcode.operands) - written
        if self._opcode.is_variadic or missing == 0 or (missing > 0 and self._shape.is_open):
            return max(missing, 0) if self._shape.is_open else 0
        message = f"{self._opcode.name} has {len(self._opcode.operands)} operands, not {written}"
        raise self._line.error(message, self._opcode.name)

    def _result(
        self, selector: Selector, term: Register, bindings: dict[str, object]
    ) -> RegOperand:
        if term.name[0] != "$" and (term.name == "_" or term.name not in bindings):
            # The type shows only in a function whose selection fails later.
            size = int(term.types[0][1:]) if term.types else 0
            reg = selector.registers.create(type=scalar(size) if size else None)
            bindings[term.name] = RegOperand(reg)
        (named,) = self._named(selector, term, bindings)
        if not isinstance(named, RegOperand):
            raise self._line.error(f"{term.name} is not a register", term.name)
        return _annotated(RegOperand(named.reg, is_def=True), term, selector)

    def _named(
        self, selector: Selector, term: Register, bindings: dict[str, object]
    ) -> Iterator[Operand]:
        if term.name == _SUBREG_INDEX:
            yield ImmOperand(selector.target.subreg_index(term.subreg))
        elif term.name[0] == "$":
            yield RegOperand(selector.physical(term.name[1:]))
        else:
            value = bindings[term.name]
            if callable(value):
                value = bindings[term.name] = value()
            yield from self._render(value)

    def _render(self, value: object) -> list[Operand]:
        if callable(value):
            return self._render(value())
        if isinstance(value, (tuple, list)):
            return [operand for each in value for operand in self._render(each)]
        if isinstance(value, RegOperand):
            is_kill = value.is_kill and not value.is_def
            return [RegOperand(value.reg, value.subreg, is_kill=is_kill, is_undef=value.is_undef)]
        if isinstance(value, FloatOperand):
            return [ImmOperand(signed(value.bits, 64))]
        if isinstance(value, IntOperand):
            return [ImmOperand(value.value)]
        if isinstance(value, int):
            return [ImmOperand(signed(value, 64))]
        if isinstance(value, Operand):
            return [value]
        raise self._line.error(f"a function gave {value!r}, which is not an operand")


def _is_explicit(term: object) -> bool:
    return not (isinstance(term, Register) and {"implicit", "implicit-def"} & set(term.flags))


def _annotated(operand: RegOperand, term: Register, selector: Selector) -> RegOperand:
    if term.subreg:
        operand.subreg = selector.target.subreg_index(term.subreg)
    if term.flags:
        operand.is_dead = "dead" in term.flags
        operand.is_kill = "killed" in term.flags
        operand.is_undef = "undef" in term.flags
        operand.is_implicit = not _is_explicit(term)
        operand.is_def |= "implicit-def" in term.flags
    return operand


def _add_implicit(instr: Instruction, operands: list[RegOperand]) -> None:
    """One that the opcode implies already is not repeated, but is dead only if written so."""
    for operand in operands:
        implied = next(
            (o for o in instr.reg_operands if o.is_implicit and o.same_as(operand)), None
        )
        if implied is None:
            instr.add_operand(operand)
        else:
            implied.is_dead = operand.is_dead


def _constrain(
    selector: Selector, instr: Instruction, written: list[tuple[Register, RegOperand]]
) -> None:
    for term, operand in written:
        if term.banks:
            selector.constrain_operand(operand, term.banks[0])
    selector.constrain_operands(instr)
    for result in instr.explicit_defs():
        if selector.registers[result.reg].reg_class is None:
            selector.constrain(result.reg)


def _check_register(line: Line, term: Register, selector: Selector) -> None:
    for flag in term.flags:
        if flag not in _FLAGS:
            raise line.error(f"unknown register flag '{flag}'{did_you_mean(flag, _FLAGS)}", flag)
    if term.name[0] == "$":
        line.look_up(selector.physical, term.name[1:])
    if term.subreg or term.name == _SUBREG_INDEX:
        line.look_up(selector.target.subreg_index, term.subreg)
    if len(term.banks) > 1:
        raise line.error("an output's register has one class", term.banks[1])
    if term.banks:
        line.look_up(selector.class_named, term.banks[0])
    if term.types and not (term.types[0][0] == "s" and term.types[0][1:].isdigit()):
        raise line.error("an output's register may only have a scalar type", term.types[0])
