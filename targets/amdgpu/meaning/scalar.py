"""The scalar unit. Most operations set SCC to whether their result is not zero."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mirkit.meaning import NoMeaning, Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.terms import FALSE, forget

from .integer import SHIFTS, field, field_mask, first_bit, leading_bit
from .wave import active, read_mask, scalar, set_active

TABLE = Table()

_LOGIC: dict[str, Callable[[Term, Term], Term]] = {
    **{name: BINARY[name] for name in ("AND", "OR", "XOR")},
    "ANDN1": lambda a, b: ~a & b,
    "ANDN2": lambda a, b: a & ~b,
    "ORN1": lambda a, b: ~a | b,
    "ORN2": lambda a, b: a | ~b,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
}
_TESTS = {"EQ": "eq", "LG": "ne", "LT": "lt", "LE": "le", "GT": "gt", "GE": "ge", "NE": "ne"}
# By the name without its type. A type of 64 bits is that of the first source.
_OPERATIONS: dict[str, Callable[..., Term]] = {
    **_LOGIC,
    **SHIFTS,
    "MOV": lambda a: a,
    "NOT": Term.__invert__,
    "MUL": BINARY["MUL"],
    "ABS": integers.absolute,
    "ABSDIFF": lambda a, b: integers.absolute(a - b),
    "BREV": partial(integers.reverse, size=1),
    "BCNT1_I32": integers.population,
    "BCNT0_I32": lambda a: integers.population(~a),
    "FF1_I32": first_bit,
    "FF0_I32": lambda a: first_bit(~a),
    "WQM": partial(integers.lanewise, 4, lambda quad: quad.ne(0).sext(4)),
    "QUADMASK": partial(integers.lanewise, 4, lambda quad: quad.ne(0)),
    "PACK_LL_B32": lambda a, b: concat(a[:16], b[:16]),
    "PACK_LH_B32": lambda a, b: concat(a[:16], b[16:]),
    "PACK_HL_B32": lambda a, b: concat(a[16:], b[:16]),
    "PACK_HH_B32": lambda a, b: concat(a[16:], b[16:]),
    "BITREPLICATE_B64": partial(integers.lanewise, 1, lambda bit: bit.sext(2)),
}
_WITH_SIGNS: dict[str, Callable[..., Term]] = {
    "MUL_HI": integers.high_product,
    "BFE": lambda a, b, is_signed: field(a, b & a.width - 1, b[16:23], is_signed),
    "FLBIT_I32": leading_bit,
    "FLBIT": leading_bit,
}


def compare(name: str, a: Term, b: Term, is_signed: bool) -> Term:
    test = _TESTS[name]
    method: Callable[[Term], Term] = getattr(
        a, test if test in ("eq", "ne") else "us"[is_signed] + test
    )
    return method(b)


def _inputs(step: Step, width: int = 32) -> list[Term]:
    return [scalar(step, each, width) for each in step.inputs]


def _short(step: Step, is_signed: bool = True) -> Term:
    return step.read("simm16", 16).extend(32, is_signed)


def _finish(step: Step, result: Term, flag: Term | None = None) -> None:
    step.write(0, result.zext(step.width(0)))
    if step.target.register("scc") in step.instr.opcode.implicit_defs:
        step.write_register("scc", result.ne(0) if flag is None else flag)


@TABLE.meaning(
    f"S_({'|'.join([*_OPERATIONS, *_WITH_SIGNS])})_([BIU])(16|32|64)(?:_term|_IMM_PSEUDO)?"
)
def _operation(step: Step, name: str, kind: str, size: str) -> None:
    width = max(int(size), 32)
    if name in _WITH_SIGNS:
        _finish(step, _WITH_SIGNS[name](*_inputs(step, width), is_signed=kind == "I"))
    else:
        _finish(step, _OPERATIONS[name](*_inputs(step, width)))


@TABLE.meaning("S_(ADD|SUB)([BC]?)_([IU])32")
def _add(step: Step, name: str, carries: str, kind: str) -> None:
    add = integers.add_with_carry if name == "ADD" else integers.subtract_with_borrow
    a, b = _inputs(step)
    result, carry, overflow = add(a, b, step.read_register("scc") if carries else FALSE)
    _finish(step, result, overflow if kind == "I" else carry)


@TABLE.meaning("S_(ADD|SUB)_U64(?:_PSEUDO)?|V_(ADD|SUB)_U64_PSEUDO")
def _add_wide(step: Step, *name: str) -> None:
    step.write(0, BINARY["".join(name)](*_inputs(step, 64)))


@TABLE.meaning("S_U?(ADD|SUB)(?:O|_CO)_PSEUDO")
def _add_with_masks(step: Step, name: str) -> None:
    add = integers.add_with_carry if name == "ADD" else integers.subtract_with_borrow
    carry = read_mask(step, 4).ne(0) if len(step.inputs) == 3 else FALSE
    result, carry, _ = add(step.read(2, 32), step.read(3, 32), carry)
    step.write(0, result)
    step.write(1, carry.sext(step.width(1)))


@TABLE.meaning("S_LSHL([1-4])_ADD_U32")
def _scaled_add(step: Step, places: str) -> None:
    a, b = _inputs(step)
    _finish(step, (a << int(places)) + b, ((a.zext(64) << int(places)) + b.zext(64))[32:].ne(0))


@TABLE.meaning("S_(MIN|MAX)_([IU])32")
def _extreme(step: Step, name: str, kind: str) -> None:
    a, b = _inputs(step)
    choose = integers.minimum if name == "MIN" else integers.maximum
    # Generations disagree on the flag for equal operands of a maximum.
    is_first = compare("LT" if name == "MIN" else "GT", a, b, kind == "I")
    _finish(
        step, choose(a, b, kind == "I"), is_first if name == "MIN" else forget(is_first, a.eq(b))
    )


@TABLE.meaning("S_BFM_B(32|64)")
def _mask(step: Step, size: str) -> None:
    step.write(0, field_mask(*_inputs(step, int(size))))


@TABLE.meaning("S_SEXT_I32_I(8|16)")
def _extend(step: Step, size: str) -> None:
    step.write(0, step.read(1, int(size)).sext(32))


@TABLE.meaning("S_BITSET([01])_B(32|64)")
def _set_bit(step: Step, value: str, size: str) -> None:
    number, old = _inputs(step, int(size))
    bit = SHIFTS["LSHL"](constant(1, old.width), number)
    step.write(0, old | bit if value == "1" else old & ~bit)


@TABLE.meaning("S_BITCMP([01])_B(32|64)")
def _test_bit(step: Step, value: str, size: str) -> None:
    step.write_register("scc", SHIFTS["LSHR"](*_inputs(step, int(size)))[0].eq(int(value)))


@TABLE.meaning(f"S_CMP(K?)_({'|'.join(_TESTS)})_([IU])(32|64)")
def _compare(step: Step, is_short: str, name: str, kind: str, size: str) -> None:
    a, b = _inputs(step, int(size))
    step.write_register(
        "scc", compare(name, a, _short(step, kind == "I") if is_short else b, kind == "I")
    )


@TABLE.meaning("S_MOVK_I32")
def _move_short(step: Step) -> None:
    step.write(0, _short(step))


@TABLE.meaning("S_(ADD|MUL)K_I32")
def _update_short(step: Step, name: str) -> None:
    a, b = step.read(1), _short(step)
    _finish(step, BINARY[name](a, b), integers.add_with_carry(a, b)[2])


@TABLE.meaning("S_CSELECT_B(32|64)")
def _select(step: Step, size: str) -> None:
    a, b = _inputs(step, int(size))
    step.write(0, select(step.read_register("scc"), a, b))


@TABLE.meaning(f"S_({'|'.join(_LOGIC)})_(SAVE|WR)EXEC_B(32|64)(?:_term)?")
def _change_mask(step: Step, name: str, kind: str, size: str) -> None:
    old = active(step)
    if old.width != int(size):
        raise NoMeaning("it is for the other size of wave")
    new = _LOGIC[name](step.read(1, old.width), old)
    set_active(step, new)
    _finish(step, old if kind == "SAVE" else new, new.ne(0))


@TABLE.meaning("S_INVERSE_BALLOT_U(?:32|64)")
def _as_mask(step: Step) -> None:
    step.write(0, read_mask(step, 1))


@TABLE.meaning("SI_INIT_M0")
def _set_m0(step: Step) -> None:
    step.write_register("m0", scalar(step, 0, 32))


@TABLE.meaning("S_DENORM_MODE")
def _set_denormal_mode(step: Step) -> None:
    step.write_register("mode", step.read_register("mode").replaced(4, step.read(0, 4)))


@TABLE.meaning("S_SETREG(?:_IMM32)?_B32(?:_mode)?")
def _set_hardware_register(step: Step) -> None:
    code = step.imm(1)
    register, low, size = code & 63, code >> 6 & 31, (code >> 11 & 31) + 1
    name = {1: "mode", 20: "flat_scr_lo", 21: "flat_scr_hi"}.get(register)
    if name is None or (name == "mode" and not 4 <= low < low + size <= 8):
        raise NoMeaning("of the hardware's settings, mirkit knows only denormals and flat scratch")
    step.write_register(name, step.read_register(name).replaced(low, step.read(0, size)))
