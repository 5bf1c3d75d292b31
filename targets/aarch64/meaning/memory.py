"""Loads, stores and atomic operations. Only an ordered or atomic access must be aligned."""

from __future__ import annotations

from mirkit.ir import SymbolOperand
from mirkit.meaning import Step, Table, Term, concat, constant, integers, undefined
from mirkit.meaning.generic.memory import UPDATES
from mirkit.meaning.terms import TRUE

from .operands import SIZES, relocated

TABLE = Table()

_COUNTS = {"One": 1, "Two": 2, "Three": 3, "Four": 4}
_ORDERING = "(?:A|L|AL)?"
_UPDATES = {
    **UPDATES,
    "": UPDATES["XCHG"],
    "CLR": lambda old, mask: old & ~mask,
    "SET": UPDATES["OR"],
    "EOR": UPDATES["XOR"],
    "SMIN": UPDATES["MIN"],
    "SMAX": UPDATES["MAX"],
}

TABLE.without_effect(r"PRFU?M\w+|DMB|DSB|ISB|CLREX")


def _address(step: Step, base: int, mode: str, size: int) -> Term:
    """`size` is the bytes by which an offset is scaled. It writes the base back if it must."""
    start = step.read(base, 64)
    if mode.startswith("ro"):
        index = step.read(base + 1).extend(64, bool(step.imm(base + 2)))
        return start + index * (size if step.imm(base + 3) else 1)
    if isinstance(step.operand(base + 1), SymbolOperand):
        return start + relocated(step, base + 1)
    moved = start + step.imm(base + 1) * size
    if mode in ("pre", "post"):
        step.write(0, moved)
    return start if mode == "post" else moved


def _transfer(step: Step, verb: str, where: int, address: Term, size: int, is_signed: str) -> None:
    if verb == "LD":
        step.write(where, step.load(address, size).extend(step.width(where), bool(is_signed)))
    else:
        step.store(address, step.read(where, size))


@TABLE.meaning("(LD|ST)U?R(S(?=[BHW]))?([BHWSXDQ])[BHWX]?(ui|i|pre|post|ro[WX])")
def _single(step: Step, verb: str, is_signed: str, size: str, mode: str) -> None:
    first, scale = int(mode[0] == "p"), SIZES[size] // 8 if mode[0] in "ur" else 1
    _transfer(step, verb, first, _address(step, first + 1, mode, scale), SIZES[size], is_signed)


@TABLE.meaning("(LD|ST)N?P(S(?=W))?([WSXDQ])(i|pre|post)")
def _pair(step: Step, verb: str, is_signed: str, size: str, mode: str) -> None:
    first, scale = int(mode != "i"), SIZES[size] // 8
    address = _address(step, first + 2, mode, scale)
    for number in range(2):
        _transfer(step, verb, first + number, address + number * scale, SIZES[size], is_signed)


@TABLE.meaning("LDR(S(?=W))?([WSXDQ])l|LOADgot")
def _literal(step: Step, is_signed: str, size: str) -> None:
    _transfer(step, "LD", 0, relocated(step, 1), SIZES[size or "X"], is_signed)


def _structure_address(step: Step, advances: str, size: int) -> Term:
    """The zero register as a post-increment stands for the `size` bits that are moved."""
    if not advances:
        return step.read(step.inputs[-1], 64)
    start, distance = map(step.read, step.inputs[-2:])
    is_implied = step.register(step.inputs[-1]).reg == step.target.register("xzr")
    step.write(0, start + (size // 8 if is_implied else distance))
    return start


def _transposed(value: Term, size: int, columns: int) -> Term:
    elements = value.split(size)
    return concat(*(each for column in range(columns) for each in elements[column::columns]))


@TABLE.meaning(rf"(LD|ST)([1-4])({'|'.join(_COUNTS)})v(\d+)([bhsd])(_POST)?")
def _structures(
    step: Step, verb: str, members: str, count: str, length: str, element: str, advances: str
) -> None:
    size, where = SIZES[element.upper()], int(bool(advances))
    width = _COUNTS[count] * int(length) * size
    address, rows = _structure_address(step, advances, width), width // size // int(members)
    if verb == "LD":
        step.write(where, _transposed(step.load(address, width), size, int(members)))
    else:
        step.store(address, _transposed(step.read(where), size, rows))


@TABLE.meaning(r"LD([1-4])Rv(\d+)([bhsd])(_POST)?")
def _replicated(step: Step, members: str, length: str, element: str, advances: str) -> None:
    size = SIZES[element.upper()]
    loaded = step.load(_structure_address(step, advances, int(members) * size), int(members) * size)
    copies = (integers.repeated(each, int(length)) for each in loaded.split(size))
    step.write(int(bool(advances)), concat(*copies))


@TABLE.meaning(r"(LD|ST)([1-4])i(\d+)(_POST)?")
def _one_lane(step: Step, verb: str, members: str, element: str, advances: str) -> None:
    size, (whole, lane, *_) = int(element), step.inputs
    vectors, low = step.read(whole).split(128), step.imm(lane) * size
    address = _structure_address(step, advances, int(members) * size)
    if verb == "ST":
        step.store(address, concat(*(each[low : low + size] for each in vectors)))
        return
    pairs = zip(vectors, step.load(address, int(members) * size).split(size), strict=True)
    step.write(int(bool(advances)), concat(*(each.replaced(low, part) for each, part in pairs)))


def _atomic_load(step: Step, where: int, size: int) -> Term:
    """The first result gets it too."""
    old = step.load(step.read(where, 64), size, size // 8)
    step.write(0, old.zext(step.width(0)))
    return old


@TABLE.meaning("LD(?:A|AP|A?X)R([BHWX])")
def _ordered_load(step: Step, size: str) -> None:
    _atomic_load(step, 1, SIZES[size])


@TABLE.meaning("ST(?:L|L?(X))R([BHWX])")
def _ordered_store(step: Step, is_exclusive: str, size: str) -> None:
    """An exclusive one succeeds here, and hardware is free to let it fail."""
    value, address = step.inputs
    step.store(step.read(address, 64), step.read(value, SIZES[size]), SIZES[size] // 8)
    if is_exclusive:
        step.write(0, constant(0, 32))
        step.liberties.append(TRUE)


@TABLE.meaning(f"(?:LD(ADD|CLR|SET|EOR|[SU]MIN|[SU]MAX)|SWP){_ORDERING}([BHWX])")
def _update(step: Step, name: str, size: str) -> None:
    old = _atomic_load(step, 2, SIZES[size])
    step.store(step.read(2, 64), _UPDATES[name](old, step.read(1, old.width)))


def _exchange(step: Step, size: int, address: int, expected: int, new: int) -> None:
    old = _atomic_load(step, address, size)
    step.store(step.read(address, 64), step.read(new, size), when=old.eq(step.read(expected, size)))


@TABLE.meaning(f"CAS{_ORDERING}([BHWX])")
def _compare_and_swap(step: Step, size: str) -> None:
    _exchange(step, SIZES[size], 3, 1, 2)


@TABLE.meaning("CMP_SWAP_(8|16|32|64)")
def _compare_and_swap_in_loop(step: Step, size: str) -> None:
    _exchange(step, int(size), 2, 3, 4)
    step.write(1, undefined(1))
    step.write_register("nzcv", undefined(1))
