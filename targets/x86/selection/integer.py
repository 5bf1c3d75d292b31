"""What the function's attributes ask for, and the operations on fixed registers."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, define, use
from mirkit.select import Selector

# The registers of a double-width value's halves, and what extends the low one's sign.
_PAIRS: Final = {16: ("ax", "dx", "CWD"), 32: ("eax", "edx", "CDQ"), 64: ("rax", "rdx", "CQO")}
# The instruction, and whether the high half has the result.
_OPERATIONS: Final = {
    "G_SDIV": ("IDIV", False),
    "G_SREM": ("IDIV", True),
    "G_UDIV": ("DIV", False),
    "G_UREM": ("DIV", True),
    "G_MUL": ("IMUL", False),
    "G_SMULH": ("IMUL", True),
    "G_UMULH": ("MUL", True),
}


def for_size(selector: Selector) -> bool:
    return not {"optsize", "minsize"}.isdisjoint(selector.function.ir.attributes)


def pushes_constants(selector: Selector) -> bool:
    """A push and a pop are the shortest way, but Win64 unwinds them only with a frame pointer."""
    attributes = selector.function.ir.attributes
    is_win64 = selector.target.triple_parts.is_windows and selector.has("64bit-mode")
    return "minsize" in attributes and (not is_win64 or attributes.get("frame-pointer") == "all")


def counts_by_one(selector: Selector) -> bool:
    return not selector.has("slow-incdec") or for_size(selector)


def double_width(selector: Selector, instr: Instruction) -> bool:
    """A division, or a multiplication whose product takes two registers."""
    result, left, right = instr.reg(0), instr.reg(1), instr.reg(2)
    size = selector.size(result)
    if selector.bank(result) != "gpr" or size not in (8, *_PAIRS):
        return False
    if not all(selector.constrain(reg, f"gr{size}") for reg in (result, left, right)):
        return False
    name, is_high = _OPERATIONS[instr.opcode.name]
    if size == 8:
        extension = "MOVSX16rr8" if name[0] == "I" else "MOVZX16rr8"
        selector.emit(extension, define(selector.physical("ax")), use(left))
        low, high = "al", "ah"
    else:
        low, high, extension = _PAIRS[size]
        selector.emit("COPY", define(selector.physical(low)), use(left))
        if name == "IDIV":
            selector.emit(extension)
        elif name != "IMUL":
            _clear(selector, selector.physical(high), size)
    selector.emit(f"{name}{size}r", use(right))
    source = use(selector.physical(high if is_high else low))
    if is_high and size == 8 and selector.has("64bit-mode"):
        # No instruction can copy $ah to one of the registers that 64-bit mode added.
        both = selector.compute("gr16", "COPY", use(selector.physical("ax")))
        shifted = selector.compute("gr16", "SHR16ri", use(both), 8)
        source = use(shifted, selector.target.subreg_index("sub_8bit"))
    selector.emit("COPY", define(result), source)
    return True


def _clear(selector: Selector, reg: int, size: int) -> None:
    zero, part = selector.compute("gr32", "MOV32r0"), selector.target.subreg_index
    if size == 64:
        selector.emit("SUBREG_TO_REG", define(reg), 0, use(zero), part("sub_32bit"))
    else:
        selector.emit("COPY", define(reg), use(zero, part("sub_16bit") if size == 16 else 0))
