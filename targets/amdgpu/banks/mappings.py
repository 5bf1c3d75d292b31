"""Chooses an instruction's banks: by its row in `tables`, or by a function here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeAlias

from mirkit.hooks.banks import BankMapping, Banks, opcodes, size_of, type_of
from mirkit.ir import Instruction, PredicateOperand, RegOperand, is_virtual, scalar

from ..subtarget import generation
from . import tables
from .scalar_unit import has_scalar_form, is_scalar_load, reaches_global_memory

_Choice: TypeAlias = Callable[[Banks, Instruction], "BankMapping | None"]
_CHOICES: Final[dict[str, _Choice]] = {}
_FIXED: Final = {"s": "sgpr", "v": "vgpr", "k": "vgpr", "c": "vcc"}
_UNIFORM: Final = "every input is uniform"
_DIVERGENT: Final = "an input may differ between threads"
_NO_SCALAR_FORM: Final = "the scalar unit lacks the operation"


def mapping(banks: Banks, instr: Instruction) -> BankMapping | None:
    choose = _CHOICES.get(instr.opcode.name)
    return choose(banks, instr) if choose else _by_table(banks, instr)


def alternatives(instr: Instruction) -> Iterator[BankMapping]:
    """The first choice keeps values where they are, so only a result that has a bank can gain."""
    name, reason = instr.opcode.name, "its result is wanted there"
    if name in opcodes("CONSTANT FCONSTANT IMPLICIT_DEF FRAME_INDEX GLOBAL_VALUE"):
        yield BankMapping(["vgpr"], reason)
        if size_of(instr.reg_operand(0)) == 1:
            yield BankMapping(["vcc"], reason)
    elif name in opcodes("LOAD SEXTLOAD ZEXTLOAD"):
        pointer = type_of(instr.reg_operand(1))
        if pointer and pointer.address_space not in (2, 3, 5) and is_scalar_load(instr):
            yield BankMapping(["sgpr", "sgpr"], "the access is uniform")
        yield BankMapping(["vgpr", "vgpr"], reason)


def _maps(names: str, *others: str) -> Callable[[_Choice], _Choice]:
    def register(choose: _Choice) -> _Choice:
        _CHOICES.update(dict.fromkeys([*opcodes(names), *others], choose))
        return choose

    return register


def _own(banks: Banks, operands: Iterable[RegOperand], default: str = "vgpr") -> list[str]:
    return [banks.bank(each) or default for each in operands]


def _joined(found: Iterable[str]) -> str:
    known = set(filter(None, found))
    return known.pop() if len(known) == 1 else "vgpr"


def _is_uniform(banks: Banks, operands: Iterable[RegOperand]) -> bool:
    return all(banks.bank(each) in ("", "sgpr") for each in operands)


def _halving(instr: Instruction, chosen: list[str], reason: str, *places: int) -> BankMapping:
    """The operands at these places are taken in halves if they have 64 bits and are on `vgpr`."""
    operands = instr.reg_operands
    halved = tuple(p for p in places if chosen[p] == "vgpr" and size_of(operands[p]) == 64)
    return BankMapping(chosen, reason, halved=halved)


# Tables


def _by_table(banks: Banks, instr: Instruction) -> BankMapping | None:
    row, operands = tables.letters(instr), instr.reg_operands
    if not row:
        return None
    reason = "the operation takes its operands there"
    if row == tables.EITHER:
        is_uniform = _is_uniform(banks, operands)
        if is_uniform and has_scalar_form(instr):
            return BankMapping(["sgpr"] * len(operands), _UNIFORM)
        row, reason = "b" * len(operands), _NO_SCALAR_FORM if is_uniform else _DIVERGENT
    elif row[0] in "1j":
        reason = "its inputs are there"
    joined = _joined(map(banks.bank, operands)) if "j" in row else ""
    chosen = [
        joined if letter == "j" else _bank_for(banks, letter, operand)
        for letter, operand in zip(row, operands, strict=False)
    ]
    return BankMapping(chosen, reason)


def _bank_for(banks: Banks, letter: str, operand: RegOperand) -> str:
    if letter in _FIXED:
        return _FIXED[letter]
    if letter == "b":
        return "vcc" if size_of(operand) == 1 else "vgpr"
    if letter == "x":
        return banks.bank(operand.instr.reg_operand(operand.index - 1)) or "sgpr"
    if letter == "a":
        return _accumulator_bank(operand)
    if letter == "1":
        return banks.bank(operand.instr.reg_operand(1)) or "vgpr"
    if letter == "p":
        return _pointer_bank(banks, operand)
    return banks.bank(operand) or "sgpr"


def _accumulator_bank(operand: RegOperand) -> str:
    """Since gfx90a, VGPRs serve a function that asks for too few AGPRs."""
    function = operand.instr.function
    least = function.ir.attributes.get("amdgpu-agpr-alloc", "").partition(",")[0]
    is_short = least.isdecimal() and 32 * int(least) < size_of(operand)
    return "vgpr" if is_short and function.target.has_feature("gfx90a-insts") else "agpr"


def _pointer_bank(banks: Banks, pointer: RegOperand) -> str:
    has_choice = reaches_global_memory(pointer) and not banks.target.has_feature("flat-for-global")
    return (has_choice and banks.bank(pointer)) or "vgpr"


# Copies


@_maps("FREEZE", "COPY")
def _copy(banks: Banks, instr: Instruction) -> BankMapping | None:
    result, source = instr.reg_operand(0), instr.reg_operand(1)
    to, origin = banks.bank(result), banks.bank(source)
    # A boolean is passed to or from a function as a mask.
    is_argument = not (is_virtual(source.reg) or to) and type_of(result) is scalar(1)
    if is_argument or (not is_virtual(result.reg) and type_of(source) is scalar(1)):
        to = "vcc"
    to = to or origin
    if not instr.opcode.is_copy:
        return BankMapping([to, to], "its input is there") if to else None
    if not to or (origin and banks.copy_cost(to, origin, size_of(result)) is None):
        return None
    return BankMapping([to], "it passes a value on")


@_maps("", "REG_SEQUENCE")
def _sequence(banks: Banks, instr: Instruction) -> BankMapping:
    if set(_own(banks, instr.uses())) == {"sgpr"}:
        return BankMapping(["sgpr"], _UNIFORM)
    return BankMapping(["vgpr"], _DIVERGENT)


@_maps("PHI")
def _phi(banks: Banks, instr: Instruction) -> BankMapping:
    result, *inputs = map(banks.bank, instr.reg_operands)
    if "" in inputs:
        return BankMapping(["vgpr"], "an input has no bank yet")
    if "vgpr" in inputs:
        return BankMapping(["vgpr"], _DIVERGENT)
    bank = "vcc" if "vcc" in (result, *inputs) else _joined([result, *inputs])
    return BankMapping([bank], "its inputs are there")


@_maps("", "PHI", "DBG_VALUE", "DBG_VALUE_LIST", "FAKE_USE")
def _unchanged(banks: Banks, instr: Instruction) -> BankMapping | None:
    bank = next(filter(None, map(banks.bank, instr.reg_operands)), "")
    return BankMapping([bank] if instr.opcode.is_phi else [], "it passes a value on")


# Booleans


@_maps("AND OR XOR MUL")
def _logic(banks: Banks, instr: Instruction) -> BankMapping | None:
    result, *inputs = instr.reg_operands
    if size_of(result) == 1:
        bank, own = banks.bank(result), _own(banks, inputs, "vcc")
        bank = bank or next((each for each in ("vgpr", "vcc") if each in own), "sgpr")
        return BankMapping([bank, *(["vcc"] * 2 if bank == "vcc" else own)], "of its inputs' banks")
    if size_of(result) != 64 or _is_uniform(banks, instr.reg_operands):
        return _by_table(banks, instr)
    is_whole = instr.opcode.name == "G_MUL" and banks.target.has_feature("gfx1250-insts")
    return BankMapping(["vgpr", *_own(banks, inputs)], _DIVERGENT, halved=() if is_whole else (0,))


@_maps("ICMP FCMP")
def _compare(banks: Banks, instr: Instruction) -> BankMapping:
    size, predicate = size_of(instr.reg_operand(2)), instr.operands[1]
    if instr.opcode.name == "G_FCMP":
        has_form = size in (16, 32) and banks.target.has_feature("salu-float")
    else:
        is_equality = isinstance(predicate, PredicateOperand) and predicate.name in ("eq", "ne")
        has_form = size == 32 or (size == 64 and is_equality and generation(banks.target) >= 8)
    is_uniform = _is_uniform(banks, instr.defs()) and set(_own(banks, instr.uses())) == {"sgpr"}
    if is_uniform and has_form:
        return BankMapping(["sgpr"] * 3, _UNIFORM)
    return BankMapping(["vcc", "vgpr", "vgpr"], _NO_SCALAR_FORM if is_uniform else _DIVERGENT)


@_maps("SELECT")
def _select(banks: Banks, instr: Instruction) -> BankMapping:
    if _is_uniform(banks, instr.uses()):
        return BankMapping(["sgpr"] * 4, _UNIFORM)
    return _halving(instr, ["vgpr", "vcc", "vgpr", "vgpr"], _DIVERGENT, 0, 2, 3)


@_maps("BRCOND")
def _branch(banks: Banks, instr: Instruction) -> BankMapping:
    if _is_uniform(banks, instr.uses()):
        return BankMapping(["sgpr"], _UNIFORM)
    return BankMapping(["vcc"], _DIVERGENT)


# Integers


@_maps("SEXT ZEXT ANYEXT SEXT_INREG")
def _extension(banks: Banks, instr: Instruction) -> BankMapping:
    result, source = instr.reg_operands
    bank = banks.bank(source) or "vgpr"
    if bank == "sgpr":
        return BankMapping(["sgpr", "sgpr"], _UNIFORM)
    value = type_of(result)
    if instr.opcode.name == "G_SEXT_INREG":
        return _halving(
            instr, ["vgpr", "vgpr" if size_of(source) == 64 else bank], _DIVERGENT, 0, 1
        )
    if value is not None and value.is_scalar and size_of(source) <= 32:
        return _halving(instr, ["vgpr", bank], _DIVERGENT, 0)
    return BankMapping(["vgpr", bank], _DIVERGENT)


@_maps("CTLZ_ZERO_UNDEF CTTZ_ZERO_UNDEF AMDGPU_FFBH_U32 AMDGPU_FFBL_B32")
def _count(banks: Banks, instr: Instruction) -> BankMapping:
    if _is_uniform(banks, instr.uses()):
        return BankMapping(["sgpr", "sgpr"], _UNIFORM)
    return _halving(instr, ["vgpr", "vgpr"], _DIVERGENT, 1)


@_maps("AMDGPU_MAD_U64_U32 AMDGPU_MAD_I64_I32")
def _multiply_add(banks: Banks, instr: Instruction) -> BankMapping | None:
    is_mixed = _is_uniform(banks, instr.reg_operands[2:4]) > _is_uniform(banks, instr.reg_operands)
    if is_mixed and not banks.target.has_feature("full-rate-64-ops"):
        return BankMapping(["vgpr", "vcc", "sgpr", "sgpr", "vgpr"], "only its product is uniform")
    return _by_table(banks, instr)


# Vectors


@_maps("BUILD_VECTOR BUILD_VECTOR_TRUNC")
def _build_vector(banks: Banks, instr: Instruction) -> BankMapping | None:
    if str(type_of(instr.reg_operand(0))) != "<2 x s16>":
        return _by_table(banks, instr)
    own = _own(banks, instr.uses())
    return BankMapping([_joined(own), *own], "its inputs are there")


@_maps("EXTRACT_VECTOR_ELT")
def _extract(banks: Banks, instr: Instruction) -> BankMapping:
    own = _own(banks, instr.uses())
    return _halving(instr, [_joined(own), *own], "its inputs are there", 0)


@_maps("INSERT_VECTOR_ELT")
def _insert(banks: Banks, instr: Instruction) -> BankMapping:
    if _is_uniform(banks, instr.reg_operands):
        return BankMapping(["sgpr"] * 4, _UNIFORM)
    halved = (2,) if size_of(instr.reg_operand(2)) == 64 else ()
    chosen = ["vgpr", "vgpr", *_own(banks, instr.reg_operands[2:])]
    return BankMapping(chosen, _DIVERGENT, halved=halved)


# Memory and calls


@_maps("LOAD SEXTLOAD ZEXTLOAD")
def _load(banks: Banks, instr: Instruction) -> BankMapping:
    pointer = instr.reg_operand(1)
    if banks.bank(pointer) != "sgpr":
        return BankMapping(["vgpr", "vgpr"], _DIVERGENT)
    if not reaches_global_memory(pointer):
        return BankMapping(["vgpr", "vgpr"], "the scalar unit cannot reach that memory")
    if is_scalar_load(instr):
        return BankMapping(["sgpr", "sgpr"], "the access is uniform, aligned and never clobbered")
    reason = "a scalar load must be uniform, aligned and never clobbered"
    return BankMapping(["vgpr", _pointer_bank(banks, pointer)], reason)


@_maps("SI_CALL")
def _call(banks: Banks, instr: Instruction) -> BankMapping:
    return BankMapping(["sgpr"], "a call's address is scalar")
