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

# By `dim`: 1D, 2D, 3D, cube, 1D array, 2D array, 2D multisampled, and an array of those.
_COORDINATES = (1, 2, 3, 3, 2, 3, 3, 4)
_GRADIENTS = (2, 4, 6, 4, 2, 4, 4, 4)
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
    if flags & encoding.IMAGE and opcode.operand_index("dim") >= 0:
        yield _image_address
    if (opcode.may_load or opcode.may_store) and not flags & encoding.SPILL:
        yield _same_file if has("gfx90a-insts") else _no_accumulators
    if has("vgpr-align2") and flags & (encoding.GWS | encoding.IMAGE):
        yield _aligned_address
    if opcode.operand_index("cpol") >= 0 and not (has("gfx1250-insts") and _may_scale(opcode)):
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
    return None if 0 <= immediate(instr, "dim") < len(_COORDINATES) else "dim is out of range"


def _image_address(instr: Instruction) -> str | None:
    opcode, target = instr.opcode, instr.function.target
    indices = [i for i, each in enumerate(opcode.operands) if each.name.startswith("vaddr")]
    classes = filter(None, (target.operand_class(opcode, index) for index in indices))
    needed = _address_words(instr)
    # No class of registers lies between 12 and 16 words.
    needed = 16 if needed > 12 and len(indices) == 1 else needed
    return None if sum(rc.size // 32 for rc in classes) == needed else "bad vaddr size"


def _address_words(instr: Instruction) -> int:
    """The opcode's name lists what its address holds beside the coordinates."""
    has, parts = instr.function.target.has_feature, set(instr.opcode.name.split("_"))
    dimension = immediate(instr, "dim")
    is_packed = (
        immediate(instr, "r128") if has("r128-a16") else has("a16") and immediate(instr, "a16")
    )
    count = 1 if "RESINFO" in parts else _COORDINATES[dimension] + bool(parts & {"L", "CL", "MIP"})
    gradients = _GRADIENTS[dimension] if parts & {"D", "CD"} else 0
    if "G16" in parts or (is_packed and not has("g16")):
        # Those along each of the two axes start a word.
        gradients = 2 * ((gradients // 2 + 1) // 2)
    return len(parts & {"O", "C", "B"}) + gradients + ((count + 1) // 2 if is_packed else count)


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


def _may_scale(opcode: Opcode) -> bool:
    """Whether it adds an offset in a register to a base."""
    if opcode.target_flags & encoding.SMRD:
        return "BUFFER" not in opcode.name
    has_base = opcode.name.startswith("SCRATCH_") or opcode.operand_index("saddr") >= 0
    return (
        bool(opcode.target_flags & encoding.FLAT)
        and has_base
        and opcode.operand_index("vaddr") >= 0
    )


def _offset_scaling(instr: Instruction) -> str | None:
    if not immediate(instr, "cpol") & _SCALE_OFFSET:
        return None
    culprit = "Instruction" if instr.function.target.has_feature("gfx1250-insts") else "Subtarget"
    return f"{culprit} does not support offset scaling"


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
