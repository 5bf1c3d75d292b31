"""What the IR module defines, as machine code sees it: globals, their bytes, and signatures.

Each part is read from the IR's text when it is first asked for, and only then may be refused.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from mirkit.ir.data_layout import DataLayout, IRType


class Relocation(NamedTuple):
    """The `size` bytes at `offset` hold the address of the global `symbol`, plus `addend`.

    The address is a pointer of `address_space`, which after an `addrspacecast` is not the
    global's own. With a `block` it is that of this IR block of the function `symbol`. The address
    of the global `minus`, if there is one, is subtracted.
    """

    offset: int
    size: int
    symbol: str
    addend: int = 0
    address_space: int = 0
    block: str = ""
    minus: str = ""


class Data(NamedTuple):
    """A constant in memory. Padding, relocations and the `undefined` bytes are zero."""

    type: IRType
    contents: bytes
    relocations: tuple[Relocation, ...] = ()
    undefined: tuple[range, ...] = ()


class Parameter(NamedTuple):
    """A parameter or a result.

    `attributes` maps each to its argument's text, which is empty for `signext` and the like.
    `pointee` is the type in `byval`, `byref`, `sret`, `inalloca` or `preallocated`.
    """

    type: IRType
    attributes: Mapping[str, str]
    pointee: IRType | None = None
    name: str = ""


class Signature(NamedTuple):
    """`calling_convention` is the IR's keyword, or empty for the default one."""

    calling_convention: str
    result: Parameter
    parameters: tuple[Parameter, ...]
    is_variadic: bool = False


class Global(Protocol):
    """`kind` is `variable`, `function`, `alias` or `ifunc`.

    `keywords` are those that it is declared with, such as `internal`, `constant`, `thread_local`.
    """

    name: str
    kind: str
    keywords: frozenset[str]

    @property
    def address_space(self) -> int: ...

    @property
    def is_declaration(self) -> bool: ...

    @property
    def type(self) -> IRType:
        """That of a variable's value."""

    @property
    def size(self) -> int: ...

    @property
    def alignment(self) -> int:
        """The one that llc gives a variable."""

    @property
    def stated_alignment(self) -> int:
        """That of its `align`, or 0."""

    @property
    def initializer(self) -> Data | None:
        """None for a variable that is only declared."""

    @property
    def aliasee(self) -> Relocation:
        """The address that an alias stands for."""

    @property
    def signature(self) -> Signature:
        """That of a function."""


class Symbols(Protocol):
    """The reader of one IR text."""

    layout: DataLayout

    @property
    def globals(self) -> Mapping[str, Global]: ...

    def constant(self, text: str) -> Data:
        """The bytes of a type and a value, such as `i32 7`."""
