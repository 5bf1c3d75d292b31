"""Reads instructions. Lines that differ only in their virtual registers are parsed once.

    %5:gpr = ADDI killed %3, 8     is the shape     %0:gpr = ADDI killed %0, 8     and  5, 3

A shape is parsed and checked against the target, which gives a `Template`. Each line of that shape
then copies the template's operands and fills in its own registers. In the same way, shapes that
differ only in their numbers, blocks and stack objects are made from one parse. If anything is
wrong, the line itself is parsed whole, so that the message points at the right column.
"""

from __future__ import annotations

import re
from typing import Final

from mirkit.description.lazy import Lazy
from mirkit.ir import Instruction, Operand, RegisterEntry, RegOperand
from mirkit.syntax.access_reader import AccessReader
from mirkit.syntax.lines import Fault, parse_instruction_quickly, parse_line, parse_piece
from mirkit.syntax.operand_reader import read_operand
from mirkit.syntax.scope import Scope
from mirkit.syntax.template import OPEN_VALUE, Claim, Template

_NOT_A_REGISTER: Final = r"(?:bb|stack|fixed-stack|const|jump-table|subreg|ir-block|ir)\."
_VIRTUAL: Final = re.compile(rf"%([0-9]{{1,9}}(?![0-9])|(?!{_NOT_A_REGISTER}|\d)[-\w$]+)")
_VALUE: Final = re.compile(
    r" (?<!\bi\d )(?<!\bi\d\d )(?<![-+)] )(-?[0-9]+|%(?:bb|stack|fixed-stack)\.[0-9]+)(?=,|$)"
)
# A shape with one of these means something else in each function.
_LOCAL: Final = re.compile(r"%(?:bb|stack|fixed-stack|const|jump-table|ir-block|ir)\.|![0-9]")


class InstructionReader:
    """`shared` holds the templates that all the functions with this vocabulary can use."""

    def __init__(self, scope: Scope, shared: dict[str, Template]) -> None:
        self._scope = scope
        self._shared = shared
        self._local: dict[str, Template] = {}
        self._accesses = AccessReader(scope)
        self._values: Lazy[str, Operand] = Lazy(self._read_value)

    def read(self, line: str, number: int) -> Instruction:
        """Raises a `Fault` whose offset is in `line`."""
        code, _, memory = line.strip().partition(" :: ")
        # A `%` inside quotes is no register.
        if '"' not in code and "`" not in code:
            pieces = _VIRTUAL.split(code)
            shape = "%0".join(pieces[::2])
            try:
                template = self._shared.get(shape) or self._local.get(shape) or self._add(shape)
                if len(pieces) // 2 == len(template.names):
                    instr = self._fill(template, pieces[1::2], number)
                    if memory:
                        instr.memory_operands += self._accesses.read(memory)
                    return instr
            except Fault:
                pass
        template = Template(parse_line(line, "instruction"), self._scope)
        return self._fill(template, template.names, number)

    def _add(self, shape: str) -> Template:
        pieces = _VALUE.split(shape)
        outline = f" {OPEN_VALUE}".join(pieces[::2])
        template = self._shared.get(outline) or self._local.get(outline) or self._parse(outline)
        if len(pieces) // 2 != len(template.open_values):
            return self._parse(shape)
        if template.open_values:
            template = template.with_values([self._values[text] for text in pieces[1::2]])
            (self._local if _LOCAL.search(shape) else self._shared)[shape] = template
        return template

    def _parse(self, shape: str) -> Template:
        template = Template(parse_instruction_quickly(shape), self._scope)
        (self._local if _LOCAL.search(shape) else self._shared)[shape] = template
        return template

    def _read_value(self, text: str) -> Operand:
        return read_operand(parse_piece(text, "operand"), self._scope)

    def _fill(self, template: Template, names: list[str], number: int) -> Instruction:
        scope = self._scope
        virtuals = scope.virtuals
        operands = template.operands.copy()
        for index, reg, rest, claim in template.registers:
            if reg < 0:
                reg = virtuals.get(names[~reg]) or scope.virtual(names[~reg])
            operands[index] = RegOperand(reg, *rest)
            if claim is not None:
                entry = scope.entries[reg]
                if claim.type or entry.reg_class is None or claim.kind is not entry.reg_class:
                    self._apply(claim, entry)
        instr = Instruction(template.opcode, operands, template.flags, number)
        if template.has_more:
            template.finish(instr)
        return instr

    def _apply(self, claim: Claim, entry: RegisterEntry) -> None:
        """Take in the class and type that an operand gives its register."""
        scope = self._scope
        if claim.kind_at >= 0 and (objection := scope.declare(entry, claim.kind)):
            raise Fault(objection, claim.kind_at)
        if claim.type is not None:
            if entry.type not in (None, claim.type):
                raise Fault("inconsistent type for generic virtual register", claim.end)
            entry.type = claim.type
        elif claim.is_def and (entry.bank is not None or entry in scope.generic):
            raise Fault("generic virtual registers must have a type", claim.end)
