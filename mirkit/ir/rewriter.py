"""Edits of several steps, each of which leaves use lists, flags and debug values right."""

from __future__ import annotations

from mirkit.ir.builder import Builder, InsertPoint
from mirkit.ir.effects import is_dead
from mirkit.ir.function import MachineFunction
from mirkit.ir.instruction import Instruction
from mirkit.ir.operands import is_virtual


class Rewriter:
    """The function's listeners hear of every step."""

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.registers = function.registers
        self.target = function.target

    def before(self, instr: Instruction) -> Builder:
        return Builder(InsertPoint.before(instr), instr)

    def after(self, instr: Instruction) -> Builder:
        return Builder(InsertPoint.after(instr), instr)

    def erase(self, instr: Instruction) -> None:
        """With its bundle. Debug values follow a copy to its source, or else become undefined."""
        members = [instr] if instr.is_inside_bundle else list(instr.bundle())
        for member in members:
            member.erase()
            for result in member.defs():
                if is_virtual(result.reg) and not self.registers[result.reg].defs:
                    self._release_debug_uses(result.reg, member)

    def _release_debug_uses(self, reg: int, definition: Instruction) -> None:
        source = definition.reg_operand(1) if definition.opcode.is_copy else None
        for watcher in self.registers.debug_uses(reg):
            watcher.set_reg(source.reg if source else 0)
            watcher.subreg = source.subreg if source else 0

    def erase_if_dead(self, instr: Instruction) -> bool:
        """Then do the same for the definitions of its inputs. True if it has gone."""
        pending = [instr]
        while pending:
            if (each := pending.pop()).is_placed and is_dead(each):
                inputs = [operand.reg for operand in each.uses() if is_virtual(operand.reg)]
                self.erase(each)
                pending += filter(None, map(self.registers.definition, inputs))
        return not instr.is_placed

    def replace(self, old: Instruction, new: Instruction, /) -> None:
        """Put `new`, which may be beside it already, in the place and the slot of `old`."""
        if not new.is_placed:
            old.insert_before(new)
        for listener in self.function.listeners:
            listener.replacing(old, new)
        old.erase()

    def replace_register(self, old: int, new: int, clears_kills: bool = True) -> bool:
        """Make the uses of one SSA value read another. False if no class or type suits both."""
        registers = self.registers
        was, now = registers[old], registers[new]
        if was.type != now.type or (was.reg_class is None) != (now.reg_class is None):
            return False
        if was.bank is not now.bank or (
            was.reg_class and not registers.constrain(new, was.reg_class)
        ):
            return False
        for operand in registers.uses(old) + registers.debug_uses(old):
            operand.set_reg(new)
        if clears_kills:
            registers.clear_kill_flags(new)
        for definition in now.defs:
            definition.is_dead = False
        return True

    def move(self, instr: Instruction, point: InsertPoint) -> None:
        """Which read of its inputs is the last may change, so their kill flags go."""
        point.block.move(point.next, instr)
        for operand in instr.uses():
            self.registers.clear_kill_flags(operand.reg)

    def morph(self, instr: Instruction, opcode: str, keep: int | None = None) -> Instruction:
        """Give it another opcode, and drop all but its first `keep` operands."""
        instr.set_opcode(self.target.opcode(opcode))
        while keep is not None and len(instr.operands) > keep:
            instr.remove_operand(len(instr.operands) - 1)
        return instr
