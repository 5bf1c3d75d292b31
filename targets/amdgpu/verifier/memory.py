"""The limits of the memory instructions."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.description import Opcode
from mirkit.hooks.verifier import Check
from mirkit.ir import Instruction, RegOperand, is_physical
from mirkit.target import Target

from .. import encoding
from ..encoding import AGPR, class_of, files_of
from .operands import immediate

_DIMENSIONS = 8
_SCALE_OFFSET = 1 << 11


def checks_for(target: Target, opcode: Opcode) -> Iterator[Check]:
    flags, has = opcode.target_flags, target.has_feature
    if flags & encoding.IMAGE and not opcode.may_store and opcode.operand_index("vdata") >= 0:
        yield _image_result
    if flags & encoding.SMRD and opcode.may_store and has("volcanic-islands"):
        yield _scalar_store
    if flags & encoding.FLAT and not has("flat-inst-offsets"):
        yield _flat_offset
    if flags & encoding.DS and not has("gds"):
        yield _global_data_share
    if flags & encoding.IMAGE:
        yield _image_dimension
    if (opcode.may_load or opcode.may_store) and not flags & encoding.SPILL:
        yield _same_file if has("gfx90a-insts") else _no_accumulators
    if has("vgpr-align2") and flags & (encoding.GWS | encoding.IMAGE):
        yield _aligned_address
    if opcode.operand_index("cpol") >= 0 and not has("gfx1250-insts"):
        yield _offset_scaling


def image_has_access(instr: Instruction) -> str | None:
    return None if instr.memory_operands else "missing memory operand from image instruction."


def _image_result(instr: Instruction) -> str | None:
    opcode, target = instr.opcode, instr.function.target
    count = 4 if opcode.target_flags & encoding.GATHER4 else immediate(instr, "dmask").bit_count()
    if immediate(instr, "d16") and not target.has_feature("unpacked-d16-vmem"):
        count = (count + 1) // 2
    count += bool(immediate(instr, "lwe") or immediate(instr, "tfe"))
    rc = target.operand_class(opcode, opcode.operand_index("vdata"))
    if rc is not None and count > rc.size // 32:
        return "Image instruction returns too many registers for dst register class"
    return None


def _image_dimension(instr: Instruction) -> str | None:
    return None if 0 <= immediate(instr, "dim") < _DIMENSIONS else "dim is out of range"


def _scalar_store(instr: Instruction) -> str | None:
    offset = instr.named("soffset")
    if isinstance(offset, RegOperand) and offset.reg != instr.function.target.register("m0"):
        return "scalar stores must use m0 as offset register"
    return None


def _flat_offset(instr: Instruction) -> str | None:
    if immediate(instr, "offset"):
        return "subtarget does not support offsets in flat instructions"
    return None


def _global_data_share(instr: Instruction) -> str | None:
    return "GDS is not supported on this subtarget" if immediate(instr, "gds") else None


def _offset_scaling(instr: Instruction) -> str | None:
    if immediate(instr, "cpol") & _SCALE_OFFSET:
        return "Subtarget does not support offset scaling"
    return None


def _in_accumulators(instr: Instruction) -> list[bool | None]:
    """For the result and the two data operands; None for one that is not there."""
    is_shared = instr.opcode.target_flags & encoding.DS
    operands = map(instr.named, ("vdst", "data0", "data1") if is_shared else ("vdst", "vdata", ""))
    return [
        files_of(instr.function, operand.reg) == AGPR if isinstance(operand, RegOperand) else None
        for operand in operands
    ]


def _same_file(instr: Instruction) -> str | None:
    result, data, more_data = _in_accumulators(instr)
    if {result, data} == {True, False}:
        return "Invalid register class: vdata and vdst should be both VGPR or AGPR"
    if {data, more_data} == {True, False}:
        return "Invalid register class: both data operands should be VGPR or AGPR"
    return None


def _no_accumulators(instr: Instruction) -> str | None:
    if any(_in_accumulators(instr)):
        return "Invalid register class: agpr loads and stores not supported on this GPU"
    return None


def _aligned_address(instr: Instruction) -> str | None:
    """Even a single register must be even here."""
    is_image = instr.opcode.target_flags & encoding.IMAGE
    operand = instr.named("vaddr" if is_image else "data0")
    if not isinstance(operand, RegOperand) or _starts_even(operand):
        return None
    what = "vaddr operand of image" if is_image else "DS_GWS"
    return f"Subtarget requires even aligned vector registers for {what} instructions"


def _starts_even(operand: RegOperand) -> bool:
    function = operand.instr.function
    if is_physical(operand.reg):
        return function.target.encoding(operand.reg) % 2 == 0
    rc = class_of(function, operand.reg)
    offset = function.target.subreg_offset(operand.subreg) if operand.subreg else 0
    return rc is None or ("align2" in rc.name and offset // 32 % 2 == 0)
