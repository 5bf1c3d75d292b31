"""An instruction's syntax, checked against its target, with the virtual registers left open."""

from __future__ import annotations

import re
from typing import Final

from mirkit.description import RegisterBank, RegisterClass
from mirkit.ir import (
    FIRST_VIRTUAL,
    ImmOperand,
    Instruction,
    LowLevelType,
    Operand,
    RegOperand,
    flags,
)
from mirkit.syntax.access_reader import read_access
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault, integer
from mirkit.syntax.operand_reader import global_name, mc_symbol, read_operand
from mirkit.syntax.scope import Scope

OPEN_VALUE: Final = "0000000000"
"""In a template's text, stands for an operand that `operands_with` will give."""

_LOCATION_FIELDS: Final = ("line", "column", "scope", "inlinedAt", "isImplicitCode")


class RegisterAnnotation:
    """The class or bank and the type that an operand gives its register, as in `%0:gpr(s32)`.

    `kind_at` is where the class or bank is written, or -1. `end` is where the operand ends.
    """

    __slots__ = ("end", "is_def", "kind", "kind_at", "type")

    def __init__(self, is_def: bool, end: int) -> None:
        self.is_def = is_def
        self.end = end
        self.kind: RegisterClass | RegisterBank | None = None
        self.kind_at = -1
        self.type: LowLevelType | None = None


class RegisterPlace:
    """A register operand at `index`. `name` is its place among the template's names, or -1."""

    __slots__ = ("annotation", "index", "model", "name")

    def __init__(self, index: int, model: RegOperand, annotation: RegisterAnnotation | None):
        self.index = index
        self.model = model
        self.name = max(model.reg - FIRST_VIRTUAL, -1)
        self.annotation = annotation


class Template:
    """`names` are those of its virtual registers, and `ties` are pairs of operand indices.

    `registers` are in the order of the text.

    Unless it `is_whole`, the tree is only the start of a line, whose other operands are unknown.
    """

    def __init__(self, tree: Node, scope: Scope, is_whole: bool = True) -> None:
        definitions, head, rest, accesses = tree.children
        self.names: list[str] = []
        self.operands: list[Operand] = []
        self.open_values: list[int] = []
        self.attachments: dict[str, str] = {}
        self.ties: list[tuple[int, int]] = []
        self._annotations: dict[Operand, RegisterAnnotation] = {}
        self._tied_to: dict[int, Node] = {}
        for node in definitions.children:
            self._add_register(node, True, scope)
        *keywords, name = head.children
        self.flags = sum({flags.BY_KEYWORD[keyword.text] for keyword in keywords})
        self.opcode = scope.vocabulary.opcode(name.text, name.at)
        for node in rest.children:
            self._add_operand(node, scope)
        self.accesses = tuple([read_access(node, scope) for node in accesses.children])
        if is_whole and not self.opcode.is_variadic and not self.opcode.is_call:
            self._check_declaration(scope, _end_of(rest if rest.children else name))
        self.registers = self._arrange()
        nodes = definitions.children + rest.children
        for use, token in self._tied_to.items() if is_whole else ():
            self._add_written_tie(integer(token, 32), use, nodes[use].at)
        self.has_more = bool(self.ties or self.accesses or self.attachments)

    def operands_with(self, values: list[Operand]) -> list[Operand]:
        operands = self.operands.copy()
        for index, value in zip(self.open_values, values, strict=True):
            operands[index] = value
        return operands

    def finish(self, instr: Instruction) -> None:
        """Give an instruction what it has besides its operands, where `has_more`."""
        for definition, use in self.ties:
            first, second = instr.operands[definition], instr.operands[use]
            assert isinstance(first, RegOperand) and isinstance(second, RegOperand)
            first.tied, second.tied = second, first
        instr.memory_operands = self.accesses
        if self.attachments:
            attachments = dict(self.attachments)
            instr.debug_location = attachments.pop("debug-location", "")
            instr.debug_number = int(attachments.pop("debug-instr-number", 0))
            instr.attachments = attachments or None

    def _add_operand(self, node: Node, scope: Scope) -> None:
        if node.kind == "attachment":
            keyword, value = node.children
            self.attachments[keyword.text] = _attachment(keyword.text, value, scope)
        elif self.attachments:
            raise Fault("expected '::' or the end of the instruction", node.at)
        elif node.kind == "register":
            self._add_register(node, False, scope)
        elif node.kind == "mnemonic":
            number = scope.hooks.parse_mnemonic(self.opcode.name, node.children[0].text)
            if number is None:
                raise Fault(f"{self.opcode.name} has no such mnemonic", node.at)
            self.operands.append(ImmOperand(number))
        else:
            if node.text == OPEN_VALUE:
                self.open_values.append(len(self.operands))
            self.operands.append(read_operand(node, scope))

    def _add_register(self, node: Node, is_def: bool, scope: Scope) -> None:
        operand = RegOperand(0, 0, is_def)
        annotation: RegisterAnnotation | None = None
        for part in node.children:
            kind = part.kind
            if kind == "register_flag":
                _set_flag(operand, part.children[0])
            elif kind == "VIRTUAL":
                name = part.text[1:]
                if name.isdecimal() and (len(name) > 10 or int(name) >> 32):
                    raise Fault("expected 32-bit integer (too large)", part.at)
                operand.reg = FIRST_VIRTUAL + len(self.names)
                self.names.append(name)
                annotation = RegisterAnnotation(operand.is_def, _end_of(node))
            elif kind == "PHYSICAL":
                operand.reg = scope.vocabulary.register(part.text[1:], part.at)
            elif kind == "tied":
                if operand.is_def:
                    raise Fault("tied-def not supported for defs", part.at + 1)
                self._tied_to[len(self.operands)] = part.children[0]
            elif kind != "NO_NAME":
                _qualify(operand, annotation, part, scope)
        if operand.is_kill and operand.is_def:
            raise Fault("cannot have a killed def operand", _end_of(node))
        if operand.is_dead and not operand.is_def:
            raise Fault("cannot have a dead use operand", _end_of(node))
        if annotation is not None and (
            annotation.is_def or annotation.type or annotation.kind_at >= 0
        ):
            self._annotations[operand] = annotation
        self.operands.append(operand)

    def _check_declaration(self, scope: Scope, end: int) -> None:
        """To a lenient reading, an opcode with other operands is another version's, and opaque."""
        missing = self._missing_implicit_operand(scope)
        if scope.vocabulary.is_lenient:
            explicit = [operand for operand in self.operands if not _is_implicit(operand)]
            if missing or len(explicit) != len(self.opcode.operands):
                self.opcode = scope.vocabulary.opaque_opcode(self.opcode.name) or self.opcode
        elif missing:
            raise Fault(f"missing implicit register operand '{missing}'", end)

    def _missing_implicit_operand(self, scope: Scope) -> str:
        # `upgrade` will add the uses that an older llc did not know of.
        is_upgraded = scope.vocabulary.is_older and not scope.vocabulary.is_lenient
        uses = () if is_upgraded else self.opcode.implicit_uses
        for is_def, wanted in (True, self.opcode.implicit_defs), (False, uses):
            given = [
                o.reg for o in self.operands if isinstance(o, RegOperand) and o.is_def == is_def
            ]
            for reg in wanted:
                if reg not in given and scope.hooks.narrowed_implicit(reg) not in given:
                    name = scope.function.registers.name(reg)
                    if name not in scope.hooks.optional_implicits:
                        return f"{'implicit-def' if is_def else 'implicit'} {name}"
        return ""

    def _arrange(self) -> list[RegisterPlace]:
        """Put explicit operands first, and give them the constraints that the opcode declares."""
        written = self.operands
        order = list(range(len(written)))
        if not self.opcode.is_inline_asm:
            order.sort(key=lambda index: _is_implicit(written[index]))
        places = {old: new for new, old in enumerate(order)}
        operands = self.operands = [written[old] for old in order]
        self.open_values = [places[old] for old in self.open_values]
        for index, (operand, info) in enumerate(zip(operands, self.opcode.operands, strict=False)):
            if isinstance(operand, RegOperand) and not operand.is_implicit:
                operand.is_early_clobber |= info.is_early_clobber and operand.is_def
                partner = operands[info.tied_to] if 0 <= info.tied_to < len(operands) else None
                if isinstance(partner, RegOperand) and not operand.is_def:
                    self.ties.append((info.tied_to, index))
        return [
            RegisterPlace(places[old], operand, self._annotations.get(operand))
            for old, operand in enumerate(written)
            if isinstance(operand, RegOperand)
        ]

    def _add_written_tie(self, definition: int, use: int, at: int) -> None:
        invalid = f"use of invalid tied-def operand index '{definition}'"
        if definition >= len(self.operands):
            raise Fault(f"{invalid}; instruction has only {len(self.operands)} operands", at)
        operand = self.operands[definition]
        if not (isinstance(operand, RegOperand) and operand.is_def):
            raise Fault(f"{invalid}; the operand #{definition} isn't a defined register", at)
        if not isinstance(self.operands[use], RegOperand):
            raise Fault("a tied implicit operand must follow the explicit operands", at)
        if any(tie[0] == definition and tie[1] != use for tie in self.ties):
            message = (
                f"the tied-def operand #{definition} is already tied with another register operand"
            )
            raise Fault(message, at)
        self.ties = [*(tie for tie in self.ties if tie[1] != use), (definition, use)]


def _is_implicit(operand: Operand) -> bool:
    return isinstance(operand, RegOperand) and operand.is_implicit


def _end_of(node: Node) -> int:
    """The offset just after it."""
    closers = 0
    while node.children:
        closers += node.kind in ("type", "tied")
        node = node.children[-1]
    return node.at + len(node.text) + closers


def _set_flag(operand: RegOperand, token: Node) -> None:
    word = token.text
    before = _flags_of(operand)
    operand.is_def |= word in ("def", "implicit-def")
    operand.is_implicit |= word in ("implicit", "implicit-def")
    operand.is_dead |= word == "dead"
    operand.is_kill |= word == "killed"
    operand.is_undef |= word == "undef"
    operand.is_internal |= word == "internal"
    operand.is_early_clobber |= word == "early-clobber"
    operand.is_debug |= word == "debug-use"
    operand.is_renamable |= word == "renamable"
    if _flags_of(operand) == before:
        raise Fault(f"duplicate '{word}' register flag", token.at)


def _flags_of(o: RegOperand) -> int:
    role = o.is_def + o.is_implicit + o.is_internal + o.is_debug + o.is_renamable
    return role + o.is_dead + o.is_kill + o.is_undef + o.is_early_clobber


def _qualify(
    operand: RegOperand, annotation: RegisterAnnotation | None, part: Node, scope: Scope
) -> None:
    """Apply a sub-register, a class or a type."""
    name, vocabulary = part.children[0], scope.vocabulary
    if part.kind == "subreg":
        operand.subreg = vocabulary.subreg(name.text, name.at, "use of unknown subregister index")
        if annotation is None:
            raise Fault("subregister index expects a virtual register", _end_of(part))
    elif annotation is None:
        if part.kind == "class":
            raise Fault("register class specification expects a virtual register", part.at)
        raise Fault("unexpected type on physical register", part.at)
    elif part.kind == "class":
        complaint = "expected '_', register class, or register bank name, not"
        annotation.kind, annotation.kind_at = (
            vocabulary.class_or_bank(name.text, name.at, complaint),
            name.at,
        )
    else:
        annotation.type = vocabulary.type(part, not operand.is_def)


def _attachment(keyword: str, value: Node, scope: Scope) -> str:
    if value.kind == "MC_SYMBOL":
        return mc_symbol(value)
    if value.kind == "INT":
        return str(integer(value, 32))
    if value.kind == "GLOBAL":
        return global_name(value, scope)
    if value.kind == "LOCATION":
        return _location(value.text, value.at, scope)
    definition = scope.metadata_node(value.text, value.at)
    if keyword != "debug-location":
        return scope.adopt(value.text)
    if definition and "!DILocation(" not in definition:
        raise Fault("referenced metadata is not a DILocation", value.at)
    is_inline = definition.startswith("!") and not scope.ir.uses_metadata(value.text)
    return _location(definition, value.at, scope) if is_inline else value.text


def _location(text: str, at: int, scope: Scope) -> str:
    for name in re.finditer(r"(\w+):", text):
        if name[1] not in _LOCATION_FIELDS:
            raise Fault(f"invalid DILocation argument '{name[1]}'", at + name.start())
    for field, what in ("line", "line number"), ("scope", "a scope"):
        if f"{field}:" not in text:
            raise Fault(f"DILocation requires {what}", at + len(text))
    for reference in re.finditer(r"![0-9]+", text):
        scope.metadata_node(reference[0], at + reference.start())
    spaced = re.sub(r"\s*([:,])\s*", r"\1 ", text.rstrip())
    return re.sub(r", (column: 0|isImplicitCode: false)\b", "", spaced)
