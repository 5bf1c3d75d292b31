"""The limits of the scalar and vector ALUs, above all that of the constant bus.

A vector instruction gets its scalar registers and its literal over one bus, which carries one value
before GFX10 and two since. Inline constants are part of the encoding, and travel free.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from mirkit.description import Opcode
from mirkit.hooks.verifier import Check
from mirkit.ir import (
    FIRST_VIRTUAL,
    BlockOperand,
    FrameOperand,
    ImmOperand,
    Instruction,
    Operand,
    RegOperand,
)
from mirkit.target import Target

from .. import encoding
from ..encoding import SGPR, class_of, files_of, fits_inline
from .operands import immediate

_WIDE_SHIFTS = (
    "V_LSHLREV_B64",
    "V_LSHRREV_B64",
    "V_ASHRREV_I64",
    "V_LSHL_B64",
    "V_LSHR_B64",
    "V_ASHR_I64",
)
# The two halves of a dual-issue instruction share the bus.
_SOURCES = ("src0", "src1", "src2", "src3", "src0X", "vsrc1X", "src0Y", "vsrc1Y")
_LANE_MOVES = ("V_READLANE_", "V_WRITELANE_", "SI_RESTORE_S32_FROM_VGPR", "SI_SPILL_S32_TO_VGPR")
_IMPLICIT_ON_BUS = ("vcc", "vcc_lo", "vcc_hi", "m0", "flat_scr")
_RELATIVE_MOVES = (
    "V_MOVRELS_B32_e32",
    "V_MOVRELS_B32_e64",
    "V_MOVRELD_B32_e32",
    "V_MOVRELD_B32_e64",
)
_ABSOLUTE_VALUE = 2


def checks_for(target: Target, opcode: Opcode) -> Iterator[Check]:
    flags, name = opcode.target_flags, opcode.name
    if name == "V_WRITELANE_B32":
        yield _lane_write
    elif flags & encoding.VALU:
        yield _ConstantBus(target, opcode).check
    if name in ("V_DIV_SCALE_F32_e64", "V_DIV_SCALE_F64_e64"):
        yield _division_scale
    if flags & (encoding.SOP2 | encoding.SOPC):
        yield _scalar_literals
    if flags & encoding.SOPK and opcode.operand_index("simm16") >= 0:
        yield _short_constant
    if name in _RELATIVE_MOVES:
        yield _relative_move
    if flags & encoding.VALU and not name.startswith(_LANE_MOVES):
        yield partial(_reads_exec, target.register("exec"))
    if name == "V_ACCVGPR_WRITE_B32_e64" and not target.has_feature("gfx90a-insts"):
        yield _accumulator_write
    if flags & encoding.SALU and target.has_feature("gfx1250-insts"):
        yield _scratch_base


def _is_literal(instr: Instruction, index: int) -> bool:
    operand = instr.operands[index]
    if isinstance(operand, ImmOperand):
        kind = instr.opcode.operands[index].type
        return not fits_inline(instr.function.target, operand.value, kind)
    return not isinstance(operand, (RegOperand, FrameOperand))


def _bus_limit(target: Target, opcode: Opcode) -> int:
    is_wide_shift = opcode.name.startswith(_WIDE_SHIFTS) and "_pseudo" not in opcode.name
    return 2 if target.has_feature("gfx10-insts") and not is_wide_shift else 1


def _is_on_bus(operand: RegOperand) -> bool:
    function = operand.instr.block.function
    if operand.is_def or files_of(function, operand.reg) != SGPR:
        return False
    return operand.reg >= FIRST_VIRTUAL or _uses_bus(function.target, operand.reg)


@cache
def _uses_bus(target: Target, reg: int) -> bool:
    if target.register_name(reg).startswith("sgpr_null"):
        return False
    return any(reg in target.register_class(name) for name in ("sreg_32", "sreg_64"))


class _ConstantBus:
    def __init__(self, target: Target, opcode: Opcode) -> None:
        self.target = target
        self.sources = [index for index in map(opcode.operand_index, _SOURCES) if index >= 0]
        self.fixed_literal = opcode.operand_index("imm")
        self.limit = _bus_limit(target, opcode)
        self.implicit = {target.register(name) for name in _IMPLICIT_ON_BUS}
        is_long = bool(opcode.target_flags & encoding.VOP3)
        self.takes_literal = not is_long or target.has_feature("vop3-literal")

    def check(self, instr: Instruction) -> str | None:
        operands = instr.operands
        literal: Operand | None = operands[self.fixed_literal] if self.fixed_literal >= 0 else None
        scalars = set()
        for index in self.sources:
            operand = operands[index]
            if isinstance(operand, RegOperand):
                if _is_on_bus(operand):
                    scalars.add(operand.reg)
            elif _is_literal(instr, index):
                if literal is not None and not literal.same_as(operand):
                    return "VOP2/VOP3 instruction uses more than one literal"
                literal = operand
        count = len(scalars) + (literal is not None)
        if count > self.limit or (count == self.limit and self._reads_another(instr, scalars)):
            return "VOP* instruction violates constant bus restriction"
        return None if literal is None or self.takes_literal else "VOP3 instruction uses literal"

    def _reads_another(self, instr: Instruction, scalars: set[int]) -> bool:
        for operand in instr.reg_operands:
            if operand.reg in self.implicit and operand.is_implicit and not operand.is_def:
                physical = (reg for reg in scalars if reg < FIRST_VIRTUAL)
                return not any(self.target.overlaps(operand.reg, reg) for reg in physical)
        return False


def _lane_write(instr: Instruction) -> str | None:
    """M0 may choose the lane without using the bus."""
    target = instr.function.target
    sources = instr.named("src0"), instr.named("src1")
    scalars = {op.reg for op in sources if isinstance(op, RegOperand) and _is_on_bus(op)}
    if len(scalars - {target.register("m0")}) > _bus_limit(target, instr.opcode):
        return "WRITELANE instruction violates constant bus restriction"
    return None


def _division_scale(instr: Instruction) -> str | None:
    sources = [instr.named(f"src{number}") for number in range(3)]
    first, *others = [(op.reg, op.subreg) if isinstance(op, RegOperand) else None for op in sources]
    if first and all(others) and first not in others:
        return "v_div_scale_{f32|f64} require src0 = src1 or src2"
    if any(immediate(instr, f"src{number}_modifiers") & _ABSOLUTE_VALUE for number in range(3)):
        return "ABS not allowed in VOP3B instructions"
    return None


def _scalar_literals(instr: Instruction) -> str | None:
    first, second = instr.opcode.operand_index("src0"), instr.opcode.operand_index("src1")
    if min(first, second) < 0 or not (_is_literal(instr, second) and _is_literal(instr, first)):
        return None
    if instr.operands[first].same_as(instr.operands[second]):
        return None
    return "SOP2/SOPC instruction requires too many immediate constants"


def _short_constant(instr: Instruction) -> str | None:
    name = instr.opcode.name
    if instr.opcode.is_branch:
        is_block = isinstance(instr.named("simm16"), BlockOperand)
        return None if is_block else "invalid branch target for SOPK instruction"
    is_unsigned = (name.startswith("S_CMPK") and name.endswith("_U32")) or name.startswith(
        "S_GETREG"
    )
    least = 0 if is_unsigned else -0x8000
    fits = least <= immediate(instr, "simm16") <= least + 0xFFFF
    return None if fits else "invalid immediate for SOPK instruction"


def _relative_move(instr: Instruction) -> str | None:
    """The whole vector that M0 indexes follows the declared operands, and is tied if written."""
    opcode = instr.opcode
    writes = "MOVRELD" in opcode.name
    extra = instr.operands[len(opcode.operands) + len(opcode.implicit_uses) :]
    if len(extra) < 1 + writes:
        return "missing implicit register operands"
    element, vector = instr.named("vdst" if writes else "src0"), extra[writes]
    if writes:
        if isinstance(element, RegOperand) and element.is_def:
            return "v_movreld_b32 vdst should be a use operand"
        if (
            not isinstance(extra[0], RegOperand)
            or not extra[0].is_def
            or extra[0].tied is not vector
        ):
            return "movrel implicit operands should be tied"
    if isinstance(element, RegOperand) and isinstance(vector, RegOperand) and not vector.is_def:
        if element.reg >= FIRST_VIRTUAL or vector.reg >= FIRST_VIRTUAL:
            if element.reg == vector.reg and element.subreg != vector.subreg:
                return None
        elif vector.reg and instr.function.target.is_subreg(vector.reg, element.reg):
            return None
    return "src0 should be subreg of implicit vector use"


def _reads_exec(mask: int, instr: Instruction) -> str | None:
    for operand in reversed(instr.reg_operands):
        if operand.reg == mask and operand.is_implicit and not operand.is_def:
            return None
    return "VALU instruction does not implicitly read exec mask"


def _scratch_base(instr: Instruction) -> str | None:
    """A 64-bit operation reads the wrong value from it."""
    target, result = instr.function.target, instr.named("sdst")
    if not any(each.reg == target.register("src_flat_scratch_base_hi") for each in instr.uses()):
        return None
    rc = class_of(instr.function, result.reg) if isinstance(result, RegOperand) else None
    if (rc and rc.size == 64) or instr.opcode.name in ("S_BITCMP0_B64", "S_BITCMP1_B64"):
        return "Instruction cannot read flat_scratch_base_hi"
    return None


def _accumulator_write(instr: Instruction) -> str | None:
    source = instr.named("src0")
    if isinstance(source, RegOperand) and files_of(instr.function, source.reg) == SGPR:
        return "Invalid register class: v_accvgpr_write with an SGPR is not supported on this GPU"
    return None
