"""Integer arithmetic and logic. A name ends in the operands' kinds: register, memory, immediate."""

from __future__ import annotations

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.terms import FALSE, forget

from .flags import Flags
from .operands import FORM, SIZE, destination, get, inputs, put, sized, sources

TABLE = Table()

_ONLY_FLAGS = {"CMP": "SUB", "TEST": "AND"}


def computed(name: str, a: Term, b: Term, carry: Term = FALSE) -> tuple[Term, Flags]:
    if name in ("ADD", "ADC"):
        results = integers.add_with_carry(a, b, carry)
    elif name in ("SUB", "SBB"):
        results = integers.subtract_with_borrow(a, b, carry)
    else:
        results = BINARY[name](a, b), FALSE, FALSE
    return results[0], Flags.of(*results)


@TABLE.meaning(f"(?:LOCK_)?(ADD|ADC|SUB|SBB|AND|X?OR|CMP|TEST){SIZE}(?:i\\2|i32|{FORM})(?:_REV)?")
def _binary(step: Step, name: str, size: str) -> None:
    places = sources(step)
    places = places if len(places) == 2 else [sized("a", int(size)), *places]
    a, b = (get(step, each, int(size)) for each in places)
    carry = Flags.read(step).carry if name in ("ADC", "SBB") else FALSE
    result, flags = computed(_ONLY_FLAGS.get(name, name), a, b, carry)
    flags.write(step)
    if name not in _ONLY_FLAGS:
        put(step, 0 if step.instr.opcode.num_defs else places[0], result)


@TABLE.meaning("OR32mi8Locked")
def _fence(step: Step) -> None:
    _binary(step, "OR", "32")


@TABLE.meaning(f"ADD{SIZE}{FORM}_DB")
def _add_disjoint(step: Step, size: str) -> None:
    """It becomes an OR or an LEA, so the operands must have no bit in common."""
    a, b = inputs(step, int(size))
    step.write(0, forget(a | b, (a & b).ne(0)))


@TABLE.meaning(f"(?:LOCK_)?(INC|DEC|NEG|NOT){SIZE}[rm]")
def _unary(step: Step, name: str, size: str) -> None:
    (a,) = inputs(step, int(size))
    result = ~a
    if name == "NEG":
        result, flags = computed("SUB", constant(0, a.width), a)
        flags.write(step)
    elif name != "NOT":
        result, flags = computed("ADD" if name == "INC" else "SUB", a, constant(1, a.width))
        flags._replace(carry=Flags.read(step).carry).write(step)
    put(step, destination(step), result)


def _halves(size: int) -> tuple[str, str]:
    return sized("a", size), "ah" if size == 8 else sized("d", size)


@TABLE.meaning(f"(I?)MUL{SIZE}[rm]")
def _wide_multiply(step: Step, is_signed: str, size: str) -> None:
    (b,), names = inputs(step, int(size)), _halves(int(size))
    product = integers.wide_product(step.read_register(names[0]), b, bool(is_signed))
    for name, half in zip(names, product.split(b.width), strict=True):
        step.write_register(name, half)
    _flag_product(step, product, bool(is_signed))


@TABLE.meaning(f"IMUL{SIZE}{FORM}")
def _multiply(step: Step, size: str) -> None:
    a, b = inputs(step, int(size))
    step.write(0, a * b)
    _flag_product(step, integers.wide_product(a, b, True), True)


def _flag_product(step: Step, product: Term, is_signed: bool) -> None:
    is_cut = ~integers.fits(product, product.width // 2, is_signed)
    Flags(carry=is_cut, overflow=is_cut).write(step)


@TABLE.meaning("MULX(32|64)(H?)r[rm]")
def _multiply_without_flags(step: Step, size: str, is_high_only: str) -> None:
    (b,) = inputs(step, int(size))
    low, high = integers.wide_product(step.read_register(sized("d", b.width)), b, False).split(
        b.width
    )
    if not is_high_only:
        step.write(1, low)
    step.write(0, high)


@TABLE.meaning(f"(I?)DIV{SIZE}[rm]")
def _divide(step: Step, is_signed: str, size: str) -> None:
    (divisor,), names = inputs(step, int(size)), _halves(int(size))
    a = concat(*map(step.read_register, names))
    b = divisor.extend(a.width, bool(is_signed))
    quotient, rest = (a.sdiv(b), a.srem(b)) if is_signed else (a.udiv(b), a.urem(b))
    step.require(divisor.ne(0), "the divisor is zero")
    if not is_signed:
        fits = a[divisor.width :].ult(divisor)
    else:
        # So spelt, a dividend that is a sign extension needs no reasoning about division.
        is_extreme = a[: divisor.width].eq(1 << divisor.width - 1) & divisor.eq(-1)
        is_narrow = integers.fits(a, divisor.width, True)
        fits = select(is_narrow, ~is_extreme, integers.fits(quotient, divisor.width, True))
    step.require(fits, "the quotient is too large")
    step.write_register(names[0], quotient[: divisor.width])
    step.write_register(names[1], rest[: divisor.width])


@TABLE.meaning(f"LXADD{SIZE}|XADD{SIZE}rm")
def _exchange_and_add(step: Step, *sizes: str) -> None:
    addend, old = inputs(step, int("".join(sizes)))
    total, flags = computed("ADD", old, addend)
    flags.write(step)
    step.write(0, old)
    put(step, sources(step)[1], total)


@TABLE.meaning(f"LCMPXCHG{SIZE}")
def _compare_and_exchange(step: Step, size: str) -> None:
    (old, new), name = inputs(step, int(size)), sized("a", int(size))
    expected = step.read_register(name)
    computed("SUB", expected, old)[1].write(step)
    put(step, sources(step)[0], select(old.eq(expected), new, old))
    step.write_register(name, old)
