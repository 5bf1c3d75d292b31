"""The intersection of a ray with a node of a hierarchy. The legaliser chooses the opcode."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import ImmOperand, Instruction, vector
from mirkit.legalize.builder import Input
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.parts import groups
from mirkit.legalize.types import S16, S32

from .building import callee, halves
from .images import address_registers
from .processor import processor
from .shapes import V2S16, V2S32, V3S32


def _need(e: Editor, instr: Instruction, feature: str) -> None:
    if not e.target.has_feature(feature):
        raise MirkitError("intrinsic not supported on subtarget", instr.position())


def _emit(e: Editor, instr: Instruction, kind: str, opcode: str, inputs: list[Input]) -> None:
    results = [each.reg for each in instr.explicit_defs()]
    number = ImmOperand(e.target.opcode(opcode).number)
    made = e.emit(f"G_AMDGPU_{kind}_INTERSECT_RAY", results, [number, *inputs])
    made.memory_operands = instr.memory_operands


def intersect(e: Editor, instr: Instruction) -> None:
    _need(e, instr, "gfx10_a-encoding")
    _, node, extent, origin, direction, inverse, descriptor = regs(instr)
    generation, is_short = processor(e).generation, e.type(direction).element is S16
    is_long = e.size(node) == 64
    words = (8 if is_short else 11) + is_long
    is_scattered = address_registers(e) >= (words if generation == 10 else 1)
    if is_scattered and generation > 10:
        address = [node, extent, e.merge(V3S32, halves(e, origin))]
        if is_short:
            forth, back = e.unmerge(S16, direction), e.unmerge(S16, inverse)
            pairs = [e.bitcast(S32, e.merge(V2S16, x)) for x in zip(back, forth, strict=True)]
            address.append(e.merge(V3S32, pairs))
        else:
            address += [e.merge(V3S32, halves(e, each)) for each in (direction, inverse)]
    else:
        address = [*(halves(e, node) if is_long else [node]), extent, *halves(e, origin)]
        parts = [x for each in (direction, inverse) for x in e.unmerge(e.type(each).element, each)]
        address += [e.merge(S32, pair) for pair in groups(parts, 2)] if is_short else parts
        address = address if is_scattered else [e.merge(vector(words, S32), address)]
    encoding = "gfx12" if generation >= 12 else f"{'n' * is_scattered}sa_gfx{generation}"
    opcode = f"IMAGE_BVH{'64' * is_long}_INTERSECT_RAY{'_a16' * is_short}_{encoding}"
    _emit(e, instr, "BVH", opcode, [*address, descriptor, ImmOperand(int(is_short))])


def intersect_several(e: Editor, instr: Instruction) -> None:
    _need(e, instr, "bvh-dual-bvh-8-insts")
    node, extent, instances, *rest = regs(instr)[3:]
    kind = "BVH8" if "bvh8" in callee(instr) else "BVH_DUAL"
    both = e.merge(V2S32, [extent, e.anyext(S32, instances)])
    _emit(e, instr, kind, f"IMAGE_{kind}_INTERSECT_RAY_gfx12", [node, both, *rest])
