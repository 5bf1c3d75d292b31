"""Constants, conversions, comparisons and arithmetic."""

from __future__ import annotations

from mirkit.ir import FloatOperand, Instruction, IntOperand, RegOperand, is_virtual
from mirkit.verify.machine.generic.shapes import (
    NO_TYPE,
    Faults,
    Rule,
    Types,
    holds_pointers,
    immediate,
    lanes,
    same_lanes,
    size,
)

_FLOAT_SIZES = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80}
_ALL_FLOAT_CLASSES = 0x3FF


def constant(instr: Instruction, types: Types) -> Faults:
    value = instr.operands[1]
    if types[0].is_vector:
        yield "Instruction cannot use a vector result type"
    if instr.opcode.name == "G_CONSTANT":
        if not isinstance(value, IntOperand):
            yield "G_CONSTANT operand must be cimm"
        elif value.size != types[0].size:
            yield "inconsistent constant size"
    elif not isinstance(value, FloatOperand):
        yield "G_FCONSTANT operand must be fpimm"
    elif _FLOAT_SIZES.get(value.type, 128) != types[0].size:
        yield "inconsistent constant size"


def narrower_width(instr: Instruction, types: Types) -> Faults:
    name, width = instr.opcode.name, immediate(instr.operands[2])
    if width is None:
        yield f"{name} expects an immediate operand #2"
    elif width < 1:
        yield f"{name} size must be >= 1"
    elif width >= types[1].element.size:
        yield f"{name} size must be less than source bit width"


def extension_hint(instr: Instruction, types: Types) -> Faults:
    faults = list(narrower_width(instr, types))
    yield from faults
    ends = [
        op.reg for op in instr.operands[:2] if isinstance(op, RegOperand) and is_virtual(op.reg)
    ]
    if faults or len(ends) < 2:
        return
    function = instr.function
    result, source = (function.registers[reg] for reg in ends)
    banks = function.target.register_banks()
    result_bank, source_bank = (
        next((b for b in banks if b.covers(entry.reg_class)), None)
        if entry.reg_class
        else entry.bank
        for entry in (result, source)
    )
    if result_bank is not None and result_bank is not source_bank:
        yield f"{instr.opcode.name} cannot change register bank"
    elif result.reg_class is not None and result.reg_class is not source.reg_class:
        yield f"{instr.opcode.name} source and destination register classes must match"


def alignment_hint(instr: Instruction, types: Types) -> Faults:
    if (immediate(instr.operands[2]) or 0) < 1:
        yield "alignment immediate must be >= 1"


def phi(instr: Instruction, types: Types) -> Faults:
    inputs = (t for op, t in zip(instr.operands, types, strict=True) if isinstance(op, RegOperand))
    if types[0] is NO_TYPE or any(each is not types[0] for each in inputs):
        yield "Generic Instruction G_PHI has operands with incompatible/missing types"


def bitcast(instr: Instruction, types: Types) -> Faults:
    result, source = types[:2]
    if NO_TYPE in (result, source):
        return
    if result.is_pointer != source.is_pointer:
        yield "bitcast cannot convert between pointers and other types"
    if size(result) != size(source):
        yield "bitcast sizes must match"
    if result is source:
        yield "bitcast must change the type"


def pointer_cast(instr: Instruction, types: Types) -> Faults:
    if NO_TYPE in types[:2]:
        return
    yield from same_lanes(types[0], types[1])
    result, source = types[0].element, types[1].element
    if instr.opcode.name == "G_INTTOPTR":
        if not result.is_pointer:
            yield "inttoptr result type must be a pointer"
        if source.is_pointer:
            yield "inttoptr source type must not be a pointer"
    elif instr.opcode.name == "G_PTRTOINT":
        if not source.is_pointer:
            yield "ptrtoint source type must be a pointer"
        if result.is_pointer:
            yield "ptrtoint result type must not be a pointer"
    elif not (result.is_pointer and source.is_pointer):
        yield "addrspacecast types must be pointers"
    elif result.address_space == source.address_space:
        yield "addrspacecast must convert different address spaces"


def resize(instr: Instruction, types: Types) -> Faults:
    result, source = types[:2]
    if NO_TYPE in (result, source):
        return
    if holds_pointers(result) or holds_pointers(source):
        yield "Generic extend/truncate can not operate on pointers"
    yield from same_lanes(result, source)
    if instr.opcode.name.endswith("EXT"):
        if result.element.size <= source.element.size:
            yield "Generic extend has destination type no larger than source"
    elif result.element.size >= source.element.size:
        yield "Generic truncate has destination type no smaller than source"


def select(instr: Instruction, types: Types) -> Faults:
    if types[0] is not NO_TYPE and types[1].is_vector:
        yield from same_lanes(types[0], types[1])


def comparison(instr: Instruction, types: Types) -> Faults:
    if lanes(types[0]) != lanes(types[2]):
        yield "Generic vector icmp/fcmp must preserve number of lanes"


def three_way_comparison(instr: Instruction, types: Types) -> Faults:
    result, source = types[:2]
    if holds_pointers(source):
        yield "Generic scmp/ucmp does not support pointers as operands"
    elif holds_pointers(result):
        yield "Generic scmp/ucmp does not support pointers as a result"
    elif result.element.size < 2:
        yield "Result type must be at least 2 bits wide"
    elif lanes(result) != lanes(source):
        yield "Generic vector scmp/ucmp must preserve number of lanes"


def minimum_or_maximum(instr: Instruction, types: Types) -> Faults:
    if holds_pointers(types[0]):
        yield "Generic smin/smax/umin/umax does not support pointer operands"


def byte_swap(instr: Instruction, types: Types) -> Faults:
    if types[0].element.size % 16:
        yield "G_BSWAP size must be a multiple of 16 bits"


def bit_field(instr: Instruction, types: Types) -> Faults:
    if types[0].is_vector:
        yield "Bitfield extraction is not supported on vectors"


def shift(instr: Instruction, types: Types) -> Faults:
    if types[1].is_vector != types[2].is_vector:
        yield "Shifts and rotates require operands to be either all scalars or all vectors"


def round_to_integer(instr: Instruction, types: Types) -> Faults:
    result, source = types[:2]
    if NO_TYPE in (result, source):
        return
    if result.is_pointer or source.is_pointer:
        side = "Source" if source.is_pointer else "Destination"
        yield f"{side} operand must not be a pointer type"
    elif source.is_vector:
        yield from same_lanes(source, result)
    elif not result.is_scalar:
        yield "All register operands must have scalar types"


def float_class_test(instr: Instruction, types: Types) -> Faults:
    classes = immediate(instr.operands[2])
    if not types[0].element.is_scalar:
        yield "Destination must be a scalar or vector of scalars"
    elif not types[1].element.is_scalar:
        yield "Source must be a scalar or vector of scalars"
    elif lanes(types[0]) != lanes(types[1]):
        yield from same_lanes(types[0], types[1])
    elif classes is None:
        yield "floating-point class set (operand 2) must be an immediate"
    elif not 0 <= classes <= _ALL_FLOAT_CLASSES:
        yield "Incorrect floating-point class set (operand 2)"


RULES: dict[Rule, str] = {
    constant: "G_CONSTANT G_FCONSTANT",
    narrower_width: "G_SEXT_INREG",
    extension_hint: "G_ASSERT_SEXT G_ASSERT_ZEXT",
    alignment_hint: "G_ASSERT_ALIGN",
    phi: "G_PHI",
    bitcast: "G_BITCAST",
    pointer_cast: "G_INTTOPTR G_PTRTOINT G_ADDRSPACE_CAST",
    resize: "G_SEXT G_ZEXT G_ANYEXT G_FPEXT G_TRUNC G_FPTRUNC G_TRUNC_SSAT_S G_TRUNC_SSAT_U "
    "G_TRUNC_USAT_U",
    select: "G_SELECT",
    comparison: "G_ICMP G_FCMP",
    three_way_comparison: "G_SCMP G_UCMP",
    minimum_or_maximum: "G_SMIN G_SMAX G_UMIN G_UMAX",
    byte_swap: "G_BSWAP",
    bit_field: "G_SBFX G_UBFX",
    shift: "G_SHL G_LSHR G_ASHR G_ROTL G_ROTR",
    round_to_integer: "G_LROUND G_LLROUND",
    float_class_test: "G_IS_FPCLASS",
}
