"""Follows a range of bits back through artifacts, to the earliest register that holds just it."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType, vector
from mirkit.legalize import Editor
from mirkit.legalize.editor import regs

from .artifacts import CASTS


class Origins:
    """`_best` is the last register on the way that held the range. 0 stands for none."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._best = 0

    def earlier(self, reg: int) -> int:
        """Another register with the same type and value."""
        self._best = 0
        found = self._follow(reg)
        is_alike = found and self._editor.type(found) is self._editor.type(reg)
        return found if is_alike and found != reg else 0

    def split_of(self, reg: int) -> tuple[Instruction | None, int]:
        """The `G_UNMERGE_VALUES` that first gave the value, and as which of its results."""
        found = self._follow(reg)
        split = self._editor.definition(found, "G_UNMERGE_VALUES") if found else None
        return split, regs(split).index(found) if split else 0

    def _follow(self, reg: int) -> int:
        e = self._editor
        wanted = e.type(reg)
        start, size = 0, wanted.size
        # The earliest result of a split that holds the range, in case nothing above it does.
        fallback = 0
        seen = set()
        while (instr := e.source_definition(reg)) and instr not in seen:
            seen.add(instr)
            name, reg = instr.opcode.name, e.source(reg)
            if name == "G_UNMERGE_VALUES":
                *results, whole = regs(instr)
                if not start and size == e.size(reg):
                    fallback = reg
                start, reg = start + results.index(reg) * e.size(reg), whole
                continue
            if name == "G_IMPLICIT_DEF":
                return self._undefined(instr, wanted)
            if name == "G_BUILD_VECTOR":
                return self._elements(instr, start, size) or fallback
            if name == "G_CONCAT_VECTORS":
                index, start = divmod(start, e.size(instr.reg(1)))
                reg = instr.reg(1 + index)
            elif name == "G_INSERT":
                reg, offset = instr.reg(2), instr.imm(3)
                if start + size <= offset or offset + e.size(reg) <= start:
                    reg = instr.reg(1)
                    wanted = e.type(reg)
                    continue
                start -= offset
                if start < 0 or start + size > e.size(reg):
                    return fallback or (self._best if _has_split(seen) else 0)
            elif name in CASTS and e.type(instr.reg(1)).is_scalar:
                reg = instr.reg(1)
            else:
                break
            if start + size > e.size(reg):
                break
            wanted = e.type(reg)
            if size == wanted.size and name != "G_TRUNC":
                self._best = reg
        return self._best or fallback

    def _undefined(self, instr: Instruction, ty: LowLevelType) -> int:
        if self._editor.type(instr.reg(0)) is ty:
            return instr.reg(0)
        self._editor.at(instr)
        return self._editor.undef(ty)

    def _elements(self, instr: Instruction, start: int, size: int) -> int:
        e = self._editor
        whole, *members = regs(instr)
        element = e.type(members[0])
        if start % element.size or size % element.size:
            return self._best
        chosen = members[start // element.size : (start + size) // element.size]
        if len(chosen) in (1, len(members)):
            return chosen[0] if len(chosen) == 1 else whole
        ty = vector(len(chosen), element)
        if not e.legality.is_legal("G_BUILD_VECTOR", ty, element):
            return self._best
        e.at(instr)
        return e.merge(ty, chosen)


def _has_split(path: set[Instruction]) -> bool:
    return any(each.opcode.name == "G_UNMERGE_VALUES" for each in path)
