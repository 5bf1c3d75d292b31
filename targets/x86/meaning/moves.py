"""Moves of integers, conditional ones too, and the stack's instructions."""

from __future__ import annotations

from mirkit.meaning import Step, Table, constant, integers, select

from .flags import Flags, holds
from .operands import FORM, SIZE, Memory, address, destination, get, inputs, put, sized, sources

TABLE = Table()

_STRING_SIZES = {"B": 1, "W": 2, "D": 4, "Q": 8}


@TABLE.meaning("MOV32ri64")
def _zero_extended(step: Step) -> None:
    step.write(0, get(step, 1, 32).zext(64))


@TABLE.meaning(f"MOV(BE)?{SIZE}(?:{FORM}(?:_NOREX|_REV)?|ImmSExti8)")
def _move(step: Step, swaps: str, size: str) -> None:
    value = get(step, sources(step)[-1], int(size))
    put(step, destination(step), integers.reverse(value, 8) if swaps else value)


@TABLE.meaning("MOVNTI(_64)?mr")
def _stream(step: Step, is_wide: str) -> None:
    _move(step, "", "64" if is_wide else "32")


@TABLE.meaning("MOV32r(0|1|_1)")
def _small_constant(step: Step, number: str) -> None:
    step.write(0, constant(int(number.replace("_", "-")), 32))


@TABLE.meaning(f"MOV([SZ])X{SIZE}r[rm]{SIZE}(?:_NOREX)?")
def _extend(step: Step, kind: str, size: str, source: str) -> None:
    step.write(0, inputs(step, int(source))[0].extend(int(size), kind == "S"))


@TABLE.meaning("CBW|CWDE|CDQE")
def _extend_accumulator(step: Step) -> None:
    size = {"CBW": 8, "CWDE": 16, "CDQE": 32}[step.instr.opcode.name]
    step.write_register(sized("a", 2 * size), step.read_register(sized("a", size)).sext(2 * size))


@TABLE.meaning("CWD|CDQ|CQO")
def _spread_sign(step: Step) -> None:
    size = {"CWD": 16, "CDQ": 32, "CQO": 64}[step.instr.opcode.name]
    value = step.read_register(sized("a", size))
    step.write_register(sized("d", size), value.sign.sext(size))
    # It is declared to define this register, and leaves all of it alone.
    step.write_register("rax", step.read_register("rax"))


@TABLE.meaning("LEA(?:64_)?(32|64)r")
def _load_address(step: Step, size: str) -> None:
    step.write(0, address(step, 1, int(size)))


@TABLE.meaning(f"CMOV{SIZE}r[rm]")
def _move_if(step: Step, size: str) -> None:
    old, new, _ = inputs(step, int(size))
    step.write(0, select(holds(step, len(step.instr.opcode.operands) - 1), new, old))


@TABLE.meaning(r"CMOV_(?:GR\d+|FR\d+X?|VR(?:128|256)X?)")
def _select(step: Step) -> None:
    step.write(0, select(holds(step, 3), step.read(2), step.read(1)))


@TABLE.meaning("SETCC[rm]")
def _set_if(step: Step) -> None:
    put(step, destination(step), holds(step, len(step.instr.opcode.operands) - 1).zext(8))


@TABLE.meaning(f"SETB_C{SIZE}r")
def _spread_carry(step: Step, size: str) -> None:
    step.write(0, Flags.read(step).carry.sext(int(size)))


@TABLE.meaning(f"XCHG{SIZE}r[rm]")
def _exchange(step: Step, size: str) -> None:
    (a, b), other = inputs(step, int(size)), sources(step)[1]
    step.write(0, b)
    put(step, other if isinstance(other, Memory) else 1, a)


@TABLE.meaning("PUSH(32|64)(?:r|rmm|i|i8|i32)")
def _push(step: Step, size: str) -> None:
    (value,), top = inputs(step, int(size)), step.lifter.convention.stack_pointer
    step.store(step.read_register(top) - value.width // 8, value)
    step.move_stack(-value.width // 8)


@TABLE.meaning("POP(32|64)r")
def _pop(step: Step, size: str) -> None:
    step.move_stack(int(size) // 8)
    step.write(0, step.load(step.read_register(step.lifter.convention.stack_pointer), int(size)))


@TABLE.meaning("LEAVE64")
def _leave(step: Step) -> None:
    step.write_register("rbp", step.load(step.read_register("rbp"), 64))
    step.write_register("rsp", step.read_register("rbp") + 8)


@TABLE.meaning("REP_(?:MOVS([BWDQ])|STOSB)_(32|64)")
def _repeat(step: Step, letter: str, size: str) -> None:
    """A fill with a wider element has no meaning. The direction flag is clear by convention."""
    prefix = "r" if size == "64" else "e"
    count, start, source = (step.read_register(prefix + each) for each in ("cx", "di", "si"))
    length = count * _STRING_SIZES.get(letter, 1)
    step.require(count.ult(1 << count.width - 4), "its count is beyond all memory")
    step.fill(start, source if letter else step.read_register("al"), length)
    step.write_register(f"{prefix}cx", constant(0, count.width))
    step.write_register(f"{prefix}di", start + length)
    if letter:
        # Going byte by byte differs from a copy of the whole just when these overlap so.
        step.require((start - source).uge(length) | start.eq(source), "its operands overlap")
        step.write_register(f"{prefix}si", source + length)
