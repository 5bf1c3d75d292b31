"""The instructions that save a register in a stack slot and bring it back."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from mirkit.description import RegisterClass
from mirkit.errors import Unsupported
from mirkit.hooks.patterns import Pattern, fill, match
from mirkit.hooks.traits import choice_for
from mirkit.ir import (
    Block,
    FrameOperand,
    ImmOperand,
    Instruction,
    MachineFunction,
    MemoryOperand,
    Operand,
    RegOperand,
    StackObject,
    build,
    is_virtual,
    scalar,
)
from mirkit.target import Hooks


class SpillOpcodes(NamedTuple):
    """How a class is spilled. `within` names the class that the opcodes narrow a register to.

    `patterns` are those of the store and the load, if the description gives them.
    """

    store: str
    load: str
    stack_id: str = "default"
    within: str = ""
    patterns: tuple[Pattern, ...] = ()


class StackAccess(NamedTuple):
    """A whole register that is stored to the start of a stack object, or loaded from there."""

    reg: int
    slot: StackObject


class Spills(Hooks):
    """By default, spills and reloads are those that the description gives.

    `reg` may be virtual or physical, `rc` is the class that it is spilled as, and `before` is None
    for the end of the block. A spill or a reload is always one instruction.
    """

    module: ClassVar[str] = "spills"
    stack_address_space: ClassVar[int] = 0

    def create_slot(self, function: MachineFunction, rc: RegisterClass) -> StackObject:
        alignment = rc.spill_alignment
        if alignment > self.stack_alignment() and not self.can_realign_stack(function):
            alignment = self.stack_alignment()
        return function.frame.create_spill_slot(rc.spill_size, alignment)

    def store(
        self,
        block: Block,
        before: Instruction | None,
        reg: int,
        kill: bool,
        slot: StackObject,
        rc: RegisterClass,
    ) -> Instruction:
        return self._insert(block, before, RegOperand(reg, is_kill=kill), slot, rc)

    def reload(
        self,
        block: Block,
        before: Instruction | None,
        reg: int,
        slot: StackObject,
        rc: RegisterClass,
    ) -> Instruction:
        return self._insert(block, before, RegOperand(reg, is_def=True), slot, rc)

    def stack_store(self, instr: Instruction) -> StackAccess | None:
        return self._access(instr) if instr.opcode.may_store and not instr.opcode.num_defs else None

    def stack_load(self, instr: Instruction) -> StackAccess | None:
        return self._access(instr) if instr.opcode.may_load and instr.opcode.num_defs else None

    # What a target overrides

    def stack_alignment(self) -> int:
        return self.target.choice("stack_alignment") or 16

    def can_realign_stack(self, function: MachineFunction) -> bool:
        is_allowed = "no-realign-stack" not in function.ir.attributes
        return is_allowed and choice_for(function, "can_realign") is not False

    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        """None for a class that cannot be spilled."""
        if not (spill := choice_for(function, f"spill {rc.name}")):
            return None
        store, load = spill["store"], spill["load"]
        return SpillOpcodes(store[0], load[0], spill["stack_id"], spill["within"], (store, load))

    def is_spill_opcode(self, name: str) -> bool:
        """Whether it only moves a register to or from memory, with the `operands` below."""
        return False

    def operands(
        self, function: MachineFunction, opcode: str, value: RegOperand, slot: StackObject
    ) -> list[Operand | int]:
        return [value, FrameOperand(slot)]

    def memory_operand(self, slot: StackObject, is_store: bool) -> MemoryOperand:
        size, space = scalar(8 * slot.size), self.stack_address_space
        return MemoryOperand(not is_store, is_store, size, slot, 0, slot.alignment, space)

    def finish(self, instr: Instruction, slot: StackObject) -> None:
        """Called with each new spill or reload once it is in its block."""

    def is_within(self, rc: RegisterClass, name: str) -> bool:
        return self.target.register_class(name).has_subclass(rc)

    def _insert(
        self,
        block: Block,
        before: Instruction | None,
        value: RegOperand,
        slot: StackObject,
        rc: RegisterClass,
    ) -> Instruction:
        function = block.function
        opcodes = self.opcodes(function, value.reg, rc, slot)
        name = opcodes and (opcodes.load if value.is_def else opcodes.store)
        opcode = self.target.find_opcode(name) if name else None
        if opcodes is None or opcode is None:
            raise Unsupported(
                f"in function '{function.name}': a register of class {rc.name} cannot be spilled"
            )
        if opcodes.within and is_virtual(value.reg):
            function.registers.constrain(value.reg, self.target.register_class(opcodes.within))
        slot.stack_id = opcodes.stack_id
        if opcodes.patterns:
            pattern = opcodes.patterns[value.is_def]
            operands = fill(self.target, pattern, value=value, slot=FrameOperand(slot))
        else:
            operands = self.operands(function, opcode.name, value, slot)
        instr = build(opcode, *operands)
        instr.memory_operands = (self.memory_operand(slot, not value.is_def),)
        self.finish(block.insert(before, instr), slot)
        return instr

    def _access(self, instr: Instruction) -> StackAccess | None:
        slots = [each.object for each in instr.operands if isinstance(each, FrameOperand)]
        if len(slots) != 1:
            return None
        if not self.is_spill_opcode(instr.opcode.name):
            return self._described_access(instr, slots[0])
        named = [each for each in instr.reg_operands if each.reg and not each.is_implicit]
        if not named or named[0].subreg:
            return None
        expected = self.operands(instr.function, instr.opcode.name, named[0], slots[0])
        is_plain = all(
            operand.same_as(ImmOperand(model) if isinstance(model, int) else model)
            for operand, model in zip(instr.operands, expected, strict=False)
            if not (isinstance(model, RegOperand) and model.reg and model is not named[0])
        )
        return StackAccess(named[0].reg, slots[0]) if is_plain else None

    def _described_access(self, instr: Instruction, slot: StackObject) -> StackAccess | None:
        for spill in self.target.description.records("spill_opcodes")[instr.opcode.name] or ():
            roles = match(instr, spill["store"]) or match(instr, spill["load"]) or {}
            value = roles.get("value")
            if spill["is_recognised"] and isinstance(value, RegOperand) and not value.subreg:
                return StackAccess(value.reg, slot)
        return None
