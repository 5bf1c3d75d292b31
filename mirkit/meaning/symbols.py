"""The things that code names by symbols, and what they hold when the program starts."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.errors import Unsupported
from mirkit.ir import Block, MachineFunction, Module, SymbolOperand
from mirkit.ir.symbols import Data
from mirkit.meaning.table import NoMeaning
from mirkit.syntax.names import unquote

_FIRST_BLOCK = 0x1000_0000
_FUNCTION_SIZE = 16


class Symbol(NamedTuple):
    """`kind` is `global`, `got` for the cell that holds a global's address, `const` or `jump-table`
    for that `number` of the function `name`, or `segment` for memory that a convention provides.
    """

    kind: str
    name: str
    number: int = 0

    def __str__(self) -> str:
        spellings = {"global": f"@{self.name}", "got": f"the address of @{self.name}"}
        default = f"the {self.name}" if self.kind == "segment" else f"%{self.kind}.{self.number}"
        return spellings.get(self.kind, default)


class Pointer(NamedTuple):
    """The `size` bytes at `offset` hold `addend`, plus one address, minus another."""

    offset: int
    size: int
    addend: int
    plus: Symbol | None = None
    minus: Symbol | None = None


class Contents(NamedTuple):
    """`undefined` has ranges of bytes. A function has no `data`."""

    size: int
    alignment: int
    data: bytes | None = None
    pointers: tuple[Pointer, ...] = ()
    undefined: tuple[range, ...] = ()
    is_writable: bool = False
    address_space: int = 0


def symbol_of(operand: SymbolOperand, function: MachineFunction) -> Symbol:
    if operand.kind in ("global", "external"):
        return Symbol("global", unquote(operand.symbol[1:]))
    if operand.kind in ("const", "jump-table"):
        return Symbol(operand.kind, function.name, int(operand.symbol.rpartition(".")[2]))
    raise NoMeaning(f"the address of {operand.symbol} is not known")


def block_address(block: Block) -> int:
    """It tells the block from the others of its function, and no more is needed."""
    return _FIRST_BLOCK + 4 * block.number


def contents(module: Module, symbol: Symbol, pointer_size: int) -> Contents:
    if symbol.kind == "got":
        pointer = Pointer(0, pointer_size, 0, symbol._replace(kind="global"))
        return Contents(pointer_size, pointer_size, bytes(pointer_size), (pointer,))
    if symbol.kind == "const":
        entry = module[symbol.name].constants[symbol.number]
        return _initialised(entry.data, len(entry.data.contents), entry.alignment)
    if symbol.kind == "jump-table":
        return _jump_table(module[symbol.name], symbol, pointer_size)
    found = module.globals.get(symbol.name)
    if found is None or found.kind == "function":
        return Contents(_FUNCTION_SIZE, _FUNCTION_SIZE)
    if found.kind != "variable" or "thread_local" in found.keywords:
        kind = "thread-local" if found.kind == "variable" else f"an {found.kind}"
        raise Unsupported(f"{symbol} is {kind}, and mirkit cannot give it an address")
    if (data := found.initializer) is None:
        held = Contents(found.size, found.alignment, bytes(found.size), (), (range(found.size),))
    else:
        held = _initialised(data, found.size, found.alignment)
    is_writable = "constant" not in found.keywords
    return held._replace(is_writable=is_writable, address_space=found.address_space)


def _initialised(data: Data, size: int, alignment: int) -> Contents:
    if any(each.block for each in data.relocations):
        raise Unsupported("mirkit cannot give a value to a blockaddress")
    pointers = tuple(
        Pointer(
            each.offset,
            each.size,
            each.addend,
            Symbol("global", each.symbol),
            Symbol("global", each.minus) if each.minus else None,
        )
        for each in data.relocations
    )
    return Contents(size, alignment, data.contents.ljust(size, b"\0"), pointers, data.undefined)


def _jump_table(function: MachineFunction, symbol: Symbol, pointer_size: int) -> Contents:
    kind = function.jump_table_kind or "block-address"
    size = 4 if kind.endswith("32") else 8 if kind.endswith("64") else pointer_size
    base = symbol if kind.startswith("label-difference") else None
    blocks = function.jump_tables[symbol.number]
    pointers = tuple(
        Pointer(size * index, size, block_address(block), minus=base)
        for index, block in enumerate(blocks)
    )
    return Contents(size * len(blocks), size, bytes(size * len(blocks)), pointers)
