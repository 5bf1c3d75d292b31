"""The first and the last point of a block at which a register can be copied or stored."""

from __future__ import annotations

from mirkit.analysis import LiveRange, SlotIndexes
from mirkit.analysis.slot_indexes import DEAD
from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import Block, Instruction, MachineFunction, effects

_MARKERS = effects.LABELS | {"CFI_INSTRUCTION", "PHI", "PSEUDO_PROBE"}


class InsertionPoints:
    """A point is the instruction before which to insert, or None for the end of the block."""

    def __init__(self, function: MachineFunction) -> None:
        self._indexes = function.analysis(SlotIndexes)
        self._hooks = function.target.hooks(AllocationHooks)

    def first_instruction(self, block: Block, reg: int = 0) -> Instruction | None:
        """It is after labels and the target's prologue."""
        instr = block.first
        while instr is not None:
            is_marker = instr.opcode.name in _MARKERS or instr.opcode.is_debug
            if not (
                is_marker or instr.is_inside_bundle or self._hooks.is_block_prologue(instr, reg)
            ):
                return instr
            instr = instr.next
        return None

    def first_slot(self, block: Block) -> int:
        return self._slot(self.first_instruction(block), block)

    def last_instruction(self, live: LiveRange, block: Block) -> Instruction | None:
        """It is before the terminators; or before a call that may throw to where `live` is."""
        indexes = self._indexes
        pads = [
            b
            for b in block.successors
            if b.attributes and (b.is_landing_pad or b.is_inline_asm_target)
        ]
        if pads and any(live.is_live_at(indexes.starts[pad]) for pad in pads):
            throws = any(pad.is_landing_pad for pad in pads)
            value = live.value_before(indexes.ends[block])
            for instr in reversed(block):
                if (throws and instr.opcode.is_call) or instr.opcode.name == "INLINEASM_BR":
                    # A value that is defined below the call does not take the exceptional edge.
                    # A pointer that a statepoint relocates does.
                    below = indexes[instr] + (DEAD if instr.opcode.name == "STATEPOINT" else 0)
                    if value is not None and not below <= value.slot < indexes.ends[block]:
                        return instr.bundle_head()
                    break
        return block.first_terminator()

    def last_slot(self, live: LiveRange, block: Block) -> int:
        return self._slot(self.last_instruction(live, block), block)

    def _slot(self, point: Instruction | None, block: Block) -> int:
        return self._indexes.ends[block] if point is None else self._indexes[point]
