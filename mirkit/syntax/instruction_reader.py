"""Reads instructions. Lines that differ only in their virtual registers are parsed once.

    %5:gpr = ADD killed %3, %4     is the shape     %0:gpr = ADD killed %0, %0     and  5, 3, 4

A shape is parsed and checked against the target, which gives a `Template`. Each line of that shape
then copies the template's operands and fills in its own registers. If anything is wrong, the line
itself is parsed whole, so that the message points at the right column.
"""

from __future__ import annotations

import re
from typing import Final

from mirkit.ir import Instruction, Operand, RegOperand
from mirkit.syntax.lines import Fault, parse_instruction_quickly, parse_line
from mirkit.syntax.scope import Scope
from mirkit.syntax.template import Template, VirtualUse

_NOT_A_REGISTER: Final = r"(?:bb|stack|fixed-stack|const|jump-table|subreg|ir-block|ir)\."
_VIRTUAL: Final = re.compile(rf"%(\d+|(?!{_NOT_A_REGISTER})[-\w$]+)")
# A shape with one of these means something else in each function.
_LOCAL: Final = re.compile(r"%(?:bb|stack|fixed-stack|const|jump-table|ir-block|ir)\.|![0-9]")


class InstructionReader:
    """`shared` holds the templates that all the functions with this vocabulary can use."""

    def __init__(self, scope: Scope, shared: dict[str, Template]) -> None:
        self._scope = scope
        self._shared = shared
        self._local: dict[str, Template] = {}

    def read(self, line: str, number: int) -> Instruction:
        """Raises a `Fault` whose offset is in `line`."""
        try:
            return self._read_by_shape(line.strip(), number)
        except Fault:
            template = Template(parse_line(line, "instruction"), self._scope)
            return self._fill(template, template.names, number)

    def _read_by_shape(self, text: str, number: int) -> Instruction:
        # A `%` inside quotes is no register.
        pieces = [text] if '"' in text or "`" in text else _VIRTUAL.split(text)
        shape = "%0".join(pieces[::2])
        template = self._shared.get(shape) or self._local.get(shape)
        if template is None:
            template = Template(parse_instruction_quickly(shape), self._scope)
            (self._local if _LOCAL.search(shape) else self._shared)[shape] = template
        names = pieces[1::2] or template.names
        if len(names) != len(template.virtuals):
            raise Fault("a comment holds a register", 0)
        return self._fill(template, names, number)

    def _fill(self, template: Template, names: list[str], number: int) -> Instruction:
        scope = self._scope
        operands: list[Operand] = [operand.copy() for operand in template.operands]
        for virtual, name in zip(template.virtuals, names, strict=True):
            operand = operands[virtual.index]
            assert isinstance(operand, RegOperand)
            operand.reg = scope.virtuals.get(name) or scope.virtual(name)
            if virtual.says_more:
                self._apply(virtual, operand)
        instr = Instruction(template.opcode, operands, template.flags, number)
        for definition, use in template.ties:
            instr.reg_operand(definition).tie(instr.reg_operand(use))
        instr.memory_operands = template.accesses
        if template.attachments:
            attachments = dict(template.attachments)
            instr.debug_location = attachments.pop("debug-location", "")
            instr.debug_number = int(attachments.pop("debug-instr-number", 0))
            instr.attachments = attachments or None
        return instr

    def _apply(self, virtual: VirtualUse, operand: RegOperand) -> None:
        """Take in the class and type that the operand gives its register."""
        scope = self._scope
        entry = scope.function.registers.entries[operand.reg]
        if virtual.kind_at >= 0 and (objection := scope.declare(entry, virtual.kind)):
            raise Fault(objection, virtual.kind_at)
        if virtual.type is not None:
            if entry.type not in (None, virtual.type):
                raise Fault("inconsistent type for generic virtual register", virtual.end)
            entry.type = virtual.type
        elif operand.is_def and (entry.bank is not None or entry in scope.generic):
            raise Fault("generic virtual registers must have a type", virtual.end)
