"""Loads, stores and prefetches, in each addressing mode."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.ir import Instruction, MemoryOperand, Operand, define, use
from mirkit.select import Selector

from . import addresses
from .building import letter, literal, part, wants_small_code, zero, zero_extend
from .copies import copy

_NAMES: Final = {
    "gpr": {8: "BB", 16: "HH", 32: "W", 64: "X"},
    "fpr": {8: "B", 16: "H", 32: "S", 64: "D", 128: "Q"},
}
_RELAXED: Final = ("", "unordered", "monotonic")


def _access(instr: Instruction) -> MemoryOperand:
    return instr.memory_operands[0] if instr.memory_operands else MemoryOperand()


def _bits(instr: Instruction) -> int:
    return 8 * (_access(instr).size or 0)


def _name(selector: Selector, instr: Instruction, value: int) -> str:
    """What follows LDR or STR, or nothing if no instruction does the access."""
    bank, bits, held = selector.bank(value), _bits(instr), selector.type(value)
    name = _NAMES.get(bank, {}).get(bits, "")
    if held is None or held.is_scalable or held.size not in _NAMES.get(bank, ()):
        return ""
    if held.is_vector and (held.size != bits or selector.has("big-endian")):
        return ""
    if "SEXT" in instr.opcode.name:
        return (
            f"S{name[0]}{letter(selector, value) * (bits < 32)}" if bank == "gpr" and name else ""
        )
    return name


def _opcode(stem: str, name: str, form: str) -> str:
    return f"{stem[:2]}{'U' * (form == 'i')}R{name}{form}"


def _address(selector: Selector, value: int, pointer: int, bits: int) -> addresses.Address:
    """llc has only the scaled mode for some types."""
    held, bank = selector.type(value), selector.bank(value)
    size = selector.size(value)
    is_odd = size < 32 if bank == "gpr" else size != bits
    is_odd |= held is not None and held.is_vector and (size < 64 or bank == "gpr")
    is_odd |= _access(selector.root).is_atomic and (size == 64 != bits or bank == "fpr")
    is_store = selector.root.opcode.may_store
    is_slow = is_store and bits == 128 and selector.has("slow-strqro-store")
    may_index = not is_odd and (not is_slow or wants_small_code(selector))
    found = addresses.best(selector, pointer, bits // 8, may_index)
    return addresses.plain(pointer) if is_odd and found.form == "i" else found


def load(selector: Selector, instr: Instruction) -> bool:
    result, bits = instr.reg(0), _bits(instr)
    name, bank = _name(selector, instr, result), selector.bank(result)
    if not name or _access(instr).ordering not in _RELAXED:
        return False
    address = _address(selector, result, instr.reg(1), bits)
    operands = address.operands()
    loaded = max(bits, 32) if bank == "gpr" else bits
    if loaded >= selector.size(result) or "SEXT" in instr.opcode.name:
        return selector.replace(_opcode("LD", name, address.form), define(result), *operands)
    narrow = selector.new(f"{bank}{loaded}")
    selector.replace(_opcode("LD", name, address.form), define(narrow), *operands)
    zero_extend(selector, result, narrow, loaded, bank)
    return selector.constrain(result, "gpr64all" if bank == "gpr" else None)


def store(selector: Selector, instr: Instruction) -> bool:
    value, bits = instr.reg(0), _bits(instr)
    name, bank = _name(selector, instr, value), selector.bank(value)
    if not name or _access(instr).ordering not in _RELAXED:
        return False
    address = _address(selector, value, instr.reg(1), bits)
    operands = address.operands()
    stored = max(bits, 32) if bank == "gpr" else bits
    written = use(value)
    if stored < selector.size(value):
        if bank == "gpr" and not _access(instr).is_atomic:
            selector.constrain(value, "gpr64")
        low = use(value, part(selector, stored, bank))
        written = use(selector.compute(f"{bank}{stored}", "COPY", low))
    elif bank == "gpr" and address.form in ("ui", "i") and selector.constant(value) == 0:
        is_kept = _access(instr).is_atomic and selector.size(value) >= 32
        written = written if is_kept else zero(selector, value)
    return selector.replace(_opcode("ST", name, address.form), written, *operands)


def store_first_lane(selector: Selector, instr: Instruction) -> bool:
    lane, bits = selector.definition(instr.reg(0), "G_EXTRACT_VECTOR_ELT"), _bits(instr)
    if lane is None or selector.constant(lane.reg(2)) != 0 or _access(instr).is_atomic:
        return False
    whole = selector.type(lane.reg(1))
    if whole is None or whole.size not in (64, 128) or whole.element.size != bits or bits == 8:
        return False
    address = addresses.best(selector, instr.reg(1), bits // 8)
    operands = address.operands()
    selector.constrain(lane.reg(1), f"fpr{whole.size}")
    first = selector.compute(f"fpr{bits}", "COPY", use(lane.reg(1), part(selector, bits)))
    return selector.replace(_opcode("ST", _NAMES["fpr"][bits], address.form), use(first), *operands)


def as_float(selector: Selector, loaded: int, bits: int) -> Callable[[], Operand] | None:
    """A load of `bits` bits, done again into a floating-point register."""
    load = selector.definition(loaded)
    if load is None or not loads_element(selector, loaded, bits):
        return None
    address = addresses.best(selector, load.reg(1), bits // 8)

    def build() -> Operand:
        operands, value = address.operands(), selector.new(f"fpr{bits}")
        opcode = _opcode("LD", _NAMES["fpr"][bits], address.form)
        built = selector.emit(opcode, define(value), *operands)
        selector.inherit(built, [load])
        selector.constrain_operands(built)
        return use(value)

    return build


def prefetch(selector: Selector, instr: Instruction) -> bool:
    address = addresses.best(selector, instr.reg(1), 8)
    opcode = "PRFUMi" if address.form == "i" else f"PRFM{address.form}"
    return selector.constrain_operands(selector.emit(opcode, instr.imm(0), *address.operands()))


def with_write_back(selector: Selector, instr: Instruction) -> bool:
    is_store = instr.opcode.may_store
    value, moved = (instr.reg(1), instr.reg(0)) if is_store else (instr.reg(0), instr.reg(1))
    name, offset = _name(selector, instr, value), literal(selector, instr.reg(3))
    if not name or offset is None or not -256 <= offset < 256:
        return False
    opcode = f"{'ST' if is_store else 'LD'}R{name}{'pre' if instr.imm(4) else 'post'}"
    place: tuple[Operand, int] = use(instr.reg(2)), offset
    bits, size, bank = _bits(instr), selector.size(value), selector.bank(value)
    moves = max(size if "SEXT" in instr.opcode.name else bits, 32 if bank == "gpr" else 0)
    if is_store:
        return moves >= size and selector.replace(opcode, define(moved), use(value), *place)
    if bits == size:
        return selector.replace(opcode, define(moved), define(value), *place)
    narrow = selector.new(f"{bank}{moves}")
    selector.replace(opcode, define(moved), define(narrow), *place)
    if moves >= size:
        return copy(selector, selector.emit("COPY", define(value), use(narrow)))
    zero_extend(selector, value, narrow, moves, bank)
    return selector.constrain(value)


def ordering(selector: Selector, *names: str) -> bool:
    """Whether the root is so ordered. The order of a failed exchange may add to it."""
    access = _access(selector.root)
    merged = access.ordering
    if access.failure_ordering == "seq_cst":
        merged = "seq_cst"
    elif access.failure_ordering == "acquire":
        merged = {"monotonic": "acquire", "release": "acq_rel"}.get(merged, merged)
    return merged in names


def small_offset(selector: Selector, pointer: int) -> tuple[Operand | int, ...] | None:
    found = addresses.unscaled(selector, pointer)
    return found.operands() if found else None


def loads_element(selector: Selector, loaded: int, bits: int) -> bool:
    instr = selector.definition(loaded)
    return instr is not None and _bits(instr) == bits and not _access(instr).is_atomic
