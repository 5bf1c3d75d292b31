"""Finds the module's globals, and reads each part of one when it is asked for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Final

from mirkit.errors import MirkitError, Position
from mirkit.ir import Module
from mirkit.ir.data_layout import DataLayout, IRType
from mirkit.ir.symbols import Data, Global, Relocation, Signature
from mirkit.syntax.ir_module import HEADER, NAME, IRModule
from mirkit.syntax.ir_printer import printed_ir
from mirkit.syntax.names import quote, unquote
from mirkit.syntax.source import SourceFile
from mirkit.syntax.symbols.data import read_data
from mirkit.syntax.symbols.signatures import read_signature
from mirkit.syntax.symbols.tokens import Tokens
from mirkit.syntax.symbols.types import TypeReader

_VARIABLE: Final = re.compile(rf"\n[ \t]*@({NAME})\s*=([^@=]*?\b(global|constant|alias|ifunc)\b)")
_SPACE: Final = re.compile(r"addrspace\((\d{1,8})\)")
_ADDRESS_SPACE_OF_FUNCTION: Final = re.compile(rf"\s*(?:\w*unnamed_addr\s+)?{_SPACE.pattern}")
# The rest of a variable's definition: up to a line that starts another.
_DEFINITION: Final = re.compile(
    r'(?:"[^"]*"|[^"\n]+|\n(?![ \t]*(?:[@%!$]\S*\s*=|define\b|declare\b|attributes\b)))*+'
)
_PLACEMENT: Final = re.compile(r'"[^"]*"|,\s*(?:align\s+(\d{1,10})|(section)\b)')
_LARGE: Final = 16


class ModuleSymbols:
    """As in llc, the target's data layout wins over the one that the IR states."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.ir = IRModule(module.ir_text or printed_ir(module))
        layout = (module.target and module.target.data_layout) or self.ir.data_layout
        try:
            self.layout = DataLayout(layout)
        except (ValueError, IndexError):
            raise MirkitError(f"invalid data layout '{layout}'", self._locate(layout, 0)) from None
        self.types = TypeReader(self.ir.text, self.layout)

    @cached_property
    def globals(self) -> Mapping[str, Global]:
        text = self.ir.text
        found = [_Global(self, each[1], each[2], each.end()) for each in _VARIABLE.finditer(text)]
        found += [_Global(self, each[2], each[0], each.start()) for each in HEADER.finditer(text)]
        return {each.name: each for each in found}

    def constant(self, text: str) -> Data:
        tokens = Tokens(text, 0, f"the constant '{text}'", self._locate)
        data = read_data(tokens, self.types.read(tokens), self.types, self.globals)
        tokens.expect("")
        return data

    def tokens(self, start: int, subject: str) -> Tokens:
        return Tokens(self.ir.text, start, subject, self._locate)

    def _locate(self, line: str, offset: int) -> Position | None:
        source = next((function.source for function in self._module), None)
        return source.find(line, offset) if isinstance(source, SourceFile) else None


class _Global:
    """`start` is the offset of a variable's type, or of a function's first word."""

    def __init__(self, symbols: ModuleSymbols, spelling: str, head: str, start: int) -> None:
        self._symbols = symbols
        self._head = head
        self._start = start
        self.name = unquote(spelling)
        self.keywords = frozenset(re.findall(r"(?<![%\w.])[a-z]\w*", head.partition("@")[0]))
        kinds = {"define": "function", "declare": "function", "alias": "alias", "ifunc": "ifunc"}
        self.kind = next((kinds[each] for each in kinds if each in self.keywords), "variable")

    @property
    def is_declaration(self) -> bool:
        if self.kind == "variable":
            return not self.keywords.isdisjoint(("external", "extern_weak"))
        return "declare" in self.keywords

    @cached_property
    def address_space(self) -> int:
        if self.kind == "alias":
            return self.aliasee.address_space
        if self.kind == "variable":
            space = _SPACE.search(self._head)
            return int(space[1]) if space else 0
        space = _ADDRESS_SPACE_OF_FUNCTION.match(self._symbols.ir.after_parameters(self.name))
        return int(space[1]) if space else self._symbols.layout.program_space

    @cached_property
    def type(self) -> IRType:
        return self._symbols.types.read(self._tokens("type", "variable"))

    @property
    def size(self) -> int:
        return self.type.size

    @cached_property
    def _placement(self) -> list[tuple[str, str]]:
        definition = _DEFINITION.match(self._symbols.ir.text, self._start)
        return _PLACEMENT.findall(definition[0] if definition else "")

    @property
    def stated_alignment(self) -> int:
        return max((int(number) for number, _ in self._placement if number), default=0)

    @cached_property
    def alignment(self) -> int:
        type, stated = self.type, self.stated_alignment
        if stated and (self.is_declaration or any(section for _, section in self._placement)):
            return stated
        if stated:
            return max(stated, type.alignment)
        is_large = type.bits > 8 * _LARGE and not self.is_declaration
        return max(type.preferred_alignment, _LARGE if is_large else 1)

    @cached_property
    def initializer(self) -> Data | None:
        tokens, types = self._tokens("initializer", "variable"), self._symbols.types
        if self.is_declaration:
            return None
        return read_data(tokens, types.read(tokens), types, self._symbols.globals)

    @cached_property
    def aliasee(self) -> Relocation:
        tokens, types = self._tokens("aliasee", "alias"), self._symbols.types
        depth = 0
        while tokens.next and (depth or tokens.next != ","):  # The type may be a function's.
            word = tokens.take()
            depth += (word in tuple("([{<")) - (word in tuple(")]}>"))
        tokens.expect(",")
        if tokens.next in ("getelementptr", "bitcast", "addrspacecast", "inttoptr"):
            space = _SPACE.search(self._symbols.ir.text[tokens.start :].partition("\n")[0])
            if tokens.next != "getelementptr":
                raise tokens.unsupported(f"an alias of a {tokens.next}")
            type = types.layout.pointer(int(space[1]) if space else 0)
        else:
            type = types.read(tokens)
        at, data = tokens.start, read_data(tokens, type, types, self._symbols.globals)
        if not data.relocations:
            raise tokens.unsupported("an alias of anything but a global", at)
        return data.relocations[0]

    @cached_property
    def signature(self) -> Signature:
        tokens = self._tokens("signature", "function")
        convention = self._symbols.ir.function(self.name).calling_convention
        return read_signature(tokens, self._symbols.types, convention)

    def _tokens(self, part: str, kind: str) -> Tokens:
        tokens = self._symbols.tokens(self._start, f"the {part} of @{quote(self.name)}")
        if self.kind != kind:
            raise tokens.error(f"only a global of kind '{kind}' has one, not this {self.kind}")
        return tokens

    def __repr__(self) -> str:
        return f"<Global @{quote(self.name)}: {self.kind}>"
