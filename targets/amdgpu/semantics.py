"""What AMDGPU's spills, branches and rewritten instructions mean, for the validator."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from typing import ClassVar

from mirkit.description import Opcode
from mirkit.hooks.semantics import Folded, Form, Input, Semantics, Unfolded
from mirkit.ir import Instruction, RegOperand

_COPIES = frozenset({"WWM_COPY", "S_MOV_B32_term", "S_MOV_B64_term"})
_MOVES = frozenset(
    {"S_MOV_B32", "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "V_MOV_B32_e32", "V_MOV_B64_PSEUDO"}
)
_UNFUSED = re.compile(r"V_MA(C|D|DAK|DMK)(_LEGACY)?_F\d")
_SPILL = re.compile(r"SI_SPILL_(?:WWM_)?(S|V|A|AV)\d+_(SAVE|RESTORE)")
_SCALAR_LOAD = re.compile(r"S_LOAD_DWORD(X\d+)?_IMM")
_ACCUMULATE = re.compile(r"V_(MAC|FMAC)((?:_LEGACY)?_F\d+)(_fake16|_t16)?_e(?:32|64)")
# What a word of an opcode's name becomes when the first two sources change places.
_MIRRORED_PAIRS = {
    **{word: f"{word}REV" for word in ("SUB", "SUBB", "LSHL", "LSHR", "ASHR")},
    "LT": "GT",
    "LE": "GE",
    "NLT": "NGT",
    "NLE": "NGE",
}
_MIRRORED = _MIRRORED_PAIRS | {second: first for first, second in _MIRRORED_PAIRS.items()}
_SOURCES = ("src0", "src1", "src2")


class AMDGPUSemantics(Semantics):
    storage_classes = ("vgpr_32", "agpr_32", "sreg_32")
    ambient_registers = ("exec",)
    opposite_branches: ClassVar = {
        "S_CBRANCH_SCC0": "S_CBRANCH_SCC1",
        "S_CBRANCH_VCCZ": "S_CBRANCH_VCCNZ",
        "S_CBRANCH_EXECZ": "S_CBRANCH_EXECNZ",
    }

    def is_copy(self, instr: Instruction) -> bool:
        return instr.opcode.name in _COPIES and isinstance(instr.operands[1], RegOperand)

    def never_raises(self, opcode: Opcode) -> bool:
        """The encodings of the unfused multiply-add disagree on this, and passes swap them."""
        return _UNFUSED.match(opcode.name) is not None

    def unfold(self, instr: Instruction) -> Unfolded | None:
        spill = _SPILL.fullmatch(instr.opcode.name)
        return spill and self.slot_copy(instr, 1, zero=None if spill[1] == "S" else 3)

    def constant(self, form: Form) -> int | None:
        is_move = form.opcode.name in _MOVES
        return form.operands[1] if is_move and isinstance(form.operands[1], int) else None

    def window(self, form: Form) -> tuple[Form, int] | None:
        """A scalar load is rematerialised as a narrower one if only a part of it is needed."""
        if not _SCALAR_LOAD.fullmatch(form.opcode.name) or not isinstance(form.operands[2], int):
            return None
        counts_words = not self.target.features.isdisjoint({"southern-islands", "sea-islands"})
        whole = form.changed(2, 0)._replace(opcode=self.target.opcode("S_LOAD_DWORD_IMM"))
        return whole, form.operands[2] * (32 if counts_words else 8)

    def equivalents(self, form: Form) -> Iterator[Form]:
        if form.opcode.is_commutable and (commuted := self._commuted(form)):
            yield commuted
        if form.opcode.is_convertible_to_three_address:
            yield from filter(None, self._untied(form))

    def _commuted(self, form: Form) -> Form | None:
        opcode = form.opcode
        if opcode.operand_index("src0") < 0 or opcode.operand_index("src1") < 0:
            return None
        for suffix in ("", "_modifiers", "_sel"):
            first, second = (opcode.operand_index(f"src{n}{suffix}") for n in (0, 1))
            if (first < 0) != (second < 0):
                return None
            if first >= 0:
                form = form.swapped(first, second)
        return self.renamed(form, "_".join(_MIRRORED.get(w, w) for w in opcode.name.split("_")))

    def _untied(self, form: Form) -> Iterator[Form | None]:
        name = form.opcode.name
        accumulate = _ACCUMULATE.fullmatch(name)
        if accumulate is None:
            yield self.renamed(form, name.replace("_mac_", "_").replace("_twoaddr", "_threeaddr"))
            return
        operation = "MAD" if accumulate[1] == "MAC" else "FMA"
        kind, halves = accumulate[2], accumulate[3] or ""
        named = {
            info.name: op for info, op in zip(form.opcode.operands, form.operands, strict=False)
        }
        generation = "_gfx9" if (operation, kind) == ("FMA", "_F16") else ""
        yield self._assemble(f"V_{operation}{kind}{generation}{halves}_e64", named)
        if any(named[key] for key in named if key not in ("vdst", *_SOURCES)):
            return
        # With no modifiers, a constant addend or factor may become a literal.
        first, second, addend = (named[key] for key in _SOURCES)
        for variant, sources, literal in (
            ("AK", {"src0": first, "src1": second}, addend),
            ("MK", {"src0": first, "src1": addend}, second),
            ("MK", {"src0": second, "src1": addend}, first),
        ):
            immediate = Folded(literal) if isinstance(literal, Input) else literal
            operands = {"vdst": named["vdst"], "imm": immediate, **sources}
            yield self._assemble(f"V_{operation}{variant}{kind}{halves}", operands)

    def _assemble(self, name: str, operands: dict[str, Hashable]) -> Form | None:
        """The opcode with these operands by name; the others are 0."""
        opcode = self.target.find_opcode(name)
        if opcode is None or any(operands[k] and opcode.operand_index(k) < 0 for k in operands):
            return None
        return Form(opcode, tuple(operands.get(info.name, 0) for info in opcode.operands))
