"""Addresses, memory accesses and the other operations with effects."""

from __future__ import annotations

import re
from functools import lru_cache

from mirkit.hooks.verifier import InstructionChecks
from mirkit.ir import (
    Instruction,
    IntrinsicOperand,
    LowLevelType,
    MemoryOperand,
    Operand,
    SymbolOperand,
)
from mirkit.verify.machine.generic.shapes import (
    NO_TYPE,
    Faults,
    Rule,
    Types,
    holds_pointers,
    immediate,
    is_immediate_up_to,
    same_lanes,
)


def pointer_sum(instr: Instruction, types: Types) -> Faults:
    base, offset = types[1:3]
    if NO_TYPE in types[:3]:
        return
    if not holds_pointers(base):
        yield "gep first operand must be a pointer"
    if holds_pointers(offset):
        yield "gep offset operand must not be a pointer"
    checks = instr.function.target.hooks(InstructionChecks)
    if holds_pointers(base) and offset.element.size != checks.index_size(base.element):
        yield "gep offset operand must match index size for address space"


def pointer_mask(instr: Instruction, types: Types) -> Faults:
    if NO_TYPE in types[:3]:
        return
    if not holds_pointers(types[0]):
        yield "ptrmask result type must be a pointer"
    if not types[2].element.is_scalar:
        yield "ptrmask mask type must be an integer"
    yield from same_lanes(types[0], types[2])


def access(instr: Instruction, types: Types) -> Faults:
    if not types[1].is_pointer:
        yield "Generic memory instruction must access a pointer"
    if len(instr.memory_operands) != 1:
        yield "Generic instruction accessing memory must have one mem operand"
        return
    (memory,) = instr.memory_operands
    if memory.type is not None:
        yield from _access_size(instr, memory, memory.type, types[0])
    if instr.opcode.name == "G_STORE":
        if memory.ordering in ("acquire", "acq_rel"):
            yield "atomic store cannot use acquire ordering"
    elif memory.ordering in ("release", "acq_rel"):
        yield "atomic load cannot use release ordering"


def _access_size(
    instr: Instruction, memory: MemoryOperand, stored: LowLevelType, value: LowLevelType
) -> Faults:
    name = instr.opcode.name
    # A scalable value may turn out larger than any fixed size.
    is_comparable = stored.is_scalable or not value.is_scalable
    overflows = is_comparable and (stored.size + 7) // 8 > (value.size + 7) // 8
    if name == "G_STORE":
        if overflows:
            yield "store memory size cannot exceed value size"
    elif name == "G_LOAD":
        if overflows:
            yield "load memory size cannot exceed result size"
        width = _range_width(instr, memory) if memory.metadata else None
        same_shape = (stored.is_scalar, stored.count) == (value.is_scalar, value.count)
        if width and not (same_shape and stored.element.text == f"s{width}"):
            yield "range is incompatible with the result type"
    elif is_comparable and stored.size >= value.size:
        yield "Generic extload must have a narrower memory type"


def _range_width(instr: Instruction, memory: MemoryOperand) -> int | None:
    """The width of the integers in the access's `!range` node."""
    node = dict(memory.metadata).get("range")
    return _range_widths(instr.function.module.ir_text).get(node) if node else None


@lru_cache(maxsize=1)
def _range_widths(ir_text: str) -> dict[str, int]:
    nodes = re.findall(r"^\s*(!\d+) = !\{\s*i(\d+) ", ir_text, re.MULTILINE)
    return {node: int(width) for node, width in nodes}


def _only_stores(memory: MemoryOperand) -> bool:
    return memory.is_store and not memory.is_load


def block_copy(instr: Instruction, types: Types) -> Faults:
    if len(instr.memory_operands) != 2:
        yield "memcpy/memmove must have 2 memory operands"
        return
    store, load = instr.memory_operands
    if not _only_stores(store) or load.is_store or not load.is_load:
        yield "wrong memory operand types"
        return
    if store.size != load.size:
        yield "inconsistent memory operand sizes"
    if not (types[0].is_pointer and types[1].is_pointer):
        yield "memory instruction operand must be a pointer"
        return
    if types[0].address_space != store.address_space:
        yield "inconsistent store address space"
    if types[1].address_space != load.address_space:
        yield "inconsistent load address space"
    if instr.opcode.name != "G_MEMCPY_INLINE" and not is_immediate_up_to(instr.operands[3], 1):
        yield "'tail' flag (operand 3) must be an immediate 0 or 1"


def block_fill(instr: Instruction, types: Types) -> Faults:
    name = instr.opcode.name.removeprefix("G_").lower()
    if len(instr.memory_operands) != 1:
        yield f"{name} must have 1 memory operand"
    elif not _only_stores(instr.memory_operands[0]):
        yield f"{name} memory operand must be a store"
    elif not types[0].is_pointer:
        yield f"{name} operand must be a pointer"
    else:
        if types[0].address_space != instr.memory_operands[0].address_space:
            yield f"inconsistent {name} address space"
        if not is_immediate_up_to(instr.operands[-1], 1):
            yield "'tail' flag (last operand) must be an immediate 0 or 1"


def prefetch(instr: Instruction, types: Types) -> Faults:
    if not types[0].is_pointer:
        yield "addr operand must be a pointer", 0
        return
    for index, (name, most) in enumerate((("rw", 1), ("locality", 3), ("cache type", 1)), 1):
        if not is_immediate_up_to(instr.operands[index], most):
            yield f"{name} operand must be an immediate 0-{most}", index
            return


def stack_allocation(instr: Instruction, types: Types) -> Faults:
    if not types[0].is_pointer:
        yield "dst operand 0 must be a pointer type"
    elif not types[1].is_scalar:
        yield "src operand 1 must be a scalar reg type"
    elif immediate(instr.operands[2]) is None:
        yield "src operand 2 must be an immediate type"


def _is_symbol(operand: Operand, kind: str) -> bool:
    return isinstance(operand, SymbolOperand) and operand.kind == kind


def constant_pool(instr: Instruction, types: Types) -> Faults:
    if not _is_symbol(instr.operands[1], "const"):
        yield "Src operand 1 must be a constant pool index"
    if not types[0].is_pointer:
        yield "Dst operand 0 must be a pointer"


def signed_address(instr: Instruction, types: Types) -> Faults:
    if not types[1].is_pointer:
        yield "addr operand must be a pointer", 1


def jump_table(instr: Instruction, types: Types) -> Faults:
    if not _is_symbol(instr.operands[1], "jump-table"):
        yield "G_JUMP_TABLE source operand must be a jump table index"
    if not types[0].is_pointer:
        yield "G_JUMP_TABLE dest operand must have a pointer type"


def table_branch(instr: Instruction, types: Types) -> Faults:
    if not types[0].is_pointer:
        yield "G_BRJT src operand 0 must be a pointer type"
    if not _is_symbol(instr.operands[1], "jump-table"):
        yield "G_BRJT src operand 1 must be a jump table index"
    if not types[2].is_scalar:
        yield "G_BRJT src operand 2 must be a scalar reg type"


def sanitizer_trap(instr: Instruction, types: Types) -> Faults:
    kind = immediate(instr.operands[0])
    if kind is None:
        yield "Crash kind must be an immediate", 0
    elif not -128 <= kind < 128:
        yield "Crash kind must be 8 bit wide", 0


def intrinsic(instr: Instruction, types: Types) -> Faults:
    name = instr.opcode.name
    callee = instr.operands[len(instr.explicit_defs()) :][:1]
    if not callee or not isinstance(callee[0], IntrinsicOperand):
        yield "G_INTRINSIC first src operand must be an intrinsic ID"
        return
    facts = instr.function.target.find_intrinsic(callee[0].name)
    if facts is None:
        return
    if facts.accesses_memory != ("SIDE_EFFECTS" in name):
        kind = "intrinsic that accesses memory" if facts.accesses_memory else "readnone intrinsic"
        yield f"{name} used with {kind}"
    elif facts.is_convergent != ("CONVERGENT" in name):
        yield f"{name} used with a {'' if facts.is_convergent else 'non-'}convergent intrinsic"


RULES: dict[Rule, str] = {
    pointer_sum: "G_PTR_ADD",
    pointer_mask: "G_PTRMASK",
    access: "G_LOAD G_SEXTLOAD G_ZEXTLOAD G_STORE",
    block_copy: "G_MEMCPY G_MEMCPY_INLINE G_MEMMOVE",
    block_fill: "G_MEMSET G_BZERO",
    prefetch: "G_PREFETCH",
    stack_allocation: "G_DYN_STACKALLOC",
    constant_pool: "G_CONSTANT_POOL",
    signed_address: "G_PTRAUTH_GLOBAL_VALUE",
    jump_table: "G_JUMP_TABLE",
    table_branch: "G_BRJT",
    sanitizer_trap: "G_UBSANTRAP",
    intrinsic: "G_INTRINSIC G_INTRINSIC_W_SIDE_EFFECTS G_INTRINSIC_CONVERGENT "
    "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS",
}
