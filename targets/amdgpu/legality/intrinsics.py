"""Finds the lowering of an intrinsic by its name. Most have none, and are left to selection."""

from __future__ import annotations

import re
from functools import cache
from typing import Final

from mirkit.errors import MirkitError
from mirkit.ir import Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.table import Lowering
from mirkit.legalize.types import S32, S64

from ..subtarget import wave_size
from . import addresses, arguments, buffers, control, float_division, images, lanes, rays, roots
from .building import callee


def _wave_size(e: Editor, instr: Instruction) -> None:
    e.constant(instr.reg(0), wave_size(e.target))


def _median(e: Editor, instr: Instruction) -> None:
    e.rename(instr, "G_AMDGPU_FMED3")
    instr.remove_operand(1)


def _dead(e: Editor, instr: Instruction) -> None:
    for result in regs(instr):
        e.undef(result)


def _cooperative(e: Editor, instr: Instruction) -> None:
    require(instr.memory_operands)
    first, second = regs(instr)[:2]
    if instr.explicit_defs():
        e.load(first, second, instr.memory_operands[0])
    else:
        e.store(second, first, instr.memory_operands[0])


def _sparse_index(e: Editor, instr: Instruction) -> bool:
    """The index of a sparse matrix is the last register among the operands."""
    index = instr.reg_operands[-1]
    wanted = S64 if "x128" in callee(instr) else S32
    if e.type(index.reg) is not wanted:
        is_cast = e.size(index.reg) == wanted.size
        index.set_reg(e.op("G_BITCAST" if is_cast else "G_ANYEXT", wanted, index.reg))
    return True


def _any_of(names: str) -> str:
    return "|".join(map(re.escape, names.split()))


_BUFFER: Final = r"(raw|struct)(\.ptr)?\."
_LOWERINGS: Final[dict[str, Lowering]] = {
    "if|else|loop": control.branch_on_lanes,
    _any_of(arguments.PRELOADED): arguments.preloaded,
    r"workitem\.id\..": arguments.work_item_id,
    r"workgroup\.id\..": arguments.work_group_id,
    r"cluster\.(id|workgroup)\..*": arguments.cluster_id,
    r"wave\.id": arguments.wave_id,
    r"llvm\.r600\.read\..*": arguments.dispatch_size,
    "wavefrontsize": _wave_size,
    r"addrspacecast\.nonnull": addresses.cast,
    r"is\.(shared|private)": addresses.is_in_segment,
    r"fdiv\.fast": float_division.divide_fast,
    r"rsq\.clamp": roots.clamped_inverse_root,
    "fmed3": _median,
    "dead": _dead,
    _any_of(" ".join(lanes.MOVED_ARGUMENTS)): lanes.move_across,
    r"swmmac\..*": _sparse_index,
    r"cooperative\.atomic\..*": _cooperative,
    r"make\.buffer\.rsrc": buffers.make_resource,
    r"s\.buffer\.load": buffers.scalar_load,
    r"s\.buffer\.prefetch\.data": buffers.scalar_prefetch,
    _BUFFER + r"(atomic\.)?t?buffer\.load(\.format)?": buffers.load,
    _BUFFER + r"t?buffer\.store(\.format)?": buffers.store,
    _BUFFER + r"buffer\.atomic\..*": buffers.atomic,
    r"image\.bvh\.intersect\.ray": rays.intersect,
    r"image\.bvh.*": rays.intersect_several,
    r"image\..*": images.lower,
}


@cache
def _find(name: str) -> Lowering | None:
    return next((each for names, each in _LOWERINGS.items() if re.fullmatch(names, name)), None)


def lower(e: Editor, instr: Instruction) -> bool | None:
    name = callee(instr)
    lowering = _find(name)
    try:
        return lowering(e, instr) if lowering else True
    except (IndexError, ValueError):
        # The verifier does not count an intrinsic's operands.
        raise MirkitError(f"these are not the operands of '{name}'", instr.position()) from None
