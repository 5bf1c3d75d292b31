"""The element of a vector at an index that is known only when the program runs.

The hardware adds the index, which must be uniform, to the number of a register: by `$m0`, or in
the index mode of gfx9. A constant that is added to the index chooses the register to start from.
"""

from __future__ import annotations

from mirkit.ir import Instruction, RegOperand, define, use
from mirkit.select import Selector

from .tuples import subreg_at


def extract(selector: Selector, instr: Instruction) -> bool:
    result, vector = instr.reg(0), instr.reg(1)
    place = _place(selector, vector, result, instr.reg(2))
    if place is None:
        return False
    index, subreg = place
    size, is_scalar = selector.size(result), selector.bank(vector) == "sgpr"
    if not is_scalar and _uses_index_mode(selector):
        opcode = f"V_INDIRECT_REG_READ_GPR_IDX_B32_V{selector.size(vector) // size}"
        return _emit_if_known(selector, opcode, result, use(vector), use(index), subreg)
    selector.emit("COPY", define(selector.physical("m0")), use(index))
    opcode = f"S_MOVRELS_B{size}" if is_scalar else "V_MOVRELS_B32_e32"
    whole = RegOperand(vector, is_implicit=True)
    return _emit_if_known(selector, opcode, result, use(vector, subreg), whole)


def insert(selector: Selector, instr: Instruction) -> bool:
    result, vector, element = instr.reg(0), instr.reg(1), instr.reg(2)
    place = _place(selector, vector, element, instr.reg(3))
    if place is None or not selector.constrain(result):
        return False
    index, subreg = place
    size, is_scalar = selector.size(element), selector.bank(vector) == "sgpr"
    shape = f"B{size}_V{selector.size(vector) // size}"
    if not is_scalar and _uses_index_mode(selector):
        opcode = f"V_INDIRECT_REG_WRITE_GPR_IDX_{shape}"
        return _emit_if_known(
            selector, opcode, result, use(vector), use(element), use(index), subreg
        )
    selector.emit("COPY", define(selector.physical("m0")), use(index))
    opcode = f"{'S' if is_scalar else 'V'}_INDIRECT_REG_WRITE_MOVREL_{shape}"
    return _emit_if_known(selector, opcode, result, use(vector), use(element), subreg)


def _uses_index_mode(selector: Selector) -> bool:
    return selector.has("vgpr-index-mode") and not selector.has("movrel")


def _emit_if_known(
    selector: Selector, opcode: str, result: int, *sources: RegOperand | int
) -> bool:
    """There is an opcode for each length of vector that the legaliser leaves, and for no other."""
    if selector.target.find_opcode(opcode) is None:
        return False
    selector.emit(opcode, define(result), *sources)
    return True


def _place(selector: Selector, vector: int, element: int, index: int) -> tuple[int, int] | None:
    """The register that holds the index, and the sub-register that it counts from."""
    size = selector.size(element)
    sizes = (32, 64) if selector.bank(vector) == "sgpr" else (32,)
    if selector.bank(index) != "sgpr" or size not in sizes:
        return None
    if not all(selector.constrain(reg) for reg in (vector, element, index)):
        return None
    start = 0
    addition = selector.source_definition(index, "G_ADD")
    offset = selector.constant(addition.reg(2)) if addition else None
    if addition and offset is not None and 0 <= offset < selector.size(vector) // size:
        index, start = addition.reg(1), offset
    subreg = subreg_at(selector, start * size, size)
    return None if subreg is None else (index, subreg)
