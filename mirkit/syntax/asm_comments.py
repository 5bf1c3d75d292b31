"""The comments that spell out the flag words of inline assembly."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from mirkit.ir import ImmOperand, Instruction, inline_asm

EFFECTS: Final = (
    (inline_asm.HAS_SIDE_EFFECTS, "sideeffect"),
    (inline_asm.MAY_LOAD, "mayload"),
    (inline_asm.MAY_STORE, "maystore"),
    (inline_asm.IS_CONVERGENT, "isconvergent"),
    (inline_asm.ALIGNS_STACK, "alignstack"),
    (inline_asm.MAY_UNWIND, "unwind"),
)
KINDS: Final = ("", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "mem")
MEMORY_CONSTRAINTS: Final = (
    "? es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT"
)
MAY_FOLD: Final = 1 << 30


def inline_asm_comments(instr: Instruction) -> Iterator[tuple[int, str]]:
    """Each with the index of its operand."""
    if len(instr.operands) > 1 and isinstance(instr.operands[1], ImmOperand):
        effects = inline_asm.effects(instr)
        dialect = "inteldialect" if effects & inline_asm.INTEL_DIALECT else "attdialect"
        yield 1, " ".join([*(word for bit, word in EFFECTS if effects & bit), dialect])
    classes = instr.function.target.description.classes
    class_count = len(instr.function.target.description.table("classes"))
    for group in inline_asm.groups(instr):
        text = KINDS[group.kind]
        if group.class_number is not None and group.class_number < class_count:
            text += f":{classes[group.class_number].llvm_name}"
        constraints = MEMORY_CONSTRAINTS.split()
        if group.kind == inline_asm.MEMORY and (code := group.word >> 16 & 0x7FFF) < len(
            constraints
        ):
            text += f":{constraints[code]}"
        if group.tied_group is not None:
            text += f" tiedto:${group.tied_group}"
        if group.kind <= inline_asm.REG_DEF_EARLY_CLOBBER and group.word & MAY_FOLD:
            text += " foldable"
        yield group.start, text
