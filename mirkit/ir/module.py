"""A MIR file: its machine functions, and the little that they need from the IR module."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Protocol

from mirkit import spelling
from mirkit.errors import MirkitError, Position, did_you_mean

if TYPE_CHECKING:
    from mirkit.ir.data_layout import DataLayout
    from mirkit.ir.function import MachineFunction
    from mirkit.ir.symbols import Data, Global, Symbols
    from mirkit.target import Target


class Source(Protocol):
    """The text that a function was read from. The reader knows how to find places in it."""

    def locate(self, line: int, operand: int | None = None) -> Position:
        """The start of what stands on `line`, or of that instruction's operand."""


class IRFunction:
    """What the IR says of a function.

    `calling_convention` is the IR's keyword, or empty for the default one. `attributes` maps
    names, unquoted, to values, which are empty for plain keywords. `arguments` holds each
    parameter's text.
    """

    __slots__ = ("arguments", "attributes", "calling_convention", "has_debug_info", "return_type")

    def __init__(self) -> None:
        self.calling_convention = ""
        self.attributes: dict[str, str] = {}
        self.arguments: list[str] = []
        self.return_type = "void"
        self.has_debug_info = False


class Module:
    """Iterate over it for the functions, or index it by a function's name.

    A function's attributes may give it another processor than `target`'s. `warnings` says
    what the reader was given and ignored. `liberties` are what it accepted, but llc refuses.
    """

    __slots__ = ("_symbols", "filename", "functions", "ir_text", "liberties", "target", "warnings")

    def __init__(
        self, filename: str = "<string>", ir_text: str = "", target: Target | None = None
    ) -> None:
        self.target = target
        self.filename = filename
        self.ir_text = ir_text
        self.functions: list[MachineFunction] = []
        self.warnings: list[str] = []
        self.liberties: list[MirkitError] = []
        self._symbols: tuple[str, Symbols] | None = None

    @property
    def globals(self) -> Mapping[str, Global]:
        """The IR's variables, aliases and functions, by their names without `@` or quotes."""
        return self._read_symbols().globals

    @property
    def data_layout(self) -> DataLayout:
        return self._read_symbols().layout

    def _read_symbols(self) -> Symbols:
        """A pass may add a declaration to `ir_text`, and then it is read again."""
        if self._symbols is None or self._symbols[0] is not self.ir_text:
            self._symbols = self.ir_text, spelling.symbols(self)
        return self._symbols[1]

    def __iter__(self) -> Iterator[MachineFunction]:
        return iter(self.functions)

    def __getitem__(self, name: str) -> MachineFunction:
        for function in self.functions:
            if function.name == name:
                return function
        hint = did_you_mean(name, (function.name for function in self.functions))
        raise MirkitError(f"{self.filename} has no machine function '{name}'{hint}")

    def __repr__(self) -> str:
        return f"<Module {self.filename}: {len(self.functions)} functions>"


class PoolConstant:
    """An entry of a function's constant pool. `value` is IR, such as `double 1.5`."""

    __slots__ = ("_module", "alignment", "value")

    def __init__(self, value: str, alignment: int, module: Module) -> None:
        self.value = value
        self.alignment = alignment
        self._module = module

    @property
    def data(self) -> Data:
        return self._module._read_symbols().constant(self.value)

    def __repr__(self) -> str:
        return f"<PoolConstant {self.value}, align {self.alignment}>"
