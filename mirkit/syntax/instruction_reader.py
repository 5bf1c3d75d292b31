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
from mirkit.ir import Instruction, Operand, RegisterEntry
from mirkit.syntax.access_reader import AccessReader
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault, parse_instruction_quickly, parse_line, parse_piece
from mirkit.syntax.operand_reader import read_operand
from mirkit.syntax.scope import Scope
from mirkit.syntax.template import OPEN_VALUE, RegisterAnnotation, Template

_NOT_A_REGISTER: Final = r"(?:bb|stack|fixed-stack|const|jump-table|subreg|ir-block|ir)\."
_VIRTUAL: Final = re.compile(rf"%([0-9]{{1,9}}(?![0-9])|(?!{_NOT_A_REGISTER}|\d)[-\w$]+)")
_VALUE: Final = re.compile(r" (-?[0-9]+|%(?:bb|stack|fixed-stack)\.[0-9]+)(?=,|$)")
_VALUE_KINDS: Final = {"%b": "BLOCK", "%s": "STACK", "%f": "FIXED_STACK"}
# A shape with one of these means something else in each function.
_LOCAL: Final = re.compile(r"%(?:bb|stack|fixed-stack|const|jump-table|ir-block|ir)\.|![0-9]")
# What may make a line that is cut short an instruction.
_ENDINGS: Final = ("", " )", " _", " = COPY", " ) = COPY", " _ = COPY", " COPY")

Shapes = dict[str, tuple[Template, list[Operand]]]
"""Each shape's template, and its operands with the shape's own values."""


class InstructionReader:
    """`shared` holds the shapes that all the functions with this vocabulary can use."""

    def __init__(self, scope: Scope, shared: Shapes) -> None:
        self._scope = scope
        self._shared = shared
        self._local: Shapes = {}
        self._accesses = AccessReader(scope)
        self._values: Lazy[str, Operand] = Lazy(self._read_value)

    def read(self, line: str, number: int) -> Instruction:
        """Read a line that is one instruction. Raises a `Fault` whose offset is in `line`."""
        instr = self.read_quickly(line, number)
        if instr is None:
            return self.read_tree(self.parse(line, "instruction"), line, number)
        return instr

    def read_quickly(self, line: str, number: int) -> Instruction | None:
        """None unless the line is one good instruction that has a shape."""
        code, colons, memory = line.partition(" :: ")
        # A `%` inside quotes is no register.
        if '"' in code or "`" in code:
            return None
        pieces = _VIRTUAL.split(code)
        shape, names = "%0".join(pieces[::2]), pieces[1::2]
        try:
            template, operands = self._shared.get(shape) or self._find(shape)
            if len(names) != len(template.names):
                return None
            instr = self._fill(template, operands.copy(), names, number)
            if colons:
                instr.memory_operands += self._accesses.read(memory)
        except Fault:
            return None
        return instr

    def parse(self, line: str, start: str = "line") -> Node:
        """`parse_line`. llc reads from left to right, so a fault before a syntax error wins."""
        try:
            return parse_line(line, start)
        except Fault as fault:
            earlier = self._fault_before(line[: fault.at].rstrip())
            raise _at_next_token(earlier or fault, line) from None

    def read_tree(self, tree: Node, line: str, number: int) -> Instruction:
        try:
            template = Template(tree, self._scope)
            return self._fill(template, template.operands, template.names, number)
        except Fault as fault:
            raise _at_next_token(fault, line) from None

    def _fault_before(self, start: str) -> Fault | None:
        """What is wrong in the instructions of a line that is cut short."""
        for cut in start, start.rpartition(",")[0]:
            for ending in _ENDINGS:
                try:
                    nodes = parse_piece(cut + ending, "line").children
                except Fault:
                    continue
                try:
                    for node in nodes:
                        if node.kind == "instruction":
                            template = Template(node, self._scope, is_whole=node is not nodes[-1])
                            self._fill(template, template.operands, template.names, 0)
                except Fault as fault:
                    return fault if fault.at <= len(cut) else None
                return None
        return None

    def _find(self, shape: str) -> tuple[Template, list[Operand]]:
        if shape in self._local:
            return self._local[shape]
        pieces = _VALUE.split(shape)
        outline = f" {OPEN_VALUE}".join(pieces[::2])
        template, _ = self._shared.get(outline) or self._local.get(outline) or self._parse(outline)
        if len(pieces) // 2 != len(template.open_values):
            return self._parse(shape)  # Some number was only a part of an operand.
        operands = template.operands_with([self._values[text] for text in pieces[1::2]])
        return self._keep(shape, template, operands)

    def _parse(self, shape: str) -> tuple[Template, list[Operand]]:
        template = Template(parse_instruction_quickly(shape.strip()), self._scope)
        return self._keep(shape, template, template.operands)

    def _keep(
        self, shape: str, template: Template, operands: list[Operand]
    ) -> tuple[Template, list[Operand]]:
        found = (self._local if _LOCAL.search(shape) else self._shared)[shape] = template, operands
        return found

    def _read_value(self, text: str) -> Operand:
        kind = _VALUE_KINDS.get(text[:2], "INT")
        return read_operand(Node(kind, text, 0, []), self._scope)

    def _fill(
        self, template: Template, operands: list[Operand], names: list[str], number: int
    ) -> Instruction:
        scope = self._scope
        virtuals = scope.virtuals
        for place in template.registers:
            operand = operands[place.index] = place.model.copy()
            if place.name < 0:
                continue
            name = names[place.name]
            reg = operand.reg = virtuals.get(name) or scope.virtual(name)
            if (annotation := place.annotation) is not None:
                entry = scope.entries[reg]
                kind = annotation.kind
                if annotation.type or kind is None or kind is not entry.reg_class:
                    self._apply(annotation, entry)
        instr = Instruction(template.opcode, operands, template.flags, number)
        if template.has_more:
            template.finish(instr)
        return instr

    def _apply(self, annotation: RegisterAnnotation, entry: RegisterEntry) -> None:
        """Take in the class and type that an operand gives its register."""
        scope = self._scope
        if annotation.kind_at >= 0 and (objection := scope.declare(entry, annotation.kind)):
            raise Fault(objection, annotation.kind_at)
        if annotation.type is not None:
            if entry.type not in (None, annotation.type):
                raise Fault("inconsistent type for generic virtual register", annotation.end)
            entry.type = annotation.type
        elif annotation.is_def and (entry.bank is not None or entry in scope.generic):
            raise Fault("generic virtual registers must have a type", annotation.end)


def _at_next_token(fault: Fault, line: str) -> Fault:
    """llc blames the token after an operand that is wrong as a whole."""
    if not fault.message.startswith("missing implicit") and line[fault.at :].strip():
        fault.at = len(line) - len(line[fault.at :].lstrip())
    return fault
