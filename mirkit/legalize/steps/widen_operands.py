"""Widening that keeps the instruction, and only converts its operands. It is a table."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, LowLevelType, RegOperand
from mirkit.legalize.editor import Editor
from mirkit.legalize.failures import require
from mirkit.legalize.promises import doubted
from mirkit.legalize.steps import predicate_of, widens
from mirkit.legalize.types import with_element

_FLOATING: Final = """G_FADD G_FSUB G_FMUL G_FDIV G_FREM G_FMA G_FMAD G_FNEG G_FABS G_FCANONICALIZE
    G_FMINNUM G_FMAXNUM G_FMINNUM_IEEE G_FMAXNUM_IEEE G_FMINIMUM G_FMAXIMUM G_FMINIMUMNUM
    G_FMAXIMUMNUM G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND
    G_INTRINSIC_ROUNDEVEN G_FSQRT G_FPOW G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10
    G_FSIN G_FCOS G_FTAN G_FASIN G_FACOS G_FATAN G_FATAN2 G_FSINH G_FCOSH G_FTANH"""
_ATOMIC: Final = " ".join(
    f"G_ATOMICRMW_{name}"
    for name in ("XCHG", "ADD", "SUB", "AND", "OR", "XOR", "MIN", "MAX", "UMIN", "UMAX")
)

# For each type index, a letter for each operand; the last letter goes for the operands after it.
#   Inputs: a, s, z and f extend anyhow, by sign, by zeros or as a float; b extends a truth value;
#   u is s or z, whichever the target prefers; c is that, or s for a signed predicate.
#   Results: t truncates, and r rounds. A dot leaves an operand alone.
_RECIPES: Final[dict[str, tuple[str, ...]]] = {
    "G_ADD G_SUB G_MUL G_AND G_OR G_XOR G_SHUFFLE_VECTOR": ("ta",),
    "G_FREEZE G_CONSTANT_FOLD_BARRIER G_SEXT_INREG  G_IMPLICIT_DEF": ("ta",),
    "G_VECREDUCE_ADD": ("ta", "ta"),
    "G_SDIV G_SREM G_SMIN G_SMAX G_ABS G_ABDS": ("ts",),
    "G_UDIV G_UREM G_ABDU": ("tz",),
    "G_UMIN G_UMAX": ("tu",),
    "G_SDIVREM": ("tts",),
    "G_UDIVREM": ("ttz",),
    "G_SHL": ("ta.", "..z"),
    "G_LSHR": ("tz.", "..z"),
    "G_ASHR": ("ts.", "..z"),
    "G_ROTL G_ROTR G_PTRMASK": ("", "..z"),
    "G_SBFX G_UBFX": ("ta.", "..z"),
    "G_SELECT": ("t.a", ".b."),
    "G_BRCOND": ("b.",),
    "G_ICMP": ("t.", "..c"),
    "G_FCMP": ("t.", "..f"),
    "G_SCMP": ("t.", ".s"),
    "G_UCMP": ("t.", ".z"),
    "G_PTR_ADD": ("", "..s"),
    "G_INTTOPTR": ("", ".z"),
    "G_PTRTOINT G_LOAD G_SEXTLOAD G_ZEXTLOAD": ("t.",),
    f"{_ATOMIC} G_ATOMIC_CMPXCHG": ("t.a",),
    "G_ATOMIC_CMPXCHG_WITH_SUCCESS": ("t..a", ".t."),
    "G_EXTRACT_VECTOR_ELT": ("ta.", "", "..z"),
    "G_INSERT_VECTOR_ELT": ("taa.", "taa.", "...z"),
    "G_SPLAT_VECTOR": ("", ".a"),
    _FLOATING: ("rf",),
    "G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_FMIN G_VECREDUCE_FMAX": ("rf",),
    "G_VECREDUCE_FMINIMUM G_VECREDUCE_FMAXIMUM": ("rf",),
    "G_FMODF G_FSINCOS": ("rrf",),
    "G_FPOWI G_FLDEXP G_STRICT_FLDEXP": ("rf.", "..s"),
    "G_FFREXP": ("r.f", ".t."),
    "G_FPEXT": ("", ".f"),
    "G_FPTOSI G_FPTOUI G_IS_FPCLASS": ("t.", ".f"),
    "G_INTRINSIC_LRINT G_INTRINSIC_LLRINT G_LROUND G_LLROUND": ("t.", ".f"),
    "G_SITOFP": ("r.", ".s"),
    "G_UITOFP": ("r.", ".z"),
}
_BY_OPCODE: Final = {name: recipe for names, recipe in _RECIPES.items() for name in names.split()}
_CONVERSIONS: Final = {
    "a": "G_ANYEXT",
    "s": "G_SEXT",
    "z": "G_ZEXT",
    "f": "G_FPEXT",
    "t": "G_TRUNC",
    "r": "G_FPTRUNC",
}


@widens(" ".join(_RECIPES))
def _by_recipe(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    recipes = _BY_OPCODE[instr.opcode.name]
    require(index < len(recipes) and recipes[index])
    letters = recipes[index].ljust(len(instr.operands), recipes[index][-1])
    if "a" in letters and e.settles_promises:
        instr.flags = doubted(instr.flags, e.type(instr.reg(0)).element.size)
    for wants_results in (False, True):
        for place, (letter, operand) in enumerate(zip(letters, instr.operands, strict=False)):
            if (
                letter != "."
                and isinstance(operand, RegOperand)
                and operand.is_def == wants_results
            ):
                narrow = e.type(operand.reg)
                ty = with_element(narrow, wide.element)
                opcode = _CONVERSIONS.get(letter) or _extension(e, instr, letter, narrow, ty)
                if wants_results:
                    e.convert_result(instr, ty, opcode, place)
                else:
                    e.convert_input(instr, place, opcode, ty)


def _extension(
    e: Editor, instr: Instruction, letter: str, narrow: LowLevelType, wide: LowLevelType
) -> str:
    if letter == "b":
        return e.bool_extension(narrow.is_vector, False)
    is_signed = letter == "c" and predicate_of(instr)[0] == "s"
    return "G_SEXT" if is_signed or e.legality.prefers_sign_extension(narrow, wide) else "G_ZEXT"
