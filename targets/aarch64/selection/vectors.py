"""Putting vectors together, and taking them apart."""

from __future__ import annotations

from mirkit.ir import Instruction, RegOperand, ShuffleMaskOperand, define, use
from mirkit.select import Selector, signed

from .building import gathered, make, part, put, widened, zero_extend
from .symbols import from_pool

_ELEMENT_SIZES = (8, 16, 32, 64)


# For patterns


def splat(selector: Selector, reg: int) -> int | None:
    """The constant that every element has."""
    instr = selector.source_definition(reg, "G_DUP", "G_BUILD_VECTOR")
    whole = selector.type(reg)
    values = {selector.constant(each.reg, True) for each in instr.reg_operands[1:]} if instr else ()
    value = next(iter(values)) if len(values) == 1 else None
    return None if value is None or whole is None else signed(value, whole.element.size)


def is_all(selector: Selector, reg: int, value: int) -> bool:
    return bool(selector.definition(reg, "G_BUILD_VECTOR")) and splat(selector, reg) == value


def is_undefined(selector: Selector, reg: int) -> bool:
    return bool(selector.definition(reg, "G_IMPLICIT_DEF"))


def lane_of(selector: Selector, reg: int, lane: int) -> int | None:
    """`lane`, if the vector has it."""
    whole = selector.type(reg)
    return lane if whole is not None and 0 <= lane < whole.count else None


def whole_of_high(selector: Selector, reg: int) -> RegOperand | None:
    """The 128-bit register whose high half this is."""
    reg = selector.source(reg)
    while not selector.has("big-endian") and (cast := selector.definition(reg, "G_BITCAST")):
        reg = selector.source(cast.reg(1))
    instr = selector.definition(
        reg, "G_UNMERGE_VALUES", "G_EXTRACT_VECTOR_ELT", "G_EXTRACT_SUBVECTOR"
    )
    if instr is None or len(instr.operands) != 3:
        return None
    if instr.opcode.name == "G_UNMERGE_VALUES":
        whole, is_high = instr.reg(2), reg == instr.reg(1)
    elif instr.opcode.name == "G_EXTRACT_SUBVECTOR":
        whole, is_high = instr.reg(1), instr.imm(2) > 0
    else:
        whole, is_high = instr.reg(1), selector.constant(instr.reg(2)) == 1
    return use(whole) if is_high and selector.size(whole) == 128 else None


# Taking apart


def _is_in_register(selector: Selector, reg: int) -> bool:
    value = selector.type(reg)
    return value is not None and not value.is_scalable and value.size in (16, 32, 64, 128)


def extract_lane(selector: Selector, result: int, whole: int, lane: int) -> bool:
    size = selector.size(result)
    if not _is_in_register(selector, whole) or size >= selector.size(whole):
        return False
    if size not in _ELEMENT_SIZES or {selector.bank(result), selector.bank(whole)} != {"fpr"}:
        return False
    if lane:
        return put(selector, result, f"DUPi{size}", use(widened(selector, whole)), lane)
    selector.emit("COPY", define(result), use(whole, part(selector, size)))
    return selector.constrain(result, f"fpr{size}")


def extract(selector: Selector, instr: Instruction) -> bool:
    result, whole = instr.reg(0), instr.reg(1)
    if instr.opcode.name == "G_EXTRACT":
        lane: int | None = {0: 0, 64: 1}.get(instr.imm(2)) if selector.size(result) == 64 else None
    else:
        lane = selector.constant(instr.reg(2))
    return lane is not None and extract_lane(selector, result, whole, lane)


def unmerge(selector: Selector, instr: Instruction) -> bool:
    *results, whole = (each.reg for each in instr.reg_operands)
    piece = selector.type(results[0])
    if piece is None or piece.size not in _ELEMENT_SIZES or not _is_in_register(selector, whole):
        return False
    if any(selector.bank(each) != "fpr" for each in (*results, whole)):
        return False
    if piece.is_vector:
        return all(extract_lane(selector, each, whole, lane) for lane, each in enumerate(results))
    sources = [widened(selector, whole) for _ in results[1:]]
    selector.emit("COPY", define(results[0]), use(sources[0], part(selector, piece.size)))
    for lane, source in enumerate(sources, 1):
        put(selector, results[lane], f"DUPi{piece.size}", use(source), lane)
    return selector.constrain(results[0], f"fpr{piece.size}")


# Putting together


def _insert(selector: Selector, result: int, whole: int, lane: int, element: int) -> int:
    size = selector.size(element)
    if selector.bank(element) == "fpr":
        source = use(widened(selector, element))
        put(selector, result, f"INSvi{size}lane", use(whole), lane, source, 0)
    else:
        put(selector, result, f"INSvi{size}gpr", use(whole), lane, use(element))
    return result


def merge(selector: Selector, instr: Instruction) -> bool:
    if len(instr.operands) != 3 or selector.size(instr.reg(0)) != 128:
        return False
    nothing = selector.compute("fpr128", "IMPLICIT_DEF")
    low = _insert(selector, selector.new("fpr128"), nothing, 0, instr.reg(1))
    return bool(_insert(selector, instr.reg(0), low, 1, instr.reg(2)))


def build(selector: Selector, instr: Instruction) -> bool:
    result, first, *others = (each.reg for each in instr.reg_operands)
    size, total = selector.size(first), selector.size(result)
    if size not in _ELEMENT_SIZES or total not in (32, 64, 128) or selector.bank(result) != "fpr":
        return False
    defined = [
        (lane, element)
        for lane, element in enumerate(others, 1)
        if not selector.source_definition(element, "G_IMPLICIT_DEF")
    ]
    if not defined and selector.bank(first) == "fpr":
        zero_extend(selector, result, first, size, "fpr")
        return selector.constrain(result, f"fpr{total}")
    whole = widened(selector, first)
    for lane, element in defined:
        whole = _insert(selector, selector.new("fpr128"), whole, lane, element)
    if total == 128:
        selector.registers.defs(whole)[0].set_reg(result)
    else:
        selector.new(f"fpr{total}")  # llc makes one that it never uses.
        selector.emit("COPY", define(result), use(whole, part(selector, total)))
    return selector.constrain(result, f"fpr{total}")


def shuffle(selector: Selector, instr: Instruction) -> bool:
    """A look-up in a table of both inputs' bytes."""
    result, left, right, mask = instr.reg(0), instr.reg(1), instr.reg(2), instr.operands[3]
    whole = selector.type(result)
    if whole is None or not isinstance(mask, ShuffleMaskOperand) or whole.element.size < 8:
        return False
    if whole.size not in (64, 128) or selector.size(left) != whole.size:
        return False
    width = whole.element.size // 8
    octets = [f"i8 {max(lane, 0) * width + n}" for lane in mask.elements for n in range(width)]
    indexes = from_pool(selector, f"<{len(octets)} x i8> <{', '.join(octets)}>", whole.size)
    if whole.size == 128:
        table = gathered(selector, [left, right], 128)
        return put(selector, result, "TBLv16i8Two", use(table), use(indexes))
    low, high = widened(selector, left), widened(selector, right)
    table = make(selector, "fpr128", "INSvi64lane", use(low), 1, use(high), 0)
    wide_indexes = use(widened(selector, indexes, 64))
    found = make(selector, "fpr128", "TBLv16i8One", use(table), wide_indexes)
    selector.emit("COPY", define(result), use(found, part(selector, 64)))
    return selector.constrain(result, "fpr64")


def extend_lane(selector: Selector, instr: Instruction) -> bool:
    """SMOV and UMOV extend the element that they move to a general register."""
    result, size = instr.reg(0), selector.size(instr.reg(1))
    element = selector.source_definition(instr.reg(1), "G_EXTRACT_VECTOR_ELT")
    is_literal = element and selector.definition(element.reg(2), "G_CONSTANT")
    lane = selector.constant(element.reg(2)) if element and is_literal else None
    total = selector.size(result)
    if element is None or lane is None or lane_of(selector, element.reg(1), lane) is None:
        return False
    if (
        total not in (32, 64)
        or size not in (8, 16, 32)
        or not _is_in_register(selector, element.reg(1))
    ):
        return False
    whole = use(widened(selector, element.reg(1)))
    if instr.opcode.name == "G_SEXT":
        return put(selector, result, f"SMOVvi{size}to{total}", whole, lane)
    if total == 32:
        return put(selector, result, f"UMOVvi{size}", whole, lane)
    low = selector.compute("gpr32", f"UMOVvi{size}", whole, lane)
    zero_extend(selector, result, low, 32, "gpr")
    return selector.constrain(result, "gpr64")
