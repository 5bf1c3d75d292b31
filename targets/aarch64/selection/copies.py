"""Copies, the casts that change no bit, PHIs, and pointers as integers."""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.ir import Instruction, define, is_virtual, scalar, use, vector
from mirkit.select import Selector

from .building import literal, part, zero_extend
from .vectors import extract_lane


def _widest_class(selector: Selector, bank: str, size: int) -> RegisterClass | None:
    """A copy may also hold the stack pointer."""
    if bank == "gpr" and size <= 64:
        return selector.target.find_register_class(f"gpr{max(size, 32)}all")
    return selector.hooks.class_on_bank(bank, size)


def _class_in_copy(selector: Selector, reg: int) -> RegisterClass | None:
    value = selector.type(reg)
    if value is not None and value.is_scalable:
        return selector.class_named("ppr" if value.element.size == 1 else "zpr")
    return _widest_class(selector, selector.bank(reg), selector.size(reg))


def copy(selector: Selector, instr: Instruction) -> bool:
    """Between registers of different sizes, it goes through a subregister."""
    result, source = instr.reg(0), instr.reg_operand(1)
    wanted, given = _class_in_copy(selector, result), _class_in_copy(selector, source.reg)
    if wanted is None or given is None:
        return False
    if source.subreg and wanted.size < given.size:
        # llc copies the part twice, which shows in the registers' numbers.
        piece = use(source.reg, source.subreg)
        source.set_reg(selector.rewriter.before(instr).compute(wanted, "COPY", piece))
        source.subreg = 0
    elif wanted.size != given.size:
        resized = _resized(selector, instr, wanted, given)
        if resized is None:
            return False
        source.set_reg(resized)
    return selector.constrain(result, wanted)


def _resized(
    selector: Selector, instr: Instruction, wanted: RegisterClass, given: RegisterClass
) -> int | None:
    source, bank = instr.reg(1), selector.bank(instr.reg(1))
    before = selector.rewriter.before(instr)
    if wanted.size > given.size:
        wide = _widest_class(selector, bank, wanted.size)
        index = part(selector, given.size, bank)
        return before.compute(wide, "SUBREG_TO_REG", 0, use(source), index) if wide else None
    if bank == "gpr" and wanted.size < 32:
        bank = "fpr"
        source = before.compute(selector.class_named(f"fpr{given.size}"), "COPY", use(source))
    return before.compute(wanted, "COPY", use(source, part(selector, wanted.size, bank)))


def in_class(selector: Selector, reg: int, rc: str, before: Instruction) -> int:
    """`reg`, or a copy of it if its size is not that of the class."""
    if selector.size(reg) == selector.class_named(rc).size:
        return reg
    moved = selector.rewriter.before(before).copy(selector.new(rc), reg)
    copy(selector, moved)
    return moved.reg(0)


def cast(selector: Selector, instr: Instruction) -> bool:
    rc = _class_in_copy(selector, instr.reg(0))
    return rc is not None and selector.constrain(instr.reg(0), rc) and _become(selector, "COPY")


def whole_cast(selector: Selector, instr: Instruction) -> bool:
    return selector.size(instr.reg(0)) == selector.size(instr.reg(1)) and cast(selector, instr)


def keeps_lanes(selector: Selector, result: int, source: int) -> bool:
    """On a big-endian processor, a cast to other elements would have to reverse their order."""
    sizes = {each.element.size for each in map(selector.type, (result, source)) if each}
    return len(sizes) == 1 or not selector.has("big-endian")


def bitcast(selector: Selector, instr: Instruction) -> bool:
    return keeps_lanes(selector, instr.reg(0), instr.reg(1)) and cast(selector, instr)


def _become(selector: Selector, opcode: str) -> bool:
    if selector.root.opcode.name != opcode:
        selector.mutate(opcode)
    return True


def phi(selector: Selector, instr: Instruction) -> bool:
    return selector.constrain(instr.reg(0)) and _become(selector, "PHI")


def _constrain_by_type(selector: Selector, reg: int) -> bool:
    rc = selector.hooks.class_on_bank(selector.bank(reg), selector.size(reg))
    return rc is not None and selector.constrain(reg, rc)


def undefined(selector: Selector, instr: Instruction) -> bool:
    return _constrain_by_type(selector, instr.reg(0)) and _become(selector, "IMPLICIT_DEF")


def constrain_registers(selector: Selector, instr: Instruction) -> bool:
    for operand in instr.reg_operands:
        if is_virtual(operand.reg) and selector.registers[operand.reg].reg_class is None:
            selector.constrain(operand.reg)
    return True


def constrain_operands(selector: Selector, instr: Instruction) -> bool:
    return selector.constrain_operands(instr)


def truncate(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    bank, value = selector.bank(result), selector.type(source)
    if bank != selector.bank(source) or value is None:
        return False
    if bank == "fpr":
        if value.is_scalar and value.size == 128:
            return extract_lane(selector, result, source, 0)
        return instr.opcode.name == "G_PTRTOINT" and whole_cast(selector, instr)
    if value.is_vector or value.size > 64:
        return False
    if not (_constrain_by_type(selector, source) and _constrain_by_type(selector, result)):
        return False
    if selector.size(result) <= 32 < value.size:
        instr.reg_operand(1).subreg = part(selector, 32, bank)
    return _become(selector, "COPY")


def any_extend(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    if {selector.bank(result), selector.bank(source)} != {"gpr"}:
        return False
    if selector.size(result) == 64:
        wide = selector.new("gpr64all")
        zero_extend(selector, wide, source, 32, "gpr")
        instr.reg_operand(1).set_reg(wide)
    return selector.size(result) <= 64 and cast(selector, instr)


def extend_loaded(selector: Selector, instr: Instruction) -> bool:
    """A load of a byte or a halfword has cleared the other bits."""
    source = instr.reg(1)
    load = selector.source_definition(source, "G_LOAD")
    if load is None or selector.bank(source) != "gpr" or selector.size(source) >= 32:
        return False
    if load.memory_operands[0].size != selector.size(source) / 8:
        return False
    return cast(selector, instr) and copy(selector, selector.root)


# Each of these hands the instruction on to the rules for integers.


def _retype(selector: Selector, reg: int) -> bool:
    """Whether it held pointers."""
    value = selector.type(reg)
    if value is None or not value.element.is_pointer:
        return False
    word = scalar(value.element.size)
    selector.registers[reg].type = vector(value.count, word) if value.is_vector else word
    return True


def _integer_copy(selector: Selector, reg: int) -> int:
    word = selector.registers.create(selector.class_named("gpr64"), type=scalar(64))
    selector.emit("COPY", define(word), use(reg))
    return word


def integer_result(selector: Selector, instr: Instruction) -> bool:
    return _retype(selector, instr.reg(0)) and bool(selector.mutate(instr.opcode.name))


def integer_element(selector: Selector, instr: Instruction) -> bool:
    element = instr.reg_operand(1 if instr.opcode.name == "G_DUP" else 2)
    value = selector.type(element.reg)
    if value is None or not value.is_pointer:
        return False
    _retype(selector, instr.reg(0))
    element.set_reg(_integer_copy(selector, element.reg))
    _retype(selector, instr.reg(1))
    return bool(selector.mutate(instr.opcode.name))


def stored_value(selector: Selector, instr: Instruction) -> bool:
    """A value is stored from the bank that it was made on."""
    operand = instr.reg_operand(0)
    given, origin = operand.reg, selector.source(operand.reg)
    if selector.size(origin) == selector.size(given):
        operand.set_reg(origin if selector.bank(origin) != selector.bank(given) else given)
    value = selector.type(operand.reg)
    if value is not None and value.is_pointer and value.size == 64:
        operand.set_reg(_integer_copy(selector, operand.reg))
    return operand.reg != given and bool(selector.mutate("G_STORE"))


def pointer_sum(selector: Selector, instr: Instruction) -> bool:
    result, base = instr.reg(0), instr.reg_operand(1)
    pointer = selector.type(result)
    if pointer is None or pointer.address_space or pointer.size not in (64, 128):
        return False
    _retype(selector, result)
    rc = "fpr128" if pointer.is_vector else "gpr64"
    if not pointer.is_vector and not selector.constrain(base.reg, rc):
        return False
    address = selector.registers.create(selector.class_named(rc), type=selector.type(result))
    selector.emit("COPY", define(address), use(base.reg))
    base.set_reg(address)
    negation = selector.definition(instr.reg(2), "G_SUB")
    if negation is None or literal(selector, negation.reg(1)) != 0:
        return bool(selector.mutate("G_ADD"))
    instr.reg_operand(2).set_reg(negation.reg(2))
    return bool(selector.mutate("G_SUB"))


def from_float_register(selector: Selector, instr: Instruction) -> bool:
    source = selector.type(instr.reg(1))
    if source is None or source.is_vector or source.size != selector.size(instr.reg(0)):
        return False
    return selector.bank(instr.reg(1)) == "fpr" and bool(selector.mutate(instr.opcode.name[:-1]))
