"""SDWA, which works on parts of registers, and DPP, which takes an operand from another lane."""

from __future__ import annotations

from mirkit.ir import Instruction, RegOperand, is_physical

from ..encoding import VGPR, files_of
from .operands import immediate

_WHOLE_WORD = 6
_PRESERVE_UNUSED = 2
_SIGN_MODIFIERS = 0b10011

_ROW_CONTROLS = (range(0x100), range(0x101, 0x110), range(0x111, 0x120), range(0x121, 0x130))
_WAVE_SHIFTS = (0x130, 0x134, 0x138, 0x13C)
_MIRRORS = (0x140, 0x141)
_BROADCASTS = (0x142, 0x143)
_ROW_SHARES = range(0x150, 0x160)
_ROW_MASKS = range(0x160, 0x170)


def sub_dword(instr: Instruction) -> str | None:
    if not instr.function.target.has_feature("sdwa"):
        return "SDWA is not supported on this target"
    selections = (immediate(instr, name) for name in ("src0_sel", "src1_sel", "dst_sel"))
    if not all(0 <= selection <= _WHOLE_WORD for selection in selections):
        return "Invalid SDWA selection"
    return _sources(instr) or _modifiers(instr) or _comparison(instr) or _preserved_bits(instr)


def _sources(instr: Instruction) -> str | None:
    function = instr.function
    for operand in map(instr.named, ("vdst", "src0", "src1", "src2")):
        if operand is None:
            continue
        if function.target.has_feature("sdwa-scalar"):
            if not isinstance(operand, RegOperand):
                return "Only reg allowed as operands in SDWA instructions on GFX9+"
        elif not (isinstance(operand, RegOperand) and files_of(function, operand.reg) & VGPR):
            return "Only VGPRs allowed as operands in SDWA instructions on VI"
    return None


def _modifiers(instr: Instruction) -> str | None:
    if immediate(instr, "omod") and not instr.function.target.has_feature("sdwa-omod"):
        return "OMod not allowed in SDWA instructions on VI"
    reads_byte = instr.opcode.name.endswith(("_F32_FP8_sdwa", "_F32_BF8_sdwa"))
    if reads_byte and immediate(instr, "src0_modifiers") & _SIGN_MODIFIERS:
        return "sext, abs and neg are not allowed on this instruction"
    return None


def _comparison(instr: Instruction) -> str | None:
    has = instr.function.target.has_feature
    if not instr.opcode.name.startswith("V_CMP") or has("sdwa-out-mods-vopc"):
        return None
    return (
        "Clamp not allowed in VOPC SDWA instructions on VI" if immediate(instr, "clamp") else None
    )


def _preserved_bits(instr: Instruction) -> str | None:
    """The bits of the result that are left alone come from an implicit use, tied to it."""
    if immediate(instr, "dst_unused") != _PRESERVE_UNUSED:
        return None
    result = instr.named("vdst")
    if not isinstance(result, RegOperand) or result.tied is None:
        return "Dst register should have tied register"
    if not result.tied.is_implicit:
        return "Dst register should be tied to implicit use of preserved register"
    if is_physical(result.tied.reg) and result.reg != result.tied.reg:
        return "Dst register should use same physical register as preserved"
    return None


def lane_control(instr: Instruction) -> str | None:
    control = immediate(instr, "dpp_ctrl")
    known = *_ROW_CONTROLS, _WAVE_SHIFTS, _MIRRORS, _BROADCASTS, _ROW_SHARES, _ROW_MASKS
    if not any(control in controls for controls in known):
        return "Invalid dpp_ctrl value"
    reason = _unsupported_control(instr, control)
    return reason and f"Invalid dpp_ctrl value: {reason}"


def _unsupported_control(instr: Instruction, control: int) -> str | None:
    target = instr.function.target
    if target.has_feature("gfx10-insts"):
        if control in _WAVE_SHIFTS:
            return "wavefront shifts are not supported on GFX10+"
        if control in _BROADCASTS:
            return "broadcasts are not supported on GFX10+"
    elif control in _ROW_MASKS:
        return "row_share and row_xmask are not supported before GFX10"
    elif control in _ROW_SHARES and not target.has_feature("gfx90a-insts"):
        return "row_newbroadcast/row_share is not supported before GFX90A/GFX10"
    if control not in _ROW_SHARES and _is_double_precision(instr):
        return "DP ALU dpp only support row_newbcast"
    return None


def _is_double_precision(instr: Instruction) -> bool:
    opcode, target = instr.opcode, instr.function.target
    if opcode.name == "V_MOV_B64_DPP_PSEUDO" or not target.has_feature("dpp-64bit"):
        return False
    indices = (opcode.operand_index(name) for name in ("vdst", "src0", "src1", "src2"))
    classes = (target.operand_class(opcode, index) for index in indices if index >= 0)
    return any(rc is not None and rc.size == 64 and rc.target_flags & VGPR for rc in classes)
