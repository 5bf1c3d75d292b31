"""Putting values together, taking them apart, and the other operations on vectors."""

from __future__ import annotations

from mirkit.hooks.verifier import InstructionChecks
from mirkit.ir import Instruction, IntOperand, LowLevelType, RegOperand, ShuffleMaskOperand
from mirkit.verify.machine.generic.shapes import Faults, Rule, Types, immediate, size


def _times(count: int, part: LowLevelType) -> tuple[int, bool]:
    return count * part.size, part.is_scalable


def _are_alike(types: Types) -> bool:
    return len(set(types)) == 1


def _each_unlike_first(types: Types, title: str) -> Faults:
    return (title for other in types if other is not types[0])


def merge(instr: Instruction, types: Types) -> Faults:
    result, *parts = types
    if result.is_vector or parts[0].is_vector:
        yield "G_MERGE_VALUES cannot operate on vectors"
    if size(result) != _times(len(parts), parts[0]):
        yield "G_MERGE_VALUES result size is inconsistent"
    yield from _each_unlike_first(parts, "G_MERGE_VALUES source types do not match")


def unmerge(instr: Instruction, types: Types) -> Faults:
    *parts, source = types
    part = parts[0]
    if not _are_alike(parts):
        yield "G_UNMERGE_VALUES destination types do not match"
    adds_up = size(source) == _times(len(parts), part)
    if part.is_vector:
        keeps_elements = source.element is part.element or source.element.is_pointer
        if not (source.is_vector and keeps_elements and adds_up):
            yield "G_UNMERGE_VALUES source operand does not match vector destination operands"
    elif not adds_up:
        kind = "vector" if source.is_vector else "scalar"
        yield f"G_UNMERGE_VALUES {kind} source operand does not match scalar destination operands"


def build_vector(instr: Instruction, types: Types) -> Faults:
    result, *elements = types
    if not result.is_vector or elements[0].is_vector:
        yield "G_BUILD_VECTOR must produce a vector from scalar operands"
        return
    if result.element is not elements[0]:
        yield "G_BUILD_VECTOR result element type must match source type"
    if result.count != len(elements):
        yield "G_BUILD_VECTOR must have an operand for each element"
    yield from _each_unlike_first(
        elements, "G_BUILD_VECTOR source operand types are not homogeneous"
    )


def build_truncated_vector(instr: Instruction, types: Types) -> Faults:
    result, *elements = types
    name = instr.opcode.name
    if not result.is_vector or elements[0].is_vector:
        yield f"{name} must produce a vector from scalar operands"
    yield from _each_unlike_first(elements, f"{name} source operand types are not homogeneous")
    if elements[0].size <= result.element.size:
        yield f"{name} source operand types are not larger than dest elt type"


def concatenate(instr: Instruction, types: Types) -> Faults:
    result, *parts = types
    if not (result.is_vector and parts[0].is_vector):
        yield "G_CONCAT_VECTOR requires vector source and destination operands"
    if len(parts) < 2:
        yield "G_CONCAT_VECTOR requires at least 2 source operands"
    yield from _each_unlike_first(parts, "G_CONCAT_VECTOR source operand types are not homogeneous")
    if (result.count, result.is_scalable) != (parts[0].count * len(parts), parts[0].is_scalable):
        yield "G_CONCAT_VECTOR num dest and source elements should match"


def extract(instr: Instruction, types: Types) -> Faults:
    offset = immediate(instr.operands[2])
    if not isinstance(instr.operands[1], RegOperand):
        yield "extract source must be a register"
    elif offset is None:
        yield "extract offset must be a constant"
    else:
        if types[0].size == types[1].size:
            yield "extract source must be larger than result"
        if offset + types[0].size > types[1].size:
            yield "extract reads past end of register"


def insert(instr: Instruction, types: Types) -> Faults:
    offset = immediate(instr.operands[3])
    if not isinstance(instr.operands[2], RegOperand):
        yield "insert source must be a register"
    elif offset is None:
        yield "insert offset must be a constant"
    else:
        if types[0].size <= types[2].size:
            yield "inserted size must be smaller than total register"
        if offset + types[2].size > types[0].size:
            yield "insert writes past end of register"


def insert_subvector(instr: Instruction, types: Types) -> Faults:
    whole, part, index = types[0], types[2], immediate(instr.operands[3])
    if not isinstance(instr.operands[1], RegOperand):
        yield "G_INSERT_SUBVECTOR first source must be a register"
    elif not isinstance(instr.operands[2], RegOperand):
        yield "G_INSERT_SUBVECTOR second source must be a register"
    elif index is None:
        yield "G_INSERT_SUBVECTOR index must be an immediate"
    elif not whole.is_vector:
        yield "Destination type must be a vector"
    elif not part.is_vector:
        yield "Second source must be a vector"
    elif misfit := _unlike_vectors(whole, part):
        yield misfit
    elif part.count > whole.count:
        yield "Second source must be smaller than destination vector"
    elif index % part.count:
        yield "Index must be a multiple of the second source vector's minimum vector length"
    elif not 0 <= index <= whole.count - part.count:
        yield (
            "Subvector type and index must not cause insert to overrun the vector being "
            "inserted into"
        )


def extract_subvector(instr: Instruction, types: Types) -> Faults:
    part, whole, index = types[0], types[1], immediate(instr.operands[2])
    if not isinstance(instr.operands[1], RegOperand):
        yield "G_EXTRACT_SUBVECTOR first source must be a register"
    elif index is None:
        yield "G_EXTRACT_SUBVECTOR index must be an immediate"
    elif not part.is_vector:
        yield "Destination type must be a vector"
    elif not whole.is_vector:
        yield "Source must be a vector"
    elif misfit := _unlike_vectors(whole, part):
        yield misfit
    elif part.count > whole.count:
        yield "Destination vector must be smaller than source vector"
    elif index % part.count:
        yield "Index must be a multiple of the destination vector's minimum vector length"
    elif not 0 <= index <= whole.count - part.count:
        yield "Destination type and index must not cause extract to overrun the source vector"


def _unlike_vectors(first: LowLevelType, second: LowLevelType) -> str:
    if first.element is not second.element:
        return "Element type of vectors must be the same"
    if first.is_scalable != second.is_scalable:
        return "Vector types must both be fixed or both be scalable"
    return ""


def shuffle(instr: Instruction, types: Types) -> Faults:
    result, left, right = types[:3]
    mask = instr.operands[3]
    if not isinstance(mask, ShuffleMaskOperand):
        yield "Incorrect mask operand type for G_SHUFFLE_VECTOR"
        return
    if left is not right:
        yield "Source operands must be the same type"
    if left.element is not result.element:
        yield "G_SHUFFLE_VECTOR cannot change element type"
    elif not left.is_vector:
        yield "G_SHUFFLE_VECTOR must have vector src"
    elif not result.is_vector:
        yield "G_SHUFFLE_VECTOR must have vector dst"
    else:
        if len(mask.elements) != result.count:
            yield "Wrong result type for shufflemask"
        yield from ("Out of bounds shuffle index" for i in mask.elements if i >= 2 * left.count)


def _is_element(of: LowLevelType) -> bool:
    return of.is_scalar or of.is_pointer


def _element_index(instr: Instruction, index: LowLevelType) -> Faults:
    if index.size != instr.function.target.hooks(InstructionChecks).vector_index_size():
        yield "Index type must match VectorIdxTy"


def extract_element(instr: Instruction, types: Types) -> Faults:
    if not _is_element(types[0]):
        yield "Destination type must be a scalar or pointer"
    elif not types[1].is_vector:
        yield "First source must be a vector"
    else:
        yield from _element_index(instr, types[2])


def insert_element(instr: Instruction, types: Types) -> Faults:
    if not types[0].is_vector:
        yield "Destination type must be a vector"
    elif types[1] is not types[0]:
        yield "Destination type and vector type must match"
    elif not _is_element(types[2]):
        yield "Inserted element must be a scalar or pointer"
    else:
        yield from _element_index(instr, types[3])


def splat(instr: Instruction, types: Types) -> Faults:
    if not types[0].is_scalable:
        yield "Destination type must be a scalable vector"
    elif not _is_element(types[1]):
        yield "Source type must be a scalar or pointer"
    elif types[0].element.size > types[1].size:
        yield (
            "Element type of the destination must be the same size or smaller than the source type"
        )


def step_vector(instr: Instruction, types: Types) -> Faults:
    step = instr.operands[1]
    if not isinstance(step, IntOperand):
        yield "operand must be cimm"
    elif step.value <= 0:
        yield "step must be > 0"
    elif not types[0].is_scalable:
        yield "Destination type must be a scalable vector"
    elif not types[0].element.is_scalar:
        yield "Destination element type must be scalar"
    elif step.size != types[0].element.size:
        yield "step bitwidth differs from result type element bitwidth"


def vector_scale(instr: Instruction, types: Types) -> Faults:
    factor = instr.operands[1]
    if not isinstance(factor, IntOperand):
        yield "G_VSCALE operand must be cimm"
    elif factor.value == 0:
        yield "G_VSCALE immediate cannot be zero"


def reduction(instr: Instruction, types: Types) -> Faults:
    if not types[0].is_scalar:
        yield "Vector reduction requires a scalar destination type"


def sequential_reduction(instr: Instruction, types: Types) -> Faults:
    yield from reduction(instr, types)
    if not types[1].is_scalar:
        yield "Sequential FADD/FMUL vector reduction requires a scalar 1st operand"
    if not types[2].is_vector:
        yield "Sequential FADD/FMUL vector reduction must have a vector 2nd operand"


_REDUCTIONS = "FADD FMUL FMAX FMIN FMAXIMUM FMINIMUM ADD MUL AND OR XOR SMAX SMIN UMAX UMIN"

RULES: dict[Rule, str] = {
    merge: "G_MERGE_VALUES",
    unmerge: "G_UNMERGE_VALUES",
    build_vector: "G_BUILD_VECTOR",
    build_truncated_vector: "G_BUILD_VECTOR_TRUNC",
    concatenate: "G_CONCAT_VECTORS",
    extract: "G_EXTRACT",
    insert: "G_INSERT",
    insert_subvector: "G_INSERT_SUBVECTOR",
    extract_subvector: "G_EXTRACT_SUBVECTOR",
    shuffle: "G_SHUFFLE_VECTOR",
    extract_element: "G_EXTRACT_VECTOR_ELT",
    insert_element: "G_INSERT_VECTOR_ELT",
    splat: "G_SPLAT_VECTOR",
    step_vector: "G_STEP_VECTOR",
    vector_scale: "G_VSCALE",
    reduction: " ".join(f"G_VECREDUCE_{name}" for name in _REDUCTIONS.split()),
    sequential_reduction: "G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL",
}
