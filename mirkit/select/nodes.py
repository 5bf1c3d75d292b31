"""What the lines of a rule parse to."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias


class Register(NamedTuple):
    """`dead %x.sub0:vgpr(s32)`. `name` keeps its sign: `%x`, `$scc`, or `_`.

    `banks` are alternatives in a pattern; in an output the one entry is a register class.
    """

    name: str
    flags: tuple[str, ...] = ()
    subreg: str = ""
    banks: tuple[str, ...] = ()
    types: tuple[str, ...] = ()


class Call:
    """`function(%x, 4, word)`."""

    __slots__ = ("arguments", "function")

    def __init__(self, function: str, arguments: tuple[Register | Call | int | str, ...]) -> None:
        self.function = function
        self.arguments = arguments

    def variables(self) -> list[str]:
        found = []
        for argument in self.arguments:
            if isinstance(argument, Register):
                found.append(argument.name)
            elif isinstance(argument, Call):
                found += argument.variables()
        return found


Term: TypeAlias = Register | Call | int


class Shape(NamedTuple):
    """An instruction of a pattern or of an output. `is_open` says that it ends in `...`."""

    results: tuple[Register, ...]
    through_copies: bool
    words: tuple[str, ...]
    opcode: str
    operands: tuple[Term, ...]
    is_open: bool


class Test(NamedTuple):
    """A feature's name or a call, and whether it must hold or must not."""

    subject: str | Call
    expected: bool


class Condition(NamedTuple):
    """An `if` line: every choice must have a test that passes."""

    choices: tuple[tuple[Test, ...], ...]


class Binding(NamedTuple):
    """A `let` line."""

    names: tuple[str, ...]
    call: Call
