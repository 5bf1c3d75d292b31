"""A machine instruction: an opcode and operands, linked into a block."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from mirkit import spelling
from mirkit.errors import MirkitError, Position
from mirkit.ir.operands import FIRST_VIRTUAL, BlockOperand, ImmOperand, Operand, RegOperand

if TYPE_CHECKING:
    from mirkit.description import Opcode
    from mirkit.ir.block import Block
    from mirkit.ir.function import MachineFunction
    from mirkit.ir.memory import MemoryOperand


class Instruction:
    """Read `operands` and `reg_operands` freely; change them by the methods, which keep use lists.

    The constructor takes the operands as they are. `build` adds what the opcode implies.
    `attachments` holds `pre-instr-symbol`, `pcsections` and the like, by MIR's keyword.
    """

    __slots__ = (
        "attachments",
        "block",
        "debug_location",
        "debug_number",
        "flags",
        "is_inside_bundle",
        "is_placed",
        "line",
        "memory_operands",
        "next",
        "opcode",
        "operands",
        "prev",
        "reg_operands",
    )
    block: Block
    """The block that holds it, or that last did where `is_placed` is false."""

    def __init__(self, opcode: Opcode, operands: list[Operand], flags: int = 0, line: int = 0):
        self.opcode = opcode
        self.operands = operands
        self.flags = flags
        self.line = line
        self.memory_operands: tuple[MemoryOperand, ...] = ()
        self.debug_location = ""
        self.debug_number = 0
        self.attachments: dict[str, str] | None = None
        self.is_inside_bundle = False
        self.is_placed = False
        self.prev: Instruction | None = None
        self.next: Instruction | None = None
        self.reg_operands: list[RegOperand] = []
        for operand in operands:
            if isinstance(operand, RegOperand):
                operand.instr = self
                self.reg_operands.append(operand)

    @property
    def function(self) -> MachineFunction:
        return self.block.function

    def position(self, operand: int | None = None) -> Position | None:
        """Where the instruction, or its operand of that index, stands in the file that was read."""
        source = self.function.source
        return source.locate(self.line, operand) if source is not None and self.line else None

    def will_change(self) -> None:
        """Tell the function's listeners. The methods that change it do so themselves."""
        if self.is_placed:
            for listener in self.block.function.operand_listeners:
                listener.changing(self)

    def set_opcode(self, opcode: Opcode) -> None:
        """The operands stay as they are."""
        self.will_change()
        self.opcode = opcode

    # Operands

    def reg_operand(self, index: int) -> RegOperand:
        operand = self.operands[index]
        if not isinstance(operand, RegOperand):
            raise self._wrong_kind(index, "a register")
        return operand

    def reg(self, index: int) -> int:
        return self.reg_operand(index).reg

    def imm(self, index: int) -> int:
        operand = self.operands[index]
        if not isinstance(operand, ImmOperand):
            raise self._wrong_kind(index, "an immediate")
        return operand.value

    def _wrong_kind(self, index: int, kind: str) -> MirkitError:
        message = f"operand {index} of {self.opcode.name} is not {kind}"
        return MirkitError(message, self.position(index) if self.is_placed else None)

    def named(self, name: str) -> Operand | None:
        """The operand that the target calls `name`, such as `src0_modifiers`."""
        index = self.opcode.operand_index(name)
        return self.operands[index] if 0 <= index < len(self.operands) else None

    def defs(self) -> list[RegOperand]:
        return [operand for operand in self.reg_operands if operand.is_def]

    def uses(self) -> list[RegOperand]:
        return [operand for operand in self.reg_operands if not operand.is_def]

    def explicit_defs(self) -> list[RegOperand]:
        """The definitions that stand before the `=`."""
        found = []
        for operand in self.operands:
            if not isinstance(operand, RegOperand) or not operand.is_def or operand.is_implicit:
                break
            found.append(operand)
        return found

    def explicit_operands(self) -> list[Operand]:
        return [op for op in self.operands if not (isinstance(op, RegOperand) and op.is_implicit)]

    def add_operand(self, operand: Operand) -> None:
        """Append it, but before the implicit registers if it is explicit."""
        index = len(self.operands)
        if not (_is_implicit(operand) or self.opcode.is_inline_asm):
            while index and _is_implicit(self.operands[index - 1]):
                index -= 1
        self.insert_operand(index, operand)

    def insert_operand(self, index: int, operand: Operand) -> None:
        self.will_change()
        self.operands.insert(index, operand)
        if isinstance(operand, RegOperand):
            operand.instr = self
            later = sum(isinstance(other, RegOperand) for other in self.operands[index + 1 :])
            self.reg_operands.insert(len(self.reg_operands) - later, operand)
            if self.is_placed:
                self.function.registers.track(operand)

    def remove_operand(self, index: int) -> Operand:
        self.will_change()
        operand = self.operands.pop(index)
        if isinstance(operand, RegOperand):
            operand.untie()
            self.reg_operands.remove(operand)
            if self.is_placed:
                self.function.registers.untrack(operand)
        return operand

    def set_operand(self, index: int, operand: Operand) -> None:
        self.remove_operand(index)
        self.insert_operand(index, operand)

    def replace_block(self, old: Block, new: Block) -> None:
        """In the operands of a branch or a PHI. Edges stay as they are."""
        for index, operand in enumerate(self.operands):
            if isinstance(operand, BlockOperand) and operand.block is old:
                self.set_operand(index, BlockOperand(new, operand.target_flags))

    # Registers

    def reads(self, reg: int) -> bool:
        """Whether it needs the earlier value of exactly this register."""
        partly_defined = wholly_defined = False
        for operand in self.reg_operands:
            if operand.reg != reg:
                continue
            if not operand.is_def:
                if not operand.is_undef:
                    return True
            elif operand.subreg and not operand.is_undef:
                partly_defined = True
            else:
                wholly_defined = True
        return partly_defined and not wholly_defined

    def defines(self, reg: int) -> bool:
        """Whether it writes exactly this register, whole or in part."""
        for operand in self.reg_operands:  # noqa: SIM110, since a generator takes twice as long
            if operand.is_def and operand.reg == reg:
                return True
        return False

    def key(self) -> Hashable:
        """Equal for two that do the same to the same inputs, into any virtual registers."""
        entries = self.function.registers.entries
        operands: list[object] = [
            (operand.subreg, entries[operand.reg].type)
            if isinstance(operand, RegOperand) and operand.is_def and operand.reg >= FIRST_VIRTUAL
            else (type(operand), operand.key())
            for operand in self.operands
        ]
        return self.opcode, self.flags, self.memory_operands, tuple(operands)

    # Place

    def bundle_head(self) -> Instruction:
        """The first instruction of its bundle; itself if it is in none."""
        head = self
        while head.is_inside_bundle and head.prev is not None:
            head = head.prev
        return head

    def bundle(self) -> Iterator[Instruction]:
        """This instruction, and those bundled after it."""
        yield self
        member = self.next
        while member is not None and member.is_inside_bundle:
            yield member
            member = member.next

    @property
    def is_bundled(self) -> bool:
        return self.is_inside_bundle or (self.next is not None and self.next.is_inside_bundle)

    def insert_before(self, instr: Instruction) -> Instruction:
        """Put `instr` before this instruction, and return it."""
        return self.block.insert(self, instr)

    def insert_after(self, instr: Instruction) -> Instruction:
        """Put `instr` after this instruction, and return it."""
        return self.block.insert(self.next, instr)

    def erase(self) -> None:
        """Take it out of its block and the use lists. It may be inserted again."""
        self.block.remove(self)

    def copy(self) -> Instruction:
        """An equal instruction that is in no block and has no debug number."""
        twin = Instruction(self.opcode, [operand.copy() for operand in self.operands], self.flags)
        twin.line = self.line
        twin.memory_operands = self.memory_operands
        twin.debug_location = self.debug_location
        twin.attachments = self.attachments and dict(self.attachments)
        for operand, copied in zip(self.reg_operands, twin.reg_operands, strict=True):
            if operand.tied is not None:
                copied.tied = twin.reg_operands[self.reg_operands.index(operand.tied)]
        return twin

    def __str__(self) -> str:
        if not hasattr(self, "block"):
            return self.opcode.name
        return spelling.printer(self)

    def __repr__(self) -> str:
        return f"<Instruction {self}>"


def _is_implicit(operand: Operand) -> bool:
    return isinstance(operand, RegOperand) and operand.is_implicit


def build(opcode: Opcode, *operands: Operand | int, at: Instruction | None = None) -> Instruction:
    """A new instruction, with the opcode's implicit registers, ties and early clobbers.

    An integer is an immediate. `at` lends its debug location and its line in the file.
    """
    complete: list[Operand] = []
    implicit: list[Operand] = []
    for given in operands:
        if isinstance(given, int):
            complete.append(ImmOperand(given))
        elif isinstance(given, RegOperand) and given.is_implicit:
            implicit.append(given)
        else:
            complete.append(given)
    for index in opcode.constrained:
        if index < len(complete) and isinstance(operand := complete[index], RegOperand):
            info = opcode.operands[index]
            operand.is_early_clobber |= info.is_early_clobber
            partner = complete[info.tied_to] if info.tied_to >= 0 else None
            if isinstance(partner, RegOperand) and not operand.is_def:
                operand.tie(partner)
    for reg in opcode.implicit_defs:
        complete.append(RegOperand(reg, 0, True, True))
    for reg in opcode.implicit_uses:
        complete.append(RegOperand(reg, 0, False, True))
    complete += implicit
    instr = Instruction(opcode, complete)
    if at is not None:
        instr.debug_location = at.debug_location
        instr.line = at.line
    return instr
