"""X86's instructions with a memory operand, by the description's fold tables."""

from __future__ import annotations

import re
from typing import ClassVar, Final, NamedTuple

from mirkit.hooks.commuting import Commuting
from mirkit.hooks.constraints import narrowed_by
from mirkit.hooks.folding import Folding
from mirkit.hooks.registers import realigns_stack
from mirkit.hooks.spills import Spills
from mirkit.ir import (
    FrameOperand,
    ImmOperand,
    Instruction,
    Operand,
    RegOperand,
    StackObject,
    flags,
    is_virtual,
    use,
)

from . import ARCHITECTURE
from .subtarget import stack_alignment

_ADDRESS_LENGTH: Final = 5
# The flags of a fold table's entry.
_STORES: Final = ARCHITECTURE.constants["TB_FOLDED_STORE"]
_ALIGNMENT_SHIFT: Final = ARCHITECTURE.constants["TB_ALIGN_SHIFT"]
_ALIGNMENT_MASK: Final = ARCHITECTURE.constants["TB_ALIGN_MASK"]

_COMPARISONS: Final = {f"TEST{n}rr": f"CMP{n}ri" for n in (8, 16, 32)} | {"TEST64rr": "CMP64ri32"}
_TWO_ACCESSES: Final = re.compile(r"(CALL|PUSH)\d+r")
_SCALAR_LOAD: Final = re.compile(r"V?MOVS([SDH])Z?rm(_alt)?")
# These keep a part of their destination, so with a load they would wait for its last writer.
_MERGING: Final = re.compile(r"(CVTS[SD]2S[SD]rr|(RCP|RSQRT|SQRT)S[SD]r|ROUNDS[SD]ri)(_Int)?")
_MERGING_INPUT: Final = re.compile(
    r"V(CVTS[SDH]2S[SDH]|(RCP|RSQRT)(14|28)?S[SDH]|(SQRT|ROUND|RNDSCALE|GETEXP|GETMANT|REDUCE)S[SDH])"
    r"Z?r[rib]*(_Int)?"
)
_FALSE_DEPENDENCIES: Final = {
    "POPCNT": "false-deps-popcnt",
    "LZCNT": "false-deps-lzcnt-tzcnt",
    "TZCNT": "false-deps-lzcnt-tzcnt",
}


class _Place(NamedTuple):
    """Memory of `size` bytes, or of just the size that is needed for 0."""

    address: list[Operand]
    size: int
    alignment: int


class X86Folding(Folding):
    folds_subregs: ClassVar[bool] = True

    def fold_slot(
        self, instr: Instruction, operands: list[RegOperand], slot: StackObject
    ) -> Instruction | None:
        folded = self._fold_object(instr, operands, slot)
        if folded is not None:
            folded.memory_operands = (*instr.memory_operands, self.slot_access(operands, slot))
        return folded

    def fold_load(
        self, instr: Instruction, operands: list[RegOperand], load: Instruction
    ) -> Instruction | None:
        spills = self.target.hooks(Spills)
        if any(operand.subreg for operand in operands) or load.reg_operands[0].subreg:
            return None
        if not spills.is_spill_opcode(load.opcode.name) or _reads_beyond(instr, load):
            return None
        folded = None
        if access := spills.stack_load(load):
            folded = self._fold_object(instr, operands, access.slot)
        elif len(load.memory_operands) == 1:
            address = load.operands[1 : 1 + _ADDRESS_LENGTH]
            folded = self._fold(
                instr, operands, _Place(address, 0, load.memory_operands[0].alignment)
            )
        if folded is not None:
            folded.memory_operands = instr.memory_operands + load.memory_operands
        return folded

    def _fold_object(
        self, instr: Instruction, operands: list[RegOperand], slot: StackObject
    ) -> Instruction | None:
        # Zeroing the lower half of a fresh register is as good as zeroing the whole slot.
        is_zeroed = instr.opcode.name == "MOV32r0" and not operands[0].reads
        for operand in () if is_zeroed else operands:
            if operand.subreg and (operand.is_def or self.target.subreg_offset(operand.subreg)):
                return None
        alignment, usual = slot.alignment, stack_alignment(self.target)
        if alignment > usual and not realigns_stack(instr.function, usual):
            alignment = usual
        address: list[Operand] = [FrameOperand(slot), ImmOperand(1), use(0), ImmOperand(0), use(0)]
        return self._fold(instr, operands, _Place(address, slot.size, alignment))

    def _fold(
        self, instr: Instruction, operands: list[RegOperand], place: _Place
    ) -> Instruction | None:
        name = instr.opcode.name
        if self._is_slower_folded(instr):
            return None
        if name == "MOV32r0":
            store = "MOV32mi" if place.size == 4 else "MOV64mi32"
            address = [operand.copy() for operand in place.address]
            return instr.insert_before(instr.function.build(store, *address, 0, at=instr))
        if len(operands) == 2 and name in _COMPARISONS:
            comparison = instr.copy()
            comparison.set_opcode(self.target.opcode(_COMPARISONS[name]))
            comparison.set_operand(1, ImmOperand(0))
            return self._by_table(instr, comparison, 0, place)
        if len(operands) != 1:
            return None
        index = operands[0].index
        return self._by_table(instr, instr, index, place) or self._commuted(instr, index, place)

    def _commuted(self, instr: Instruction, index: int, place: _Place) -> Instruction | None:
        commuting = self.target.hooks(Commuting)
        other = commuting.partner(instr, index)
        if other is None or instr.reg_operand(index).tied or instr.reg_operand(other).tied:
            return None
        swapped = instr.insert_before(instr.copy())
        commuting.commute(swapped, index, other)
        swapped.erase()
        return self._by_table(instr, swapped, other, place)

    def _by_table(
        self, instr: Instruction, model: Instruction, index: int, place: _Place
    ) -> Instruction | None:
        """Insert before `instr` a `model` that has the address for its operand at `index`."""
        target, operands = self.target, model.operands
        pair = [operand.reg for operand in operands[:2] if isinstance(operand, RegOperand)]
        updates = index == 0 and model.opcode.num_defs > 0 and pair == [model.reg(0)] * 2
        entry = target.opcode_details("fold_tied" if updates else f"fold{index}", model.opcode)
        rc = target.operand_class(model.opcode, index)
        if (
            entry is None
            or rc is None
            or place.alignment < 1 << ((entry["flags"] & _ALIGNMENT_MASK) >> _ALIGNMENT_SHIFT)
        ):
            return None
        stores = updates or (index == 0 and entry["flags"] & _STORES)
        if place.size and (8 * place.size != rc.size if stores else 8 * place.size < rc.size):
            return None
        parts = [*operands[:index], *place.address, *operands[index + 1 + updates :]]
        folded = Instruction(target.opcode(entry["opcode"]), [part.copy() for part in parts])
        folded.flags = 0 if updates else instr.flags & flags.NO_FP_EXCEPTION
        folded.debug_location, folded.line = instr.debug_location, instr.line
        _apply_constraints(instr.insert_before(folded))
        return folded

    def _is_slower_folded(self, instr: Instruction) -> bool:
        name, attributes = instr.opcode.name, instr.function.ir.attributes
        if _TWO_ACCESSES.fullmatch(name):
            return self.target.has_feature("slow-two-mem-ops") and "minsize" not in attributes
        if "optsize" in attributes or "minsize" in attributes:
            return False
        if _MERGING_INPUT.fullmatch(name):
            merged = instr.reg_operand(1)
            definition = instr.function.registers.definition(merged.reg)
            return merged.is_undef or (
                definition is not None and definition.opcode.name == "IMPLICIT_DEF"
            )
        feature = _FALSE_DEPENDENCIES.get(name.removesuffix("32rr").removesuffix("64rr"), "")
        return _MERGING.fullmatch(name) is not None or self.target.has_feature(feature)


def _reads_beyond(user: Instruction, load: Instruction) -> bool:
    """Whether the load fills a vector register with one scalar, and the user needs the rest."""
    scalar = _SCALAR_LOAD.fullmatch(load.opcode.name)
    if scalar is None:
        return False
    is_wider = (
        load.function.registers.class_of(load.reg(0)).size > {"H": 16, "S": 32, "D": 64}[scalar[1]]
    )
    return is_wider and not re.search(rf"S{scalar[1]}(2S[A-Z\d]+)?Z?r\w*_Int", user.opcode.name)


def _apply_constraints(instr: Instruction) -> None:
    registers = instr.function.registers
    for operand, info in zip(instr.operands, instr.opcode.operands, strict=False):
        if isinstance(operand, RegOperand):
            if info.tied_to >= 0:
                operand.tie(instr.reg_operand(info.tied_to))
            if is_virtual(operand.reg) and (
                rc := narrowed_by(operand, registers.class_of(operand.reg))
            ):
                registers.set_class(operand.reg, rc)
