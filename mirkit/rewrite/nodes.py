"""What the lines of a rule file parse to."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias


class Header(NamedTuple):
    """A line in the first column. `name` is the rule's, the table's or the function's."""

    kind: str
    name: str
    priority: int = 0
    operations: tuple[str, ...] = ()


class Row(NamedTuple):
    """`at` is where it starts in its line."""

    cells: tuple[str, ...]
    at: int


class Loop(NamedTuple):
    """A `for` line. It has rows of its own, or names a table."""

    names: tuple[str, ...]
    rows: tuple[Row, ...]
    table: str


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


class Register(NamedTuple):
    """`dead %x.sub0:vgpr(s32)`. `name` keeps its sign: `%x`, `$scc`, or `_`.

    `banks` are alternatives in a pattern; in an output the one entry is a class or a bank.
    `derived_type` is the register or the call in `%x(%y)` and `%x(half(%y))`.
    """

    name: str
    flags: tuple[str, ...] = ()
    subreg: str = ""
    banks: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    derived_type: str | Call = ""


class TypeName(NamedTuple):
    """`kind` is `s`, `p` or `b`; `number` the bits or address space. A scalar has no `lanes`."""

    kind: str
    number: int | None
    lanes: int | None = None
    is_scalable: bool = False

    def spelling(self) -> str:
        """As in MIR."""
        element = f"{self.kind}{'' if self.number is None else self.number}"
        scale = "vscale x " if self.is_scalable else ""
        return element if self.lanes is None else f"<{scale}{self.lanes} x {element}>"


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
