"""What moves the elements of vectors and does no arithmetic."""

from __future__ import annotations

from itertools import chain

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.integers import lanewise

from .operands import (
    ELEMENTS,
    REALS,
    VECTOR_FORM,
    Memory,
    destination,
    get,
    last_immediate,
    put,
    sources,
    vector_width,
    vectors,
)

TABLE = Table()

_SIZES = {**ELEMENTS, "PS": 32, "PD": 64}


@TABLE.meaning("V_SET0|AVX_SET0|FsFLD0(?:S[HSD]|F128)|(V_|AVX[12]_)SETALLONES")
def _constant(step: Step, is_ones: str) -> None:
    step.write(0, constant(-bool(is_ones), step.width(0)))


@TABLE.meaning(f"V?(?:MOV(?:(AP[SD]|DQA|NT(?:P[SD]|DQA?))|UP[SD]|DQU)|LDDQU){VECTOR_FORM}")
def _move(step: Step, is_aligned: str) -> None:
    width = vector_width(step)
    alignment = width // 8 if is_aligned else 1
    put(step, destination(step), get(step, sources(step)[-1], width, alignment), alignment)


@TABLE.meaning("V?MOVS([SD])rr(?:_REV)?")
def _merge_scalar(step: Step, real: str) -> None:
    step.write(0, step.read(1).replaced(0, step.read(2, REALS[real])))


def _move_low(step: Step, size: int) -> None:
    """A register gets zeros above it."""
    value, place = get(step, sources(step)[-1], size), destination(step)
    put(step, place, value if isinstance(place, Memory) else value.zext(step.width(0)))


@TABLE.meaning("V?MOV(?:SS|DI2PDI|PDI2DI|DI2SS|SS2DI)[rm]{2}(?:_alt)?")
def _move_doubleword(step: Step) -> None:
    _move_low(step, 32)


@TABLE.meaning(
    "V?MOV(?:(?:SD|QI2PQI|PQI2QI|ZPQILo2PQI|64to(?:PQI|SD)|(?:PQI|SD)to64)[rm]{2}(?:_alt)?|LP[SD]mr)"
)
def _move_quadword(step: Step) -> None:
    _move_low(step, 64)


@TABLE.meaning("V?MOVHP[SD]mr")
def _store_high(step: Step) -> None:
    place, source = sources(step)
    put(step, place, get(step, source, 128)[64:])


@TABLE.meaning("V?MOV(L|H|LH|HL)P[SD]r[rm]")
def _merge_half(step: Step, halves: str) -> None:
    source = step.read(2)[64:] if halves == "HL" else get(step, sources(step)[1], 64)
    step.write(0, step.read(1).replaced(64 * (halves[-1] == "H"), source))


@TABLE.meaning("V?MOV(D|SL|SH)DUP(Y?)r[rm]")
def _duplicate(step: Step, name: str, is_wide: str) -> None:
    size = 64 if name == "D" else 32
    (a,) = vectors(step, 1, 64 if name == "D" and not is_wide else 0)
    step.write(
        0, concat(*(integers.repeated(each, 2) for each in a.split(size)[name == "SH" :: 2]))
    )


@TABLE.meaning("V(?:PBROADCAST([BWDQ])|BROADCASTS([SD]))Y?r[rm]")
def _broadcast(step: Step, element: str, real: str) -> None:
    (a,) = vectors(step, 1, ELEMENTS.get(element) or REALS[real])
    step.write(0, integers.repeated(a, vector_width(step) // a.width))


@TABLE.meaning("V?(?:PEXTR([BWDQ])|EXTRACT(PS|[FI]128))[rm]ri(?:_REV)?")
def _extract(step: Step, *element: str) -> None:
    size, place = _SIZES.get("".join(element), 128), destination(step)
    parts = step.read(len(step.instr.opcode.operands) - 2).split(size)
    value = parts[last_immediate(step) % len(parts)]
    put(step, place, value if isinstance(place, Memory) else value.zext(step.width(0)))


@TABLE.meaning("V?(?:PINSR([BWDQ])|INSERT[FI]128)r[rm]i")
def _insert(step: Step, element: str) -> None:
    a, size = step.read(1), ELEMENTS.get(element, 128)
    step.write(
        0, a.replaced(last_immediate(step) * size % a.width, get(step, sources(step)[1], size))
    )


@TABLE.meaning("V?INSERTPSr([rm])i")
def _insert_and_clear(step: Step, source: str) -> None:
    parts, control = step.read(1).split(32), last_immediate(step)
    is_loaded = source == "m"
    new = get(step, sources(step)[1], 32) if is_loaded else step.read(2).split(32)[control >> 6]
    parts[control >> 4 & 3] = new
    step.write(0, concat(*(each & -(~control >> n & 1) for n, each in enumerate(parts))))


@TABLE.meaning("V?(?:PMOVMSK(B)|MOVMSK(P[SD]))Y?rr")
def _signs(step: Step, *element: str) -> None:
    step.write(0, lanewise(_SIZES["".join(element)], lambda a: a.sign, step.read(1)).zext(32))


@TABLE.meaning("V?PMOV([SZ])X([BWD])([WDQ])Y?r[rm]")
def _extend(step: Step, kind: str, source: str, result: str) -> None:
    old, new = ELEMENTS[source], ELEMENTS[result]
    (a,) = vectors(step, 1, vector_width(step) // new * old)
    step.write(0, lanewise(old, lambda each: each.extend(new, kind == "S"), a))


@TABLE.meaning(f"V?PACK([SU])S([WD])[BW]{VECTOR_FORM}")
def _pack(step: Step, kind: str, element: str) -> None:
    def narrowed(a: Term) -> Term:
        return integers.saturate(a, a.width // 2, kind == "S")

    size = ELEMENTS[element]
    step.write(
        0, lanewise(128, lambda *both: lanewise(size, narrowed, concat(*both)), *vectors(step))
    )


@TABLE.meaning(f"V?P?UNPCK([LH])(BW|WD|DQ|QDQ|P[SD]){VECTOR_FORM}")
def _interleave(step: Step, half: str, element: str) -> None:
    def of_half(*both: Term) -> Term:
        return lanewise(_SIZES[element], concat, *(each.split(64)[half == "H"] for each in both))

    step.write(0, lanewise(128, of_half, *vectors(step)))


def _permuted(a: Term, control: int) -> list[Term]:
    """Each two bits of the control choose one of its quarters."""
    return [a.split(a.width // 4)[control >> low & 3] for low in range(0, 8, 2)]


@TABLE.meaning("V?(?:PSHUF(D|LW|HW)|PERMILPS)Y?[rm]i")
def _permute(step: Step, kind: str) -> None:
    low, high = {"LW": (0, 64), "HW": (64, 128)}.get(kind, (0, 128))

    def of_half(a: Term) -> Term:
        return a.replaced(low, concat(*_permuted(a[low:high], last_immediate(step))))

    step.write(0, lanewise(128, of_half, *vectors(step, 1)))


@TABLE.meaning("VPERM(?:Q|PD)Y[rm]i")
def _permute_across(step: Step) -> None:
    step.write(0, concat(*_permuted(vectors(step, 1)[0], last_immediate(step))))


@TABLE.meaning("V?SHUFPSY?r[rm]i")
def _shuffle_singles(step: Step) -> None:
    def of_half(a: Term, b: Term) -> Term:
        return concat(*_permuted(a, control)[:2], *_permuted(b, control)[2:])

    control = last_immediate(step)
    step.write(0, lanewise(128, of_half, *vectors(step)))


@TABLE.meaning("V?SHUFPDY?r[rm]i")
def _shuffle_doubles(step: Step) -> None:
    halves = chain.from_iterable(zip(*(each.split(128) for each in vectors(step)), strict=True))
    control = last_immediate(step)
    step.write(0, concat(*(each.split(64)[control >> n & 1] for n, each in enumerate(halves))))


@TABLE.meaning(f"V?PSHUFB{VECTOR_FORM}")
def _shuffle_bytes(step: Step) -> None:
    def of_half(a: Term, control: Term) -> Term:
        return lanewise(8, lambda n: select(n.sign, 0, integers.element(a, 8, n[:4])), control)

    step.write(0, lanewise(128, of_half, *vectors(step)))


@TABLE.meaning("V?PALIGNRY?r[rm]i")
def _align(step: Step) -> None:
    places = 8 * last_immediate(step)
    step.write(0, lanewise(128, lambda a, b: (concat(b, a) >> places)[:128], *vectors(step)))


@TABLE.meaning("V?P?BLEND(W|D|P[SD])Y?r[rm]i")
def _blend(step: Step, element: str) -> None:
    pairs = zip(*(each.split(_SIZES[element]) for each in vectors(step)), strict=True)
    step.write(
        0, concat(*(pair[last_immediate(step) >> n % 8 & 1] for n, pair in enumerate(pairs)))
    )


@TABLE.meaning(f"(V?)P?BLENDV(B|P[SD]){VECTOR_FORM}")
def _blend_by_signs(step: Step, is_explicit: str, element: str) -> None:
    operands = vectors(step, 3) if is_explicit else [*vectors(step), step.read_register("xmm0")]
    step.write(0, lanewise(_SIZES[element], lambda a, b, mask: select(mask.sign, b, a), *operands))
