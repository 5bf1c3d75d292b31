"""What SystemZ's spills mean, with those that are folded into other instructions.

The machine is big-endian, so a slot is taken as one number, whose low bits are its last bytes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from mirkit.description import Opcode
from mirkit.hooks.semantics import Form, Memory, Semantics, Unfolded, Upper
from mirkit.ir import FrameOperand, ImmOperand, Instruction, Operand, RegOperand

# Each has a twin with an R at its end, which takes a register in place of the address.
_WITH_REGISTER_TWIN = re.compile(
    r"([AS]L?G?F?|ALCG?|SLBG?|[NOX]G?|CL?G?F?|MSG?F?|DSGF?|[DM]LG?|L[LT]?GF|LTG?|LRVG?|LOCG?"
    r"|([ASDCK]|SQ|M[AS])[ED]B|MEEB|M[DX]?[ED]B|L[DX][ED]B|LG?[BH]|LLG?[CH])"
)
_OTHER_TWINS = {
    "CMux": "CR",
    "CLMux": "CLR",
    "LOCMux": "LOCR",
    "MSC": "MSRKC",
    "MSGC": "MSGRKC",
    "LLCMux": "LLCR",
    "LLHMux": "LLHR",
    "LDE32": "LDR32",
}
_NARROW = {"B": 8, "C": 8, "H": 16}
# With an immediate: the twin, and whether the slot is written and whether it is read.
_WITH_IMMEDIATE = {
    **{name: (twin, "wr") for name, twin in (("ASI", "AHI"), ("AGSI", "AGHI"))},
    **{name: (twin, "wr") for name, twin in (("ALSI", "ALFI"), ("ALGSI", "ALGFI"))},
    **{name: (twin, "w") for name, twin in (("MVHI", "LHI"), ("MVGHI", "LGHI"))},
    **{name: (twin, "r") for name, twin in (("CHSI", "CHI"), ("CGHSI", "CGHI"))},
    **{name: (twin, "r") for name, twin in (("CLFHSI", "CLFI"), ("CLGHSI", "CLGFI"))},
}
_MOVES = {4: ("L", "ST"), 8: ("LG", "STG"), 16: ("VL", "VST")}
# The others of each group do what its first does, with registers of another kind or no tie.
_ALIKE = """
    L LE LMux LFH VL32, LG LD VL64, ST STE STMux STFH VST32, STG STD VST64, LHI LHIMux,
    VL L128 LX, VST ST128 STX,
    AHI AHIMux AHIK AHIMuxK, AGHI AGHIK, CHI CHIMux, CLFI CLFIMux, LLCR LLCRMux, LLHR LLHRMux,
    LOCR LOCRMux SELR SELRMux, LOCGR SELGR, CDBR WFCDB, CEBR WFCSB, KDBR WFKDB, KEBR WFKSB,
    MDBR WFMDB, MEEBR WFMSB, DDBR WFDDB, DEBR WFDSB, SQDBR WFSQDB, SQEBR WFSQSB, LDEBR WLDEB
"""
_FIRST = {name: group.split()[0] for group in _ALIKE.split(",") for name in group.split()[1:]}
# These leave the condition code alone, where the others set it.
_QUIET = {"WFADB": "ADBR", "WFASB": "AEBR", "WFSDB": "SDBR", "WFSSB": "SEBR"}
_FUSED = {"WFMADB": "MADBR", "WFMASB": "MAEBR", "WFMSDB": "MSDBR", "WFMSSB": "MSEBR"}
_UNTIED = re.compile(r"([AS]L?G?|[NOX]G?)RK")


class SystemZSemantics(Semantics):
    storage_classes = ("gr64bit", "vr128bit")
    has_true_offsets = True
    frame_registers = ("r15d", "r11d")
    exception_registers = ("r6d", "r7d")

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        return Upper.KEPT

    def is_foldable_move(self, instr: Instruction) -> bool:
        return instr.opcode.name in ("LGDR", "LDGR")

    def unfold(self, instr: Instruction) -> Unfolded | None:
        name, operands = instr.opcode.name.removesuffix("_MemFoldPseudo"), instr.operands
        at = next((n for n, each in enumerate(operands) if isinstance(each, FrameOperand)), -1)
        if at < 0:
            return None
        if name == "MVC":
            return self._block_move(instr)
        if name in _WITH_IMMEDIATE:
            return self._with_immediate(instr)
        if not (len(operands) > at + 2 and operands[at + 2].same_as(RegOperand(0))):
            return None
        if spills := self.target.description.records("spill_opcodes")[name]:
            memory = _slot(instr, at, 8 * spills[0]["bytes"])
            return memory and self.transfer(instr.reg_operand(0), memory)
        twin_name = f"{name}R" if _WITH_REGISTER_TWIN.fullmatch(name) else _OTHER_TWINS.get(name)
        twin = self.target.find_opcode(twin_name or "")
        if twin is None or (rc := self.target.operand_class(twin, at)) is None:
            return None
        narrow = re.fullmatch(r"LL?G?([BCH])(Mux)?", name)
        memory = _slot(instr, at, _NARROW[narrow[1]] if narrow else rc.size)
        if memory is None:
            return None
        return Unfolded(twin, (*operands[:at], memory._replace(size=rc.size), *operands[at + 3 :]))

    def _with_immediate(self, instr: Instruction) -> Unfolded | None:
        (name, uses), number = _WITH_IMMEDIATE[instr.opcode.name], instr.imm(2)
        if number < 0 and name.startswith("AL"):
            name, number = ("SLGFI", -number) if name == "ALGFI" else (name, number % (1 << 32))
        if (memory := _slot(instr, 0, 64 if "G" in name else 32)) is None:
            return None
        accesses = [memory._replace(is_def=use == "w") for use in uses]
        rest = ImmOperand(number), *instr.operands[3:]
        return Unfolded(self.target.opcode(name), (*accesses, *rest))

    def _block_move(self, instr: Instruction) -> Unfolded | None:
        """A load or a store whose register is a spill slot, or a copy from one to another."""
        length, operands = instr.imm(2), instr.operands
        to, origin = (_slot(instr, at, 8 * length) for at in (0, 3))
        to = to._replace(is_def=True) if to and to.slot and to.slot.is_spill_slot else None
        origin = origin if origin and origin.slot and origin.slot.is_spill_slot else None
        if to and origin:
            return Unfolded(self.target.opcode("COPY"), (to, origin))
        if length not in _MOVES or (slot := to or origin) is None:
            return None
        address: list[Operand] = [*(operands[3:5] if to else operands[:2]), RegOperand(0)]
        return Unfolded(self.target.opcode(_MOVES[length][not to]), (slot, *address))

    def equivalents(self, form: Form) -> Iterator[Form]:
        yield from super().equivalents(form)
        yield from filter(None, self._twins(form))
        if form.opcode.name in ("LOCR", "LOCGR") and (inverted := _inverted(form, 3)):
            yield inverted.swapped(1, 2)
        # Two forms may be alike because both are like a third.
        for name in (each for each in _FIRST if _FIRST[each] == form.opcode.name):
            yield from filter(None, [self.renamed(form, name)])

    def _twins(self, form: Form) -> Iterator[Form | None]:
        name, operands = form.opcode.name, form.operands
        if name in _FIRST or _UNTIED.fullmatch(name):
            yield self.renamed(form, _FIRST.get(name) or name[:-1])
        elif name in _QUIET:
            yield self.renamed(form._replace(is_exact=False), _QUIET[name])
        elif name in _FUSED:
            result, first, second, addend = operands[:4]
            yield self.renamed(
                form._replace(operands=(result, addend, first, second)), _FUSED[name]
            )
        elif name == "SLFI" and isinstance(number := operands[2], int) and number:
            yield self.renamed(form.changed(2, -number % (1 << 32)), "ALFI")
        elif name in ("LA", "LAY") and operands[1] is not None and operands[3] is None:
            yield self.renamed(Form(form.opcode, operands[:3], is_exact=False), "AGHI")

    def opposite(self, form: Form) -> Form | None:
        return _inverted(form, 0) if form.opcode.name == "BRC" else None


def _slot(instr: Instruction, at: int, size: int) -> Memory | None:
    """`size` bits at the stack object and the displacement that are operand `at` and the next."""
    frame, displacement = instr.operands[at : at + 2]
    if not isinstance(frame, FrameOperand) or not isinstance(displacement, ImmOperand):
        return None
    offset = 8 * (frame.object.size - displacement.value) - size
    return Memory(frame.object, offset, size) if min(offset, displacement.value) >= 0 else None


def _inverted(form: Form, index: int) -> Form | None:
    """Operand `index` has the condition codes that can occur, and the next those to act on."""
    possible, chosen = form.operands[index : index + 2]
    if not isinstance(possible, int) or not isinstance(chosen, int):
        return None
    return form.changed(index + 1, possible ^ chosen)
