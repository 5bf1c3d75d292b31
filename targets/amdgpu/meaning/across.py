"""Operations that an intrinsic and an opcode share, and that are no plain vector operation."""

from __future__ import annotations

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select, threads
from mirkit.meaning.generic.memory import UPDATES
from mirkit.meaning.terms import opaque

from .wave import active, scalar

TABLE = Table()
_REDUCTIONS = "U?MIN|U?MAX|ADD|AND|X?OR"
_SIGNED = 1
"""In a dot product's modifiers, the bit for a negation says that the source has a sign."""


@TABLE.meaning(rf"llvm\.amdgcn\.wave\.reduce\.({_REDUCTIONS.lower()})")
@TABLE.meaning(rf"WAVE_REDUCE_({_REDUCTIONS})_PSEUDO_[BIU]\d+(?:_e32)?")
def _reduce(step: Step, name: str) -> None:
    name, width, mask = name.upper(), step.width(0), active(step)
    top = 1 << width - 1
    start = {"UMIN": -1, "AND": -1, "MIN": top - 1, "MAX": top}.get(name, 0)
    value, total = step.read(step.inputs[0], width), constant(start, width)
    for lane in range(mask.width):
        other = threads.read_lane(value, constant(lane, 32))
        total = UPDATES[name](total, select(mask[lane], other, start))
    step.write(0, total)


@TABLE.meaning(r"llvm\.amdgcn\.sudot([48])")
def _mixed_dot(step: Step, count: str) -> None:
    a_sign, a, b_sign, b, c, clamp = step.inputs
    sources = [(step.read(x, 32), step.imm(sign)) for x, sign in ((a, a_sign), (b, b_sign))]
    _dot(step, int(count), sources, step.read(c, 32), step.imm(clamp))


@TABLE.meaning(r"V_DOT([48])_I32_IU[48]")
def _selected_mixed_dot(step: Step, count: str) -> None:
    sources = [(scalar(step, f"src{n}", 32), step.imm(f"src{n}_modifiers") & _SIGNED) for n in "01"]
    _dot(step, int(count), sources, scalar(step, "src2", 32), step.imm("clamp"))


def _dot(
    step: Step, count: int, sources: list[tuple[Term, int]], addend: Term, clamps: int
) -> None:
    rows = [[each.extend(34, sign != 0) for each in x.split(32 // count)] for x, sign in sources]
    total = sum((a * b for a, b in zip(*rows, strict=True)), addend.sext(34))
    step.write(0, integers.saturate(total, 32, True) if clamps else total[:32])


# A typed buffer's formats are not known, so these can be proved alike, and cannot be run.


@TABLE.meaning("G_AMDGPU_TBUFFER_LOAD_FORMAT")
def _typed_load(step: Step) -> None:
    resource, index, own, shared, offset, format, _, has_index = step.inputs
    indices = [step.read(index)] * (step.imm(has_index) != 0)
    offsets = step.read(own) + step.imm(offset), step.read(shared)
    _formatted(step, step.read(resource), step.imm(format), *indices, *offsets)


@TABLE.meaning(r"TBUFFER_LOAD_FORMAT_XY?Z?W?(?:_VBUFFER)?_(OFFSET|OFFEN|IDXEN|BOTHEN)(?:_exact)?")
def _selected_typed_load(step: Step, form: str) -> None:
    words = [] if form == "OFFSET" else step.read("vaddr").split(32)
    indices = [words.pop(0)] if form in ("IDXEN", "BOTHEN") else []
    is_null = "null" in str(step.operand("soffset"))
    shared = constant(0, 32) if is_null else scalar(step, "soffset", 32)
    own = sum(words, constant(step.imm("offset"), 32))
    _formatted(step, step.read("srsrc", 128), step.imm("format"), *indices, own, shared)


def _formatted(step: Step, resource: Term, format: int, *place: Term) -> None:
    given = resource, constant(format, 32), *place
    data = step.load(opaque("a typed buffer's address", 64, *given), 128)
    parts = (opaque(f"part {n} of a typed buffer's element", 32, data, *given) for n in range(4))
    step.write(0, concat(*parts))
