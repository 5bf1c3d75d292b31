"""Generic loads, stores and atomic operations."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.ir import MemoryOperand
from mirkit.meaning import floating, integers
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.generic.elements import element_width
from mirkit.meaning.generic.reals import extreme
from mirkit.meaning.step import Step, Where
from mirkit.meaning.table import NoMeaning, Table
from mirkit.meaning.terms import FALSE, Term, concat, forget, select

TABLE: Table = Table()

UPDATES: dict[str, Callable[[Term, Term], Term]] = {
    **BINARY,
    "XCHG": lambda old, new: new,
    "NAND": lambda old, new: ~(old & new),
    "MIN": lambda old, new: integers.minimum(old, new, True),
    "MAX": lambda old, new: integers.maximum(old, new, True),
    "UMIN": lambda old, new: integers.minimum(old, new, False),
    "UMAX": lambda old, new: integers.maximum(old, new, False),
    "UINC_WRAP": lambda old, limit: select(old.uge(limit), 0, old + 1),
    "UDEC_WRAP": lambda old, limit: select(old.eq(0) | old.ugt(limit), limit, old - 1),
    "USUB_COND": lambda old, new: select(old.uge(new), old - new, old),
    "USUB_SAT": lambda old, new: select(old.uge(new), old - new, 0),
    "FADD": floating.add,
    "FSUB": floating.subtract,
    "FMIN": lambda old, new: extreme("MIN", "NUM", old, new)[0],
    "FMAX": lambda old, new: extreme("MAX", "NUM", old, new)[0],
}
"""What each atomic operation leaves in memory."""

TABLE.without_effect("G_FENCE|G_PREFETCH")


def _pointer(step: Step, where: Where) -> Term:
    type = step.function.registers[step.register(where).reg].type
    pointer = step.read_defined(where, "the address")
    space = type.address_space if type else 0
    return step.lifter.convention.flat_address(step.function, pointer, space)


def _access(step: Step) -> tuple[MemoryOperand, int]:
    """The memory operand, and its size in bits."""
    for access in step.instr.memory_operands[:1]:
        if access.type is not None and not access.type.is_scalable:
            return access, access.type.size
    raise NoMeaning("its memory operand has no size")


def _load(step: Step, kind: str, address: Term) -> None:
    """A value of an odd size is stored with zeros above it."""
    (access, size), width = _access(step), element_width(step, 0)
    stored = step.load(address, -(-size // 8) * 8, access.alignment)
    parts = stored[:size].split(size // (step.width(0) // width))
    value = concat(*(p.extend(width, kind == "S") if kind else p.anyext(width) for p in parts))
    step.write(0, value, ~integers.fits(stored, size, False))


def _store(step: Step, where: int, address: Term) -> None:
    (access, size), width = _access(step), element_width(step, where)
    parts = forget(*step.read_with_poison(where)).split(width)
    value = concat(*(each[: size // len(parts)] for each in parts))
    step.store(address, value.zext(-(-size // 8) * 8), access.alignment)


@TABLE.meaning("G_(?:([SZ])EXT)?LOAD")
def _plain_load(step: Step, kind: str) -> None:
    _load(step, kind, _pointer(step, 1))


@TABLE.meaning("G_STORE")
def _plain_store(step: Step) -> None:
    _store(step, 0, _pointer(step, 1))


@TABLE.meaning("G_INDEXED_(?:([SZ])EXT)?(LOAD|STORE)")
def _indexed(step: Step, kind: str, name: str) -> None:
    base = step.read_defined(2, "the address")
    moved = base + step.read_defined(3, "the offset").sext(base.width)
    step.write(int(name == "LOAD"), moved, FALSE)
    address = moved if step.imm(4) else base
    _load(step, kind, address) if name == "LOAD" else _store(step, 1, address)


@TABLE.meaning(f"G_ATOMICRMW_({'|'.join(UPDATES)})")
def _update(step: Step, name: str) -> None:
    (access, size), address = _access(step), _pointer(step, 1)
    old, operand = step.load(address, size, access.alignment), forget(*step.read_with_poison(2))
    lanes = min(element_width(step, 2), size)
    step.store(address, integers.lanewise(lanes, UPDATES[name], old, operand[:size]))
    step.write(0, old)


@TABLE.meaning("G_ATOMIC_CMPXCHG(_WITH_SUCCESS)?")
def _exchange(step: Step, tells_success: str) -> None:
    (access, size), (pointer, expected, new) = _access(step), step.inputs
    address = _pointer(step, pointer)
    old = step.load(address, size, access.alignment)
    is_expected = old.eq(step.read(expected, size))
    step.store(address, step.read(new, size), when=is_expected)
    step.write(0, old)
    if tells_success:
        step.write(1, is_expected.zext(step.width(1)))


@TABLE.meaning("G_MEM(?:CPY|CPY_INLINE|MOVE|(SET))")
def _fill(step: Step, is_set: str) -> None:
    source = step.read(1, 8) if is_set else _pointer(step, 1)
    address, length = _pointer(step, 0), step.read_defined(2, "the length")
    for each in step.instr.memory_operands:
        if each.is_store or not is_set:
            rest = (address if each.is_store else source) & each.alignment - 1
            step.require(rest.eq(0) | length.eq(0), f"it must be aligned to {each.alignment} bytes")
    step.fill(address, source, length)


@TABLE.meaning("G_ADDRSPACE_CAST")
def _cast(step: Step) -> None:
    step.write(0, _pointer(step, 1))


@TABLE.meaning("G_DYN_STACKALLOC")
def _allocate(step: Step) -> None:
    name = step.lifter.convention.stack_pointer
    if step.threads is not None:
        raise NoMeaning("each thread has a stack of its own")
    top = (step.read_register(name) - step.read(1)) & -max(step.imm(2), 1)
    step.write_register(name, top)
    step.write(0, top)


@TABLE.meaning("G_STACK(SAVE|RESTORE)")
def _stack_pointer(step: Step, name: str) -> None:
    register = step.lifter.convention.stack_pointer
    if name == "SAVE":
        step.write(0, step.read_register(register))
    else:
        step.write_register(register, step.read(0))
