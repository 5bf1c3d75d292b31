"""Sets the killed and dead flags of physical registers before allocation, a block at a time.

The walk remembers the last definition and the last use of each register and of each of its parts.
A value ends when the register is defined again, clobbered by a call, or left at the block's end.
Where a register is written and read in different pieces, implicit operands are added that say so:

    $eax = ...                dead $eax = ..., implicit-def $al
    USE $al           →       USE killed $al
"""

from __future__ import annotations

from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.description import RegisterMask
from mirkit.ir import Block, Instruction, MachineFunction, MaskOperand, RegOperand, is_physical
from mirkit.ir.liveness_flags import mark_dead, mark_killed


class PhysicalKills:
    def __init__(self, function: MachineFunction) -> None:
        self._target = function.target
        self._reserved = function.analysis(reserved_registers)
        self._last_def: dict[int, Instruction] = {}
        self._last_use: dict[int, Instruction] = {}
        self._places: dict[Instruction, int] = {}

    def mark(self, block: Block) -> None:
        self._last_def, self._last_use, self._places = {}, {}, {}
        for instr in block.listed():
            if not (instr.is_inside_bundle or instr.opcode.is_debug):
                self._places[instr] = len(self._places)
                self._visit(instr)
        # Only a register that no allocator could choose may be live out before allocation.
        live_out = {
            reg
            for successor in block.successors
            if not successor.is_landing_pad
            for reg, _ in successor.live_ins
            if not self._target.is_allocatable(reg)
        }
        for reg in self._mentioned():
            if reg not in live_out:
                self._end_with_parts(reg, None)

    def _mentioned(self) -> list[int]:
        return sorted(self._last_def.keys() | self._last_use.keys())

    def _is_mentioned(self, reg: int) -> bool:
        return reg in self._last_def or reg in self._last_use

    def _with_parts(self, reg: int) -> tuple[int, ...]:
        return (reg, *self._target.subregs(reg))

    def _visit(self, instr: Instruction) -> None:
        reads, writes = [], []
        for operand in instr.reg_operands:
            if is_physical(operand.reg) and operand.reg not in self._reserved:
                operand.is_kill = operand.is_dead = False
                if operand.is_def:
                    writes.append(operand.reg)
                elif operand.reads:
                    reads.append(operand.reg)
        for reg in reads:
            self._read(reg, instr)
        for mask in instr.operands if instr.opcode.is_call else ():
            if isinstance(mask, MaskOperand):
                self._clobber(mask.mask)
        for reg in writes:
            self._end_with_parts(reg, instr)
        for reg in writes:
            for part in self._with_parts(reg):
                self._last_def[part] = instr
                self._last_use.pop(part, None)

    def _read(self, reg: int, instr: Instruction) -> None:
        if reg not in self._last_use:
            definition = self._last_def.get(reg) or self._last_partial_def(reg, None)
            if definition is not None and not definition.defines(reg):
                definition.add_operand(RegOperand(reg, is_def=True, is_implicit=True))
        for part in self._with_parts(reg):
            self._last_use[part] = instr

    def _last_partial_def(self, reg: int, other_than: Instruction | None) -> Instruction | None:
        found = (self._last_def.get(part) for part in self._target.subregs(reg))
        # LLVM never finds the block's first instruction here.
        partial = [d for d in found if d is not None and d is not other_than and self._places[d]]
        return max(partial, key=self._places.__getitem__, default=None)

    def _clobber(self, mask: RegisterMask) -> None:
        mentioned = [reg for reg in self._mentioned() if mask.clobbers(reg)]
        for reg in mentioned:
            around = [other for other in mentioned if self._target.is_subreg(other, reg)]
            widest = max([reg, *around], key=lambda other: len(self._target.subregs(other)))
            self._end(widest, None)

    def _end_with_parts(self, reg: int, redefinition: Instruction | None) -> None:
        for part in self._with_parts(reg):
            if self._is_mentioned(part):
                self._end(part, redefinition)

    def _used_parts(self, reg: int) -> list[int]:
        """The parts that have been read and not written since `reg` was."""
        definition = self._last_def.get(reg)
        return [
            part
            for part in self._target.subregs(reg)
            if part in self._last_use and self._last_def.get(part, definition) is definition
        ]

    def _last_reference(self, reg: int) -> Instruction:
        own = self._last_use.get(reg) or self._last_def[reg]
        uses = [self._last_use[part] for part in self._used_parts(reg)]
        return max([own, *uses], key=self._places.__getitem__)

    def _end(self, reg: int, redefinition: Instruction | None) -> None:
        definition = self._last_def.get(reg)
        if definition is not None and reg not in self._last_use:
            mark_dead(definition, reg, add=True)
            self._keep_used_parts(reg, definition)
            return
        last = self._last_reference(reg)
        if last is not definition or last is redefinition:
            mark_killed(last, reg, add=True)
        elif partial := self._last_partial_def(reg, definition):
            partial.add_operand(RegOperand(reg, is_implicit=True, is_kill=True))
        else:
            mark_dead(last, reg, add=True)

    def _keep_used_parts(self, reg: int, definition: Instruction) -> None:
        used = {inner for part in self._used_parts(reg) for inner in self._with_parts(part)}
        for part in self._target.subregs(reg):
            if part in used:
                if not (self._last_def.get(part) is definition and definition.defines(part)):
                    definition.add_operand(RegOperand(part, is_def=True, is_implicit=True))
                mark_killed(self._last_reference(part), part, add=True)
                used.difference_update(self._target.subregs(part))
