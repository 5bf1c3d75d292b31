"""What the names in one function's text refer to."""

from __future__ import annotations

from mirkit.description import RegisterBank, RegisterClass
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import Block, MachineFunction, RegisterEntry, StackObject
from mirkit.syntax.ir_module import IRBody, IRModule, references_in
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault
from mirkit.syntax.vocabulary import Vocabulary

_MAX_DIGITS = 10


class Scope:
    """Virtual registers are created, and so numbered, in the order of their first mention."""

    def __init__(self, function: MachineFunction, ir: IRModule, vocabulary: Vocabulary) -> None:
        self.function = function
        self.entries = function.registers.entries
        self.ir = ir
        self.vocabulary = vocabulary
        self.hooks = function.target.hooks(SyntaxHooks)
        self.virtuals: dict[str, int] = {}
        self.generic: set[RegisterEntry] = set()
        """The registers that have been declared to have neither class nor bank."""
        self.blocks: dict[int, Block] = {}
        self.stack: dict[int, StackObject] = {}
        self.fixed_stack: dict[int, StackObject] = {}
        self.constants: dict[int, int] = {}
        self.jump_tables: dict[int, int] = {}
        self.metadata: dict[str, str] = {}
        self._ir_body: IRBody | None = None

    @property
    def ir_body(self) -> IRBody:
        if self._ir_body is None:
            self._ir_body = self.ir.body(self.function.name)
        return self._ir_body

    def virtual(self, name: str) -> int:
        """The register that is written `%name`."""
        reg = self.virtuals.get(name)
        if reg is None:
            is_number = name.isdecimal()
            if is_number and name[0] == "0" and name != "0":
                return self.virtual(name.lstrip("0") or "0")
            reg = self.virtuals[name] = self.function.registers.create()
            entry = self.entries[reg]
            entry.spelling = f"%{name}"
            if not is_number:
                entry.name = name
        return reg

    def declare(self, entry: RegisterEntry, kind: RegisterClass | RegisterBank | None) -> str:
        """Give a register its class, its bank, or for None neither. Returns any objection."""
        is_generic = entry.bank is not None or entry in self.generic
        if isinstance(kind, RegisterClass):
            if is_generic:
                return "register class specification on generic register"
            if entry.reg_class is not None and entry.reg_class is not kind:
                return f"conflicting register classes, previously: {entry.reg_class.llvm_name}"
            entry.reg_class = kind
        elif entry.reg_class is not None:
            return "register bank specification on normal register"
        elif is_generic and entry.bank is not kind:
            return "conflicting generic register banks"
        elif kind is None:
            self.generic.add(entry)
        else:
            entry.bank = kind
        return ""

    def block(self, token: Node) -> Block:
        number, name = number_and_name(token)
        block = self.blocks.get(number)
        if block is None:
            raise Fault(f"use of undefined machine basic block #{number}", token.at)
        if name and name != block.name:
            raise Fault(f"the name of machine basic block #{number} isn't '{name}'", token.at)
        return block

    def stack_object(self, token: Node) -> StackObject:
        number, name = number_and_name(token)
        if token.kind == "FIXED_STACK":
            if number not in self.fixed_stack:
                message = f"use of undefined fixed stack object '%fixed-stack.{number}'"
                raise Fault(message, token.at)
            return self.fixed_stack[number]
        if number not in self.stack:
            raise Fault(f"use of undefined stack object '%stack.{number}'", token.at)
        if name and name != self.stack[number].name:
            message = f"the name of the stack object '%stack.{number}' isn't '{name}'"
            raise Fault(message, token.at)
        return self.stack[number]

    def metadata_node(self, reference: str, at: int) -> str:
        """The text that defines a node such as `!3`. That of an address is lost, and empty."""
        if reference.startswith("<"):
            return ""
        text = self.ir.metadata(reference) or self.metadata.get(reference)
        if text is None:
            raise Fault(f"use of undefined metadata '{reference}'", at)
        return text

    def adopt(self, reference: str) -> str:
        """Make the function own a node, and those under it, that the IR defines but never uses."""
        pending = [reference]
        while pending:
            name = pending.pop()
            text = self.ir.metadata(name)
            if text and name not in self.metadata and not self.ir.uses_metadata(name):
                self.metadata[name] = text.strip()
                pending += references_in(text)
        return reference


def number_and_name(token: Node) -> tuple[int, str]:
    """The two parts of a token such as `%bb.3.exit`."""
    digits, _, name = token.text.partition(".")[2].partition(".")
    if len(digits) > _MAX_DIGITS or (number := int(digits)) >> 32:
        raise Fault("expected 32-bit integer (too large)", token.at)
    return number, name
