"""What AMDGPU's spills, masks, branches and rewritten instructions mean, for the validator."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterator
from typing import ClassVar

from mirkit.description import Opcode, RegisterClass
from mirkit.hooks.semantics import (
    ACTIVE,
    Address,
    Folded,
    Form,
    Input,
    MaskLogic,
    Semantics,
    Unfolded,
    Upper,
)
from mirkit.ir import ImmOperand, Instruction, MachineFunction, RegOperand

from .encoding import AGPR, DPP, SGPR, VGPR, VOP3P, files_of
from .info import AmdgpuInfo
from .limits import FunctionLimits
from .registers import agpr_carriers

_COPIES = frozenset(
    {"WWM_COPY", "S_MOV_B32", "S_MOV_B64", "S_MOV_B32_term", "S_MOV_B64_term", "V_MOV_B32_e32"}
    | {"V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_READ_B32_e64", "V_ACCVGPR_MOV_B32"}
)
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
# Those whose first two sources are alike, or become so with a mirrored word.
_COMMUTATIVE = re.compile(
    r"[SV]_(PK_)?(ADD|SUB|MUL|MAD|MAC|FMA|AND|N?X?N?OR|NAND|XAD|MIN|MAX|MED3|SAD|LERP|DOT\dC|ABSDIFF"
    r"|DIV_FMAS|[LA]SH[LR](REV)?_[BI]32|CMPS?X?_(N?(EQ|LT|LE|GT|GE|LG)|NE|[OUFT]|TRU)_)"
)
# In `src0_modifiers` of an instruction that is not packed, this bit is about the result.
_HIGH_RESULT = 8
_ACTIVE_THREADS = MaskLogic("or", ACTIVE, 0)
_MASK_LOGIC = re.compile(r"S_(AND|OR|XOR|ANDN2)(_SAVEEXEC)?_B(?:32|64)(?:_term)?")
_NARROWS = re.compile(r"V_CMP|SI_(IF|ELSE|LOOP|KILL_\w+|DEMOTE_I1)$")
_WHOLE_WAVE = re.compile(r"WWM_COPY|SI_SPILL_(WWM|S32_TO_VGPR)|V_WRITELANE|S_ENDPGM|SI_RETURN$")
_PLAIN_ACCESS = re.compile(
    r"(GLOBAL|FLAT|SCRATCH)_(LOAD|STORE)_(?!LDS|ASYNC)|DS_(READ|WRITE)_[BIU]\d"
)


class AMDGPUSemantics(Semantics):
    storage_classes = ("vgpr_32", "agpr_32", "sreg_32")
    ambient_registers = ("exec",)
    frame_registers = ("sgpr32", "sgpr33", "sgpr34")
    hoisted_opcodes = frozenset({"SI_END_CF"})
    separate_spaces = frozenset({1, 3, 5})
    bookkeeping = frozenset(
        {"hasSpilledSGPRs", "hasSpilledVGPRs", "occupancy", "memoryBound", "waveLimiter"}
    )
    opposite_branches: ClassVar = {
        "S_CBRANCH_SCC0": "S_CBRANCH_SCC1",
        "S_CBRANCH_VCCZ": "S_CBRANCH_VCCNZ",
        "S_CBRANCH_EXECZ": "S_CBRANCH_EXECNZ",
    }

    def temporaries(self, function: MachineFunction) -> Collection[int]:
        return agpr_carriers(function, FunctionLimits(function))

    def is_copy(self, instr: Instruction) -> bool:
        if instr.opcode.name not in _COPIES or not isinstance(instr.operands[1], RegOperand):
            return False
        # Between S_SET_GPR_IDX_ON and _OFF, a move's registers are indexed by M0.
        return not instr.reads(self.target.register("m0")) or instr.opcode.name[0] == "S"

    def converts(self, instr: Instruction) -> bool:
        """A scalar register takes one thread's value, and SCC a test of all the bits."""
        named = [each for each in instr.reg_operands if not each.is_implicit]
        if any(each.reg == self.target.register("scc") for each in named):
            return True
        vectors = [each.is_def for each in named if _is_vector(each)]
        return bool(vectors) and not any(vectors)

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        return Upper.KEPT

    def address(self, instr: Instruction) -> Address | None:
        offset = instr.named("offset")
        if not _PLAIN_ACCESS.match(instr.opcode.name) or not isinstance(offset, ImmOperand):
            return None
        base = (instr.named(name) or ImmOperand(0) for name in ("vaddr", "saddr", "addr", "gds"))
        return Address(tuple(base), offset.value)

    def thread_mask(self) -> str:
        return "exec_lo" if self.target.has_feature("wavefrontsize32") else "exec"

    def is_per_thread(self, rc: RegisterClass | None, bank: str) -> bool:
        return _holds_vectors(rc.target_flags) if rc else bank in ("vgpr", "agpr")

    def ignores_mask(self, instr: Instruction) -> bool:
        return _WHOLE_WAVE.match(instr.opcode.name) is not None

    def mask_logic(self, form: Form, is_mask: bool) -> MaskLogic | None:
        name, operands = form.opcode.name, form.operands
        if logic := _MASK_LOGIC.fullmatch(name):
            operation = logic[1].lower().removesuffix("2")
            if not logic[2]:
                return MaskLogic(operation, operands[1], operands[2])
            return MaskLogic(operation, operands[1], ACTIVE) if is_mask else _ACTIVE_THREADS
        if name.startswith("ENTER_STRICT"):
            return (
                MaskLogic("or", ACTIVE, -1 if "WWM" in name else None)
                if is_mask
                else _ACTIVE_THREADS
            )
        if name.startswith("EXIT_STRICT"):
            return MaskLogic("or", operands[1], 0)
        if name.startswith(("S_WQM", "SI_END_CF")):
            return MaskLogic("or", ACTIVE if is_mask and name[1] == "I" else operands[-1], None)
        is_narrowed = _NARROWS.match(name) and (is_mask or name[0] == "V")
        return MaskLogic("and", ACTIVE, None) if is_narrowed else None

    def never_raises(self, opcode: Opcode) -> bool:
        """The encodings of the unfused multiply-add disagree on this, and passes swap them."""
        return _UNFUSED.match(opcode.name) is not None

    def unfold(self, instr: Instruction) -> Unfolded | None:
        spill = _SPILL.fullmatch(instr.opcode.name)
        if spill is None:
            return None
        if spill[1] == "S":
            return self.slot_copy(instr, 1, stack_id="sgpr-spill")
        stack_pointer = instr.function.target_info(AmdgpuInfo).stack_ptr_offset_reg
        is_on_stack = instr.operands[2].same_as(RegOperand(stack_pointer))
        return self.slot_copy(instr, 1, zero=3) if is_on_stack else None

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
        if form.opcode.is_generic:
            yield from super().equivalents(form)
        elif form.opcode.is_commutable and (commuted := self._commuted(form)):
            yield commuted
        if form.opcode.is_convertible_to_three_address:
            yield from filter(None, self._untied(form))

    def _commuted(self, form: Form) -> Form | None:
        opcode = form.opcode
        # DPP takes only the first source from another thread.
        if opcode.target_flags & DPP or not _COMMUTATIVE.match(opcode.name):
            return None
        if opcode.operand_index("src0") < 0 or opcode.operand_index("src1") < 0:
            return None
        for suffix in ("", "_modifiers", "_sel"):
            first, second = (opcode.operand_index(f"src{n}{suffix}") for n in (0, 1))
            if (first < 0) != (second < 0):
                return None
            if first >= 0:
                form = form.swapped(first, second)
            if first >= 0 and suffix == "_modifiers" and not opcode.target_flags & VOP3P:
                one, other = form.operands[first], form.operands[second]
                if not (isinstance(one, int) and isinstance(other, int)):
                    return None
                moved = (one ^ other) & _HIGH_RESULT
                form = form.changed(first, one ^ moved).changed(second, other ^ moved)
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


def _holds_vectors(files: int) -> bool:
    return bool(files & (VGPR | AGPR)) and not files & SGPR


def _is_vector(operand: RegOperand) -> bool:
    return _holds_vectors(files_of(operand.instr.function, operand.reg))
