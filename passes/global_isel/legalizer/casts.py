"""Extensions and truncations that cancel against what defines their input."""

from __future__ import annotations

from typing import Final

from mirkit.analysis.generic_values import unsigned
from mirkit.analysis.known_bits import known_bits
from mirkit.analysis.sign_bits import sign_bits
from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize.editor import regs

from .artifacts import EXTENSIONS, Artifacts
from .origins import Origins


def _extension(a: Artifacts, instr: Instruction) -> bool:
    e, outer, result = a.editor, instr.opcode.name, instr.reg(0)
    source = e.source_definition(instr.reg(1))
    inner = source.opcode.name if source else ""
    if source is None:
        return False
    if inner == "G_IMPLICIT_DEF":
        return _of_undefined(a, outer, result)
    if inner == "G_CONSTANT":
        return _of_constant(a, instr, source)
    if inner != "G_TRUNC" and inner not in EXTENSIONS:
        return False
    value, bits = source.reg(1), e.type(source.reg(0)).element.size
    if outer == "G_ZEXT" and inner in ("G_TRUNC", "G_SEXT"):
        return _mask(a, result, value, bits, "G_SEXT" if inner == "G_SEXT" else "G_ANYEXT")
    if outer == "G_SEXT" and inner == "G_TRUNC":
        return _extend_in_place(a, result, value, bits)
    if inner == "G_TRUNC" and e.type(value) is e.type(result):
        a.replace(result, value)
    elif inner == "G_TRUNC":
        e.resize("G_ANYEXT", result, value)
    elif inner == "G_ANYEXT" and outer != inner:
        return False
    elif outer == "G_ZEXT":
        e.set_input(instr, 1, value)
        e.revisit(instr)
    else:
        e.op(inner, result, value)
    a.renewed.append(result)
    return True


def _has_constants(a: Artifacts, ty: LowLevelType) -> bool:
    if ty.is_vector and a.legality.is_unsupported("G_BUILD_VECTOR", ty, ty.element):
        return False
    return not a.legality.is_unsupported("G_CONSTANT", ty.element)


def _mask(a: Artifacts, result: int, value: int, bits: int, extension: str) -> bool:
    e = a.editor
    ty = e.type(result)
    if a.legality.is_unsupported("G_AND", ty) or not _has_constants(a, ty):
        return False
    if e.type(value) is not ty:
        value = e.resize(extension, ty, value)
    if known_bits(e.function, value, a.depth).maximum >> bits:
        e.zext_inreg(value, bits, result)
    else:
        a.replace(result, value)
    return True


def _extend_in_place(a: Artifacts, result: int, value: int, bits: int) -> bool:
    e = a.editor
    ty = e.type(result)
    if a.legality.is_unsupported("G_SEXT_INREG", ty):
        return False
    if e.type(value) is not ty:
        value = e.resize("G_ANYEXT", ty, value)
    if sign_bits(e.function, value, a.depth) > ty.element.size - bits:
        a.replace(result, value)
    else:
        e.sext_inreg(value, bits, result)
    return True


def _of_undefined(a: Artifacts, extension: str, result: int) -> bool:
    ty = a.editor.type(result)
    if extension == "G_ANYEXT" and a.legality.is_legal("G_IMPLICIT_DEF", ty):
        a.replace(result, a.editor.undef(ty))
    elif extension != "G_ANYEXT" and _has_constants(a, ty):
        a.replace(result, a.editor.constant(ty, 0))
    else:
        return False
    a.renewed.append(result)
    return True


def _of_constant(a: Artifacts, cast: Instruction, constant: Instruction) -> bool:
    e = a.editor
    value = e.literal(constant.reg(0))
    if value is None or not a.legality.is_legal("G_CONSTANT", e.type(cast.reg(0))):
        return False
    if cast.opcode.name == "G_ZEXT":
        value = unsigned(value, e.size(constant.reg(0)))
    a.renewed.append(e.constant(cast.reg(0), value))
    return True


def _truncation(a: Artifacts, instr: Instruction) -> bool:
    if _fold_truncation(a, instr):
        return True
    # Its users may still cancel against it.
    a.renewed.append(instr.reg(0))
    return False


def _fold_truncation(a: Artifacts, instr: Instruction) -> bool:
    e, result = a.editor, instr.reg(0)
    source = e.source_definition(instr.reg(1))
    if source is None:
        return False
    if source.opcode.name == "G_CONSTANT" and _of_constant(a, instr, source):
        return True
    if source.opcode.name == "G_MERGE_VALUES":
        return _low_parts(a, result, regs(source)[1:])
    if source.opcode.name == "G_TRUNC":
        e.trunc(result, source.reg(1))
    elif found := Origins(e).earlier(result):
        a.replace(result, found)
    else:
        return False
    a.renewed.append(result)
    return True


def _low_parts(a: Artifacts, result: int, parts: list[int]) -> bool:
    e = a.editor
    ty, part = e.type(result), e.type(parts[0])
    count, rest = divmod(ty.size, part.size)
    if not (ty.is_scalar and part.is_scalar) or (count and rest):
        return False
    if count == 1:
        a.replace(result, parts[0])
        return True
    opcode = "G_MERGE_VALUES" if count else "G_TRUNC"
    if a.legality.is_unsupported(opcode, ty, part):
        return False
    a.renewed.append(e.op(opcode, result, *parts[: max(count, 1)]))
    return True


CAST_COMBINES: Final = {**dict.fromkeys(EXTENSIONS, _extension), "G_TRUNC": _truncation}
