"""Builds the target's instructions of a selection rule's output.

Each instruction in turn gets its new registers, is inserted, and has its registers constrained:
that order gives registers the numbers that llc gives them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final, cast

from mirkit.analysis.generic_values import signed
from mirkit.errors import did_you_mean
from mirkit.ir import ImmOperand, Instruction, Operand, RegOperand, scalar
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Call, Register
from mirkit.rewrite.output import Output, Scope
from mirkit.rewrite.pattern import Match

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext
    from mirkit.select.selector import Selector

_FLAGS: Final = ("dead", "killed", "undef", "implicit", "implicit-def")
_FLAGLESS: Final = "flagless"
_SUBREG_INDEX: Final = "%subreg"


class SelectedOutput(Output):
    __slots__ = ("_opcode",)

    def __init__(self, line: Line, scope: Scope, selector: Selector) -> None:
        super().__init__(line, scope)
        shape = self.shape
        self._opcode = line.look_up(selector.target.opcode, shape.opcode)
        if self._opcode.is_generic:
            raise line.error("an output is the target's instruction, not generic", shape.opcode)
        if set(shape.words) - {_FLAGLESS} or shape.through_copies:
            raise line.error("an output takes no flags and no '~=': it has the root's flags")
        for term in shape.operands:
            if isinstance(term, Register):
                _check_register(line, term, selector)
                if term.name[0] != "$" and term.name != _SUBREG_INDEX and term.name not in scope:
                    raise line.error(f"nothing above defines {term.name}", term.name)
        for result in shape.results:
            _check_register(line, result, selector)
            scope.defined.add(result.name)
        if not self.calls:
            self._padding(len(shape.results) + sum(map(_is_explicit, shape.operands)))

    def emit(self, context: RuleContext, match: Match, values: list[object]) -> Instruction:
        selector = cast("Selector", context)
        shape = self.shape
        written = [(term, self._result(selector, term, match)) for term in shape.results]
        operands: list[Operand] = [operand for _, operand in written]
        implicit: list[RegOperand] = []
        results_of_calls = iter(values)
        for term in shape.operands:
            if not isinstance(term, Register):
                value = next(results_of_calls) if isinstance(term, Call) else term
                operands += map(_operand, self.render(value))
                continue
            for operand in self._named(selector, term, match):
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
        if self._opcode.is_variadic or missing == 0 or (missing > 0 and self.shape.is_open):
            return max(missing, 0) if self.shape.is_open else 0
        message = f"{self._opcode.name} has {len(self._opcode.operands)} operands, not {written}"
        raise self.line.error(message, self._opcode.name)

    def _result(self, selector: Selector, term: Register, match: Match) -> RegOperand:
        if term.name[0] != "$" and (term.name == "_" or term.name not in match.bindings):
            # The type shows only in a function whose selection fails later.
            size = int(term.types[0][1:]) if term.types else 0
            reg = selector.registers.create(type=scalar(size) if size else None)
            match.bindings[term.name] = RegOperand(reg)
        (named,) = self._named(selector, term, match)
        if not isinstance(named, RegOperand):
            raise self.line.error(f"{term.name} is not a register", term.name)
        return _annotated(RegOperand(named.reg, is_def=True), term, selector)

    def _named(self, selector: Selector, term: Register, match: Match) -> Iterator[Operand]:
        if term.name == _SUBREG_INDEX:
            yield ImmOperand(selector.target.subreg_index(term.subreg))
        elif term.name[0] == "$":
            yield RegOperand(selector.physical(term.name[1:]))
        else:
            yield from map(_operand, self.named(term.name, match))


def _operand(value: Operand | int) -> Operand:
    return ImmOperand(signed(value, 64)) if isinstance(value, int) else value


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
    if term.derived_type:
        raise line.error("only a generic instruction's result has a derived type", term.name)
    if term.types and not (term.types[0][0] == "s" and term.types[0][1:].isdigit()):
        raise line.error("an output's register may only have a scalar type", term.types[0])
