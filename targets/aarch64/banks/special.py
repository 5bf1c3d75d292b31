"""The opcodes whose banks do not follow from their types alone. None leaves it to the types."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Final, TypeAlias

from mirkit.hooks.banks import (
    FLOAT_OPERATIONS,
    BankMapping,
    opcodes,
    producer,
    size_of,
    type_of,
    users,
)
from mirkit.ir import Instruction, MemoryOperand, RegOperand

from . import intrinsics

if TYPE_CHECKING:
    from . import AArch64Banks

_Choice: TypeAlias = Callable[["AArch64Banks", Instruction], "BankMapping | None"]
MAPPINGS: Final[dict[str, _Choice]] = {}
_FLOAT_TYPE: Final = r"(<.* x )?(half|bfloat|float|double|fp128)>?"


def _maps(names: str) -> Callable[[_Choice], _Choice]:
    def register(choose: _Choice) -> _Choice:
        MAPPINGS.update(dict.fromkeys(opcodes(names), choose))
        return choose

    return register


def _is_vector(operand: RegOperand) -> bool:
    value = type_of(operand)
    return value is not None and value.is_vector


def _made_by(operand: RegOperand) -> str:
    instr = producer(operand)
    return instr.opcode.name if instr else ""


def _all_fpr(instr: Instruction, reason: str) -> BankMapping:
    return BankMapping(["fpr"] * len(instr.reg_operands), reason)


@_maps("ADD SUB PTR_ADD MUL SDIV UDIV AND OR XOR SHL LSHR ASHR")
def _arithmetic(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    bank = "fpr" if _is_vector(instr.reg_operand(0)) else "gpr"
    return BankMapping([bank] * 3, "of its operation and types")


@_maps("BITCAST")
def _bitcast(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    mapping = banks.by_kinds(instr, [False], "of its types")
    return mapping._replace(cost=banks.copy_cost(mapping.banks[0], mapping.banks[1], 0))


def _copy(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    if not all(map(type_of, instr.reg_operands[:2])):
        return None
    mapping = banks.by_kinds(instr, [False], "of its type")
    return mapping._replace(banks=mapping.banks[:1])


MAPPINGS["COPY"] = _copy


# Conversions


@_maps("SITOFP UITOFP")
def _from_integer(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    if banks.bank(instr.reg_operand(1)) == "fpr":
        return _all_fpr(instr, "the integer is in a floating-point register already")
    return None


@_maps("FPTOSI FPTOUI FPTOSI_SAT FPTOUI_SAT INTRINSIC_LRINT INTRINSIC_LLRINT LROUND LLROUND")
def _to_integer(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    result, source = instr.reg_operands
    has_form = size_of(result) == size_of(source) or banks.target.has_feature("fprcvt")
    if has_form and all(map(banks.suits_floats, users(result))):
        return _all_fpr(instr, "every user takes the integer in a floating-point register")
    return banks.by_kinds(instr, [False, True], "it makes an integer of a float")


@_maps("INTRINSIC INTRINSIC_W_SIDE_EFFECTS")
def _intrinsic(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    if intrinsics.converts_to_integer(instr):
        return _to_integer(banks, instr)
    if intrinsics.operation(instr) in intrinsics.FIXED_POINT:
        return banks.by_kinds(instr, [True, True, False], "it converts within a register file")
    return None


@_maps("TRUNC EXTRACT")
def _part_of_wide(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    source = instr.reg_operand(1)
    if size_of(source) != 128:
        return None
    rc = instr.function.registers[source.reg].reg_class
    if instr.opcode.name == "G_EXTRACT" and rc is not None and rc.name == "xseqpairsclass":
        return BankMapping(["gpr", "gpr"], "its source is a pair of integer registers")
    return _all_fpr(instr, "its source has 128 bits")


# Memory


def _holds_floats(instr: Instruction, access: MemoryOperand) -> bool:
    """Whether the IR says that the place is a float's."""
    if isinstance(access.base, str) and access.base.startswith("@"):
        from mirkit.syntax.names import unquote

        variable = instr.function.module.globals[unquote(access.base[1:])]
        if variable.kind != "variable":
            return False
        value = variable.type
        while value.kind == "struct" and value.members:
            value = value.members[0]
        for kind in ("array", "vector"):
            value = value.members[0] if value.kind == kind else value
        return value.is_float
    if not (isinstance(access.base, str) and access.base.startswith("%ir.")):
        return False
    from mirkit.analysis.ir_pointers import IRPointers

    accessed = instr.function.analysis(IRPointers).accessed_type(access)
    return bool(re.fullmatch(_FLOAT_TYPE, accessed))


@_maps("LOAD INDEXED_LOAD")
def _load(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    result, accesses = instr.reg_operand(0), instr.memory_operands
    mapping = banks.by_kinds(instr, [False], "no user reads it as a float")
    if mapping.banks[0] == "fpr":
        return mapping._replace(reason="of its type", cost=2)
    if any(each.is_atomic for each in accesses):
        return mapping._replace(reason="only integer registers have atomic accesses")
    if accesses and _holds_floats(instr, accesses[0]):
        return banks.by_kinds(instr, [True, False], "the IR has a float there")
    wants = (banks.leads_to_floats(user) or banks.suits_floats(user) for user in users(result))
    if instr.opcode.name == "G_LOAD" and any(wants):
        return banks.by_kinds(instr, [True, False], "a user reads it as a float")
    return mapping


@_maps("INDEXED_STORE")
def _indexed_store(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    if banks.is_made_as_float(instr.reg_operand(1)):
        return banks.by_kinds(instr, [False, True, False], "it stores a float")
    return None


@_maps("INDEXED_SEXTLOAD INDEXED_ZEXTLOAD")
def _extending_load(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    return BankMapping(["gpr"] * len(instr.reg_operands), "only integer loads extend")


# Vectors


@_maps("DUP")
def _duplicate(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    source = instr.reg_operand(1)
    if _made_by(source) == "G_LOAD":
        return _all_fpr(instr, "it can be one with the load")
    if size_of(source) != 8 and (banks.bank(source) == "fpr" or banks.is_made_as_float(source)):
        return _all_fpr(instr, "it spreads a float")
    return BankMapping(["fpr", "gpr"], "it spreads an integer")


@_maps("INSERT_VECTOR_ELT")
def _insert(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    element = "fpr" if banks.bank(instr.reg_operand(2)) == "fpr" else "gpr"
    return BankMapping(["fpr", "fpr", element, "gpr"], "the element may come from either bank")


@_maps("BUILD_VECTOR")
def _build_vector(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    elements = instr.reg_operands[1:]
    if all(_made_by(each) == "G_CONSTANT" for each in elements):
        return None
    first = elements[0]
    if _made_by(first) in FLOAT_OPERATIONS or banks.bank(first) == "fpr":
        return _all_fpr(instr, "its first element is a float")
    return _all_fpr(instr, "no integer register is so small") if size_of(first) < 32 else None


@_maps("UNMERGE_VALUES")
def _unmerge(banks: AArch64Banks, instr: Instruction) -> BankMapping | None:
    first, source = instr.reg_operands[0], instr.reg_operands[-1]
    if _is_vector(source) or size_of(source) == 128:
        return _all_fpr(instr, "it splits a vector register")
    return _all_fpr(instr, "a user reads a float") if banks.is_read_as_float(first) else None


@_maps(
    """SQSHLU_I VECREDUCE_FADD VECREDUCE_FMUL VECREDUCE_FMAX VECREDUCE_FMIN VECREDUCE_FMAXIMUM
    VECREDUCE_FMINIMUM VECREDUCE_ADD VECREDUCE_MUL VECREDUCE_AND VECREDUCE_OR VECREDUCE_XOR
    VECREDUCE_SMAX VECREDUCE_SMIN VECREDUCE_UMAX VECREDUCE_UMIN VECREDUCE_SEQ_FADD
    VECREDUCE_SEQ_FMUL"""
)
def _within_vector_unit(banks: AArch64Banks, instr: Instruction) -> BankMapping:
    return _all_fpr(instr, "only the vector unit has it")
