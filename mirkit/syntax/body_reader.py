"""Reads a function's `body:`: the labels first, so that any line can name any block."""

from __future__ import annotations

import re
from typing import Final

from mirkit.description import ALL_LANES
from mirkit.errors import MirkitError
from mirkit.ir import Block, BlockOperand, Instruction, probability
from mirkit.syntax.documents import Document
from mirkit.syntax.instruction_reader import InstructionReader
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault, integer, parse_line, strip_comment
from mirkit.syntax.names import unquote
from mirkit.syntax.odd_names import OddNames
from mirkit.syntax.operand_reader import ir_block_name
from mirkit.syntax.scope import Scope, number_and_name

_LISTS: Final = ("successors", "liveins")
_UNREADABLE_TO_LLC: Final = {
    "a node as its address": re.compile(r'(?:[^"]|"[^"]*")*?<0x[0-9a-f]+>'),
    "a label in a CFI directive": re.compile(r'[^"]*\bdef_cfa_offset +<mcsymbol '),
}

UNKNOWN_SUCCESSORS: Final = "unknown-successors"
"""The attribute of a block that lists none and ends in an opaque opcode: none is guessed."""


class BodyReader:
    def __init__(self, document: Document, scope: Scope, odd_names: OddNames) -> None:
        self._source = document.source
        self._scope = scope
        self._number, self._line = 0, ""
        self._contents: list[tuple[Block, list[tuple[int, str]]]] = []
        try:
            self._read_labels(document.body, odd_names)
        except Fault as fault:
            raise self._error(fault) from None

    def _error(self, fault: Fault) -> MirkitError:
        """llc cuts all lines into tokens before it parses any, so such faults come first."""
        from mirkit.syntax.expectations import lexical_fault

        number, line = self._number, self._line
        for other in (each for _, lines in self._contents for each in lines):
            if earlier := lexical_fault(other[1]):
                fault, (number, line) = earlier, other
                break
        return self._source.error(fault.message, number, self._offset(number, line) + fault.at)

    def _offset(self, number: int, line: str) -> int:
        """Where a line of the body starts in the file's. It is 0 unless the body is quoted."""
        whole, text = self._source.lines[number - 1], line.lstrip()
        return whole.find(text) - (len(line) - len(text)) if text in whole else 0

    def _read_labels(self, body: list[tuple[int, str]], odd_names: OddNames) -> None:
        lines: list[tuple[int, str]] | None = None
        has_odd_names, name = bool(odd_names), ""
        for number, written in body:
            line = written
            if has_odd_names:
                line, name = odd_names.tame(written)
                if strip_comment(line) != strip_comment(written):
                    self._take_liberty("a name with such characters bare", number, written)
            if ";" in line or "/*" in line:
                line = strip_comment(line)
            text = line.lstrip()
            if not text or line[0] == "#":
                continue
            if "<0x" in line or "<mcsymbol" in line:
                for what, pattern in _UNREADABLE_TO_LLC.items():
                    if pattern.match(line):
                        self._take_liberty(what, number, line)
            if text.startswith("bb."):
                self._number, self._line = number, line
                label, *rest = parse_line(line).children
                # The block's first line may follow the label's colon.
                lines = [(number, line[rest[0].at :].rjust(len(line)))] if rest else []
                self._contents.append((self._read_label(label, name), lines))
            elif lines is None:
                self._number, self._line = number, line
                message = "expected a basic block definition before instructions"
                raise Fault(message, len(line) - len(text))
            else:
                lines.append((number, line))

    def _take_liberty(self, what: str, number: int, line: str) -> None:
        offset = self._offset(number, line) + len(line) - len(line.lstrip())
        liberty = self._source.error(f"llc prints {what}, but cannot read it", number, offset)
        self._scope.function.module.liberties.append(liberty)

    def _read_label(self, tree: Node, odd_name: str) -> Block:
        scope = self._scope
        label, *attributes = tree.children
        number, name = number_and_name(label)
        if name and name not in scope.ir_body.blocks:
            owner = scope.function.name
            raise Fault(f"basic block '{name}' is not defined in the function '{owner}'", label.at)
        block = scope.function.create_block(name or odd_name)
        block.line = self._number
        for attribute in attributes:
            self._read_attribute(block, attribute)
        if scope.blocks.setdefault(number, block) is not block:
            raise Fault(f"redefinition of machine basic block with id #{number}", label.at)
        return block

    def _read_attribute(self, block: Block, node: Node) -> None:
        parts, attributes = node.children, block.attributes
        if node.kind == "IR_BLOCK":
            spelling = ir_block_name(node, self._scope).removeprefix("%ir-block.")
            if spelling.isdecimal():
                attributes["%ir-block"] = spelling
            else:
                block.name = unquote(spelling)
        elif node.kind == "ir_address_taken":
            attributes["ir-block-address-taken"] = ir_block_name(parts[0], self._scope)
        elif node.kind == "section":
            attributes["bbsections"] = parts[0].text
        elif node.kind == "block_flag":
            # LLVM 15 and earlier had one kind of taken address.
            attributes[re.sub("^address", "machine-block-address", parts[0].text)] = ""
        else:
            keyword, values = parts[0].text, [integer(part) for part in parts[1:]]
            if keyword == "align" and (values[0] & (values[0] - 1) or not values[0]):
                raise Fault("expected a power-of-2 literal after 'align'", parts[1].at)
            if (keyword, values) not in (("align", [1]), ("call-frame-size", [0])):
                attributes[keyword] = " ".join(map(str, values))

    def read_contents(self, instructions: InstructionReader) -> None:
        try:
            for block, lines in self._contents:
                self._read_block(block, lines, instructions)
        except Fault as fault:
            raise self._error(fault) from None

    def _read_block(
        self, block: Block, lines: list[tuple[int, str]], instructions: InstructionReader
    ) -> None:
        lists: list[str] = []
        instrs: list[Instruction] = []
        in_bundle = False
        for self._number, line in lines:
            self._line = line
            code = line.removesuffix(" {")
            is_one_instruction = "}" not in line and (
                instrs or not line.lstrip().startswith(_LISTS)
            )
            instr = instructions.read_quickly(code, self._number) if is_one_instruction else None
            if instr is not None:
                instr.is_inside_bundle = in_bundle
                instrs.append(instr)
                if len(code) < len(line):
                    in_bundle = _after_brace("{", len(line) - 1, in_bundle)
                continue
            for node in instructions.parse(line).children:
                if node.kind == "instruction":
                    instrs.append(instructions.read_tree(node, line, self._number))
                    instrs[-1].is_inside_bundle = in_bundle
                elif node.kind in ("OPEN_BUNDLE", "CLOSE_BUNDLE"):
                    in_bundle = _after_brace(node.text, node.at, in_bundle)
                elif node.kind in _LISTS and not instrs:
                    lists.append(node.kind)
                    for entry in node.children:
                        self._read_list_entry(block, entry)
                else:
                    raise Fault("expected a machine instruction", node.at)
        if in_bundle:
            self._number = block.next.line if block.next else self._number
            raise Fault("expected '}'", 0 if block.next else len(lines[-1][1]))
        block.extend(instrs)
        if "successors" not in lists and block.last is not None and block.last.opcode.number < 0:
            block.attributes[UNKNOWN_SUCCESSORS] = ""
        elif "successors" not in lists:
            for successor in guess_successors(block):
                block.add_successor(successor)
        block.probabilities = probability.normalize(block.probabilities)

    def _read_list_entry(self, block: Block, entry: Node) -> None:
        name, *number = entry.children
        if entry.kind == "successor":
            block.add_successor(self._scope.block(name), integer(number[0], 32) if number else 0)
        else:
            reg = self._scope.vocabulary.register(name.text[1:], name.at)
            block.live_ins.append((reg, integer(number[0]) if number else ALL_LANES))


def _after_brace(brace: str, at: int, in_bundle: bool) -> bool:
    """Whether a bundle is open."""
    if brace == "{" and in_bundle:
        raise Fault("nested instruction bundles are not allowed", at)
    if brace == "}" and not in_bundle:
        raise Fault("extraneous closing brace ('}')", at)
    return brace == "{"


def guess_successors(block: Block) -> list[Block]:
    """The blocks that its instructions name, and the next one unless a barrier ends it."""
    found: dict[Block, None] = {}
    last = None
    for instr in block.listed():
        if instr.is_inside_bundle:
            continue
        last = last if instr.opcode.is_debug else instr
        if len(instr.operands) > len(instr.reg_operands) and not instr.opcode.is_phi:
            for operand in instr.operands:
                if isinstance(operand, BlockOperand):
                    found[operand.block] = None
    if block.next is not None and not (last and any(i.opcode.is_barrier for i in last.bundle())):
        found[block.next] = None
    return list(found)
