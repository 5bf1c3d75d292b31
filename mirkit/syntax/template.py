"""An instruction's syntax, checked against its target, with the virtual registers left open."""

from __future__ import annotations

import re
from typing import Final

from mirkit.description import RegisterBank, RegisterClass
from mirkit.ir import FIRST_VIRTUAL, ImmOperand, LowLevelType, Operand, RegOperand, flags
from mirkit.syntax.access_reader import read_access
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault, integer
from mirkit.syntax.operand_reader import global_name, mc_symbol, read_operand
from mirkit.syntax.scope import Scope

_LOCATION_FIELDS: Final = ("line", "column", "scope", "inlinedAt", "isImplicitCode")


class VirtualUse:
    """What one operand says of its virtual register. `kind_at` is -1 if it gives no class."""

    __slots__ = ("end", "index", "kind", "kind_at", "says_more", "type")

    def __init__(self, end: int) -> None:
        self.index = 0
        self.end = end
        self.says_more = False
        self.kind: RegisterClass | RegisterBank | None = None
        self.kind_at = -1
        self.type: LowLevelType | None = None


class Template:
    """`virtuals` and `names` are in the order of the text, `ties` are pairs of operand indices."""

    __slots__ = (
        "accesses",
        "attachments",
        "flags",
        "names",
        "opcode",
        "operands",
        "ties",
        "virtuals",
    )

    def __init__(self, tree: Node, scope: Scope) -> None:
        definitions, head, rest, accesses = tree.children
        self.names: list[str] = []
        self.virtuals: list[VirtualUse] = []
        self.attachments: dict[str, str] = {}
        self.operands: list[Operand] = []
        tied_to: dict[int, Node] = {}
        for node in definitions.children:
            self._add_register(node, True, scope, tied_to)
        *keywords, name = head.children
        self.flags = sum({flags.BY_KEYWORD[keyword.text] for keyword in keywords})
        self.opcode = scope.vocabulary.opcode(name.text, name.at)
        for node in rest.children:
            self._add_operand(node, scope, tied_to)
        self.accesses = tuple([read_access(node, scope) for node in accesses.children])
        if not self.opcode.is_variadic and not self.opcode.is_call:
            self._check_implicit_operands(scope, _end_of(rest if rest.children else name))
        self.ties: list[tuple[int, int]] = []
        self._arrange()
        nodes = definitions.children + rest.children
        for use, token in tied_to.items():
            self._add_written_tie(integer(token, 32), use, nodes[use].at)

    def _add_operand(self, node: Node, scope: Scope, tied_to: dict[int, Node]) -> None:
        if node.kind == "attachment":
            keyword, value = node.children
            self.attachments[keyword.text] = _attachment(keyword.text, value, scope)
        elif self.attachments:
            raise Fault("expected '::' or the end of the instruction", node.at)
        elif node.kind == "register":
            self._add_register(node, False, scope, tied_to)
        elif node.kind == "mnemonic":
            number = scope.hooks.parse_mnemonic(self.opcode.name, node.children[0].text)
            if number is None:
                raise Fault(f"{self.opcode.name} has no such mnemonic", node.at)
            self.operands.append(ImmOperand(number))
        else:
            self.operands.append(read_operand(node, scope))

    def _add_register(self, node: Node, is_def: bool, scope: Scope, ties: dict[int, Node]) -> None:
        operand = RegOperand(0, 0, is_def)
        virtual: VirtualUse | None = None
        for part in node.children:
            kind = part.kind
            if kind == "register_flag":
                _set_flag(operand, part.children[0])
            elif kind == "VIRTUAL":
                if part.text[1:].isdigit() and (len(part.text) > 11 or int(part.text[1:]) >> 32):
                    raise Fault("expected 32-bit integer (too large)", part.at)
                operand.reg, virtual = FIRST_VIRTUAL, VirtualUse(_end_of(node))
                virtual.index, virtual.says_more = len(self.operands), operand.is_def
                self.names.append(part.text[1:])
                self.virtuals.append(virtual)
            elif kind == "PHYSICAL":
                operand.reg = scope.vocabulary.register(part.text[1:], part.at)
            elif kind == "tied":
                if operand.is_def:
                    raise Fault("tied-def not supported for defs", part.at + 1)
                ties[len(self.operands)] = part.children[0]
            elif kind != "NO_NAME":
                _qualify(operand, virtual, part, scope)
        if operand.is_kill and operand.is_def:
            raise Fault("cannot have a killed def operand", _end_of(node))
        if operand.is_dead and not operand.is_def:
            raise Fault("cannot have a dead use operand", _end_of(node))
        self.operands.append(operand)

    def _check_implicit_operands(self, scope: Scope, end: int) -> None:
        opcode, target = self.opcode, scope.function.target
        for is_def, wanted in (True, opcode.implicit_defs), (False, opcode.implicit_uses):
            given = [
                o.reg for o in self.operands if isinstance(o, RegOperand) and o.is_def == is_def
            ]
            for reg in wanted:
                if reg not in given and scope.hooks.narrowed_implicit(reg) not in given:
                    operand = (
                        f"{'implicit-def' if is_def else 'implicit'} ${target.register_name(reg)}"
                    )
                    raise Fault(f"missing implicit register operand '{operand}'", end)

    def _arrange(self) -> None:
        """Put explicit operands first, and give them the constraints that the opcode declares."""
        written = self.operands
        if not self.opcode.is_inline_asm:
            self.operands = sorted(
                written, key=lambda o: isinstance(o, RegOperand) and o.is_implicit
            )
            for virtual in self.virtuals if self.operands != written else ():
                virtual.index = self.operands.index(written[virtual.index])
        for index, (operand, info) in enumerate(
            zip(self.operands, self.opcode.operands, strict=False)
        ):
            if isinstance(operand, RegOperand) and not operand.is_implicit:
                operand.is_early_clobber |= info.is_early_clobber and operand.is_def
                partner = self.operands[info.tied_to] if info.tied_to >= 0 else None
                if isinstance(partner, RegOperand) and not operand.is_def:
                    self.ties.append((info.tied_to, index))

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


def _end_of(node: Node) -> int:
    """The offset just after it."""
    closers = 0
    while node.children:
        closers += (node.kind in ("type", "tied")) + (
            node.kind == "type" and len(node.children) > 1
        )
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


def _qualify(operand: RegOperand, virtual: VirtualUse | None, part: Node, scope: Scope) -> None:
    """Apply a sub-register, a class or a type."""
    name, vocabulary = part.children[0], scope.vocabulary
    if part.kind == "subreg":
        operand.subreg = vocabulary.subreg(name.text, name.at, "use of unknown subregister index")
        if virtual is None:
            raise Fault("subregister index expects a virtual register", _end_of(part))
    elif virtual is None:
        if part.kind == "class":
            raise Fault("register class specification expects a virtual register", part.at)
        raise Fault("unexpected type on physical register", part.at)
    elif part.kind == "class":
        virtual.kind, virtual.kind_at = vocabulary.class_or_bank(name.text, name.at), name.at
        virtual.says_more = True
    else:
        virtual.type, virtual.says_more = vocabulary.type(part), True


def _attachment(keyword: str, value: Node, scope: Scope) -> str:
    if value.kind == "MC_SYMBOL":
        return mc_symbol(value)
    if value.kind == "INT":
        return str(integer(value, 32))
    if value.kind == "GLOBAL":
        return global_name(value, scope)
    if value.kind == "LOCATION":
        return _location(value, scope)
    definition = scope.metadata_node(value.text, value.at)
    if keyword == "debug-location" and "!DILocation(" not in definition:
        raise Fault("referenced metadata is not a DILocation", value.at)
    return value.text


def _location(token: Node, scope: Scope) -> str:
    for name in re.finditer(r"(\w+):", token.text):
        if name[1] not in _LOCATION_FIELDS:
            raise Fault(f"invalid DILocation argument '{name[1]}'", token.at + name.start())
    for field in ("line", "scope"):
        if f"{field}:" not in token.text:
            what = "line number" if field == "line" else "a scope"
            raise Fault(f"DILocation requires {what}", token.at + len(token.text))
    for reference in re.finditer(r"![0-9]+", token.text):
        scope.metadata_node(reference[0], token.at + reference.start())
    spaced = re.sub(r"\s*([:,])\s*", r"\1 ", token.text)
    return re.sub(r", (column: 0|isImplicitCode: false)\b", "", spaced)
