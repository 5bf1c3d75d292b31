"""The buffer operations that a program asks for by name.

After its data, a generic one has a descriptor, an index, a vector offset, a scalar offset, an
immediate offset, a format if it is typed, a cache policy, and whether the index counts. The name of
the opcode that does it is put together from the operation, the width and the registers in use:

    BUFFER_STORE + _DWORDX2 + _VBUFFER (on gfx12) + _OFFEN + _exact (for a store)
"""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, Operand, RegOperand, define, use
from mirkit.select import Selector

from .memory import has_atomic
from .pointers import literal

_WORDS: Final = {32: "DWORD", 64: "DWORDX2", 96: "DWORDX3", 128: "DWORDX4"}
_COMPONENTS: Final = "XYZW"
# By whether there is an index, then by whether there is a vector offset.
MODES: Final = (("_OFFSET", "_OFFEN"), ("_IDXEN", "_BOTHEN"))
_FLOAT_ATOMICS: Final = {
    "FADD": {"s32": "ADD_F32", "s64": "ADD_F64", "<2 x s16>": "PK_ADD_F16"},
    "FMIN": {"s32": "FMIN", "s64": "MIN_F64"},
    "FMAX": {"s32": "FMAX", "s64": "MAX_F64"},
    "SUB_CLAMP_U32": {"s32": "CSUB"},
}


def policy(selector: Selector, bits: int) -> int:
    """The bits of the cache policy that the hardware knows."""
    return bits & (0x1F if selector.has("gfx12-plus") else 0x17)


def swizzled(selector: Selector, bits: int) -> int:
    return bits >> (6 if selector.has("gfx12-plus") else 3) & 1


def pair(selector: Selector, low: int, high: int) -> RegOperand:
    """Two values of 32 or 64 bits, side by side in vector registers."""
    is_wide = selector.size(low) == 64
    parts = ("sub0_sub1", "sub2_sub3") if is_wide else ("sub0", "sub1")
    first, second = map(selector.target.subreg_index, parts)
    whole = "vreg_128" if is_wide else "vreg_64"
    both = selector.emit(
        "REG_SEQUENCE", define(selector.new(whole)), use(low), first, use(high), second
    )
    for half in both.uses():
        selector.constrain_operand(half, "vreg_64" if is_wide else "vgpr_32")
    return use(both.reg(0))


def vector_address(selector: Selector, regs: list[int]) -> list[RegOperand]:
    return [pair(selector, *regs)] if len(regs) == 2 else [use(reg) for reg in regs]


class _Address:
    """The operands of a generic operation from its descriptor, at `start`, on."""

    __slots__ = ("_instr", "_selector", "_start", "_vectors", "bits", "mode")

    def __init__(self, selector: Selector, instr: Instruction, start: int) -> None:
        self._selector, self._instr, self._start = selector, instr, start
        last = len(instr.explicit_operands()) - 1
        index, offset = instr.reg(start + 1), instr.reg(start + 2)
        has_index = instr.imm(last) != 0 or selector.constant(index) != 0
        has_offset = selector.constant(offset) != 0
        self._vectors = [index] * has_index + [offset] * has_offset
        self.bits = instr.imm(last - 1)
        encoding = "_VBUFFER" if selector.has("restricted-soffset") else ""
        self.mode = encoding + MODES[has_index][has_offset]

    def build(self) -> list[Operand | int]:
        """The selected instruction's operands, up to the cache policy."""
        selector, instr, start = self._selector, self._instr, self._start
        vector = vector_address(selector, self._vectors)
        scalar = instr.reg(start + 3)
        if selector.has("restricted-soffset") and literal(selector, scalar) == 0:
            scalar = selector.physical("sgpr_null")
        immediates = instr.explicit_operands()[start + 4 : -2]
        return [*vector, use(instr.reg(start)), use(scalar), *immediates]


def _width(selector: Selector, kind: str, data: int, has_status: bool) -> str | None:
    """`kind` is what follows LOAD or STORE in the generic opcode's name."""
    size = selector.size(data) - 32 * has_status
    if not kind:
        return _WORDS.get(size)
    if not kind.startswith("FORMAT"):
        return kind if size == 32 else None
    is_unpacked = kind.endswith("D16") and selector.has("unpacked-d16-vmem")
    count = max(size // (16 if kind.endswith("D16") and not is_unpacked else 32), 1)
    if count in (2, 4) and not is_unpacked and kind.endswith("D16"):
        count -= any(access.size == 2 * (count - 1) for access in selector.root.memory_operands)
    return f"{kind}_{_COMPONENTS[:count]}{'_gfx80' * is_unpacked}" if count <= 4 else None


def transfer(selector: Selector, instr: Instruction) -> bool:
    """A load or a store. A load that ends in `_TFE` gives a word of status after the data."""
    name, data = instr.opcode.name.removeprefix("G_AMDGPU_"), instr.reg(0)
    family, direction, *words = name.removesuffix("_TFE").split("_")
    has_status, is_load = name.endswith("_TFE"), direction == "LOAD"
    width = _width(selector, "_".join(words), data, has_status)
    address = _Address(selector, instr, 1)
    ending = f"{'_TFE' * has_status}{address.mode}{'' if is_load else '_exact'}"
    opcode = f"{family}_{direction}_{width}{ending}"
    if selector.target.find_opcode(opcode) is None or (is_load and selector.bank(data) != "vgpr"):
        return False
    cache = policy(selector, address.bits), swizzled(selector, address.bits)
    return selector.replace(
        opcode, define(data) if is_load else use(data), *address.build(), *cache
    )


def _atomic_name(selector: Selector, instr: Instruction) -> str:
    operation = instr.opcode.name.removeprefix("G_AMDGPU_BUFFER_ATOMIC_")
    if operation in _FLOAT_ATOMICS:
        return _FLOAT_ATOMICS[operation].get(str(selector.type(instr.reg(0))), "")
    return operation + {32: "", 64: "_X2"}.get(selector.size(instr.reg(0)), "?")


def atomic(selector: Selector, instr: Instruction) -> bool:
    result, name = instr.reg(0), _atomic_name(selector, instr)
    compares = name.startswith("CMPSWAP")
    address = _Address(selector, instr, 3 if compares else 2)
    may_discard = has_atomic(selector, name, 0) and not name.startswith("COND_SUB")
    returns = int(bool(selector.registers[result].uses) or not may_discard)
    opcode = f"BUFFER_ATOMIC_{name}{address.mode}{'_RTN' * returns}"
    if selector.target.find_opcode(opcode) is None or not has_atomic(selector, name, returns):
        return False
    is_wide = selector.size(result) == 64
    place = address.build()
    data = pair(selector, instr.reg(1), instr.reg(2)) if compares else use(instr.reg(1))
    whole = selector.new("vreg_128" if is_wide else "vreg_64") if compares and returns else result
    cache = policy(selector, address.bits) | returns
    selector.replace(opcode, *[define(whole)] * returns, data, *place, cache)
    if whole != result:
        low = selector.target.subreg_index("sub0_sub1" if is_wide else "sub0")
        selector.emit("COPY", define(result), use(whole, low))
        return selector.constrain(result)
    return True
