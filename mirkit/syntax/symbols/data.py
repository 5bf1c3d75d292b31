"""Lays a constant out in memory, as llc's assembly printer would."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Final

from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Data, Relocation
from mirkit.syntax.names import unquote
from mirkit.syntax.symbols.scalars import Scalar, ScalarReader, signed
from mirkit.syntax.symbols.tokens import Tokens
from mirkit.syntax.symbols.types import TypeReader, check_depth

MAX_BYTES: Final = 256 << 20
MAX_SPLAT: Final = 1 << 16

_UNDEFINED: Final = ("undef", "poison")


def read_data(tokens: Tokens, type: IRType, types: TypeReader, globals: Container[str]) -> Data:
    if type.size > MAX_BYTES:
        raise tokens.unsupported(f"constants of over {MAX_BYTES >> 20} MiB")
    image = _Image(tokens, types, globals, type.size)
    image.write(type, 0, 0)
    return Data(type, bytes(image.contents), tuple(image.relocations), tuple(image.undefined))


class _Image:
    def __init__(self, tokens: Tokens, types: TypeReader, globals: Container[str], size: int):
        self.contents = bytearray(size)
        self.relocations: list[Relocation] = []
        self.undefined: list[range] = []
        self._tokens = tokens
        self._types = types
        self._scalars = ScalarReader(tokens, types, globals)
        self._is_big_endian = types.layout.is_big_endian

    def write(self, type: IRType, offset: int, depth: int) -> None:
        """Reads a value of the type, and puts it at the offset."""
        tokens = self._tokens
        check_depth(tokens, depth)
        if tokens.next in _UNDEFINED:
            tokens.take()
            self.undefined.append(range(offset, offset + type.store_size))
        elif tokens.accept("zeroinitializer"):
            return
        elif tokens.accept("bitcast"):
            self._bitcast(type, offset, depth)
        elif type.kind == "vector":
            self._vector(type, offset, depth)
        elif type.kind == "array" and tokens.next.startswith('c"'):
            self._string(type, offset)
        elif type.kind == "array":
            element = type.members[0]
            for index in self._members(type, "[", "]"):
                self.write(element, offset + index * element.size, depth + 1)
        elif type.kind == "struct":
            is_packed = tokens.accept("<")
            for index in self._members(type, "{", "}"):
                self.write(type.members[index], offset + type.offsets[index], depth + 1)
            if is_packed:
                tokens.expect(">")
        else:
            self._store(self._scalars.read(type, depth), type.bits, offset)

    def _members(self, type: IRType, opener: str, closer: str) -> Iterator[int]:
        """Stops at each member's value, after its type."""
        tokens, is_struct = self._tokens, type.kind == "struct"
        length = len(type.members) if is_struct else type.length
        at, count = tokens.start, 0
        if tokens.next.isidentifier():
            raise tokens.unsupported(f"'{tokens.next}' as a constant {type.kind}")
        tokens.expect(opener)
        for index in tokens.items(closer):
            if (count := index + 1) > length:
                break
            self._expect_type(type.members[index if is_struct else 0])
            yield index
        if count != length:
            raise tokens.error(f"the type has {length} elements, but the constant has not", at)

    def _expect_type(self, type: IRType) -> None:
        at = self._tokens.start
        if self._types.read(self._tokens) is not type:
            raise self._tokens.error("the element does not have the type that is declared", at)

    def _bitcast(self, type: IRType, offset: int, depth: int) -> None:
        tokens = self._tokens
        tokens.expect("(")
        at, source = tokens.start, self._types.read(tokens)
        if source.bits != type.bits:
            raise tokens.error("a bitcast cannot change the size", at)
        self.write(source, offset, depth + 1)
        tokens.expect("to")
        self._expect_type(type)
        tokens.expect(")")

    def _string(self, type: IRType, offset: int) -> None:
        text = unquote(self._tokens.next[1:]).encode(errors="surrogateescape")
        if len(text) != type.size or type.members[0].bits != 8:
            raise self._tokens.error(f"the string's type is [{len(text)} x i8]")
        self._tokens.take()
        self.contents[offset : offset + len(text)] = text

    def _vector(self, type: IRType, offset: int, depth: int) -> None:
        """Its elements have no padding between them, even if they are single bits."""
        tokens, element, at = self._tokens, type.members[0], self._tokens.start
        if tokens.accept("splat"):
            if type.length > MAX_SPLAT:
                raise tokens.unsupported(f"a splat of over {MAX_SPLAT} elements", at)
            tokens.expect("(")
            self._expect_type(element)
            lanes = [self._lane(element, depth)] * type.length
            tokens.expect(")")
        else:
            lanes = [self._lane(element, depth) for _ in self._members(type, "<", ">")]
        if element.bits % 8 == 0:
            for index, lane in enumerate(lanes):
                start = offset + index * element.store_size
                if lane is None:
                    self.undefined.append(range(start, start + element.store_size))
                else:
                    self._store(lane, element.bits, start)
        elif any(lane and lane.symbol for lane in lanes):
            raise tokens.unsupported("an address that is not made of whole bytes", at)
        else:
            numbers = [lane.number % (1 << element.bits) if lane else 0 for lane in lanes]
            highest_first = numbers if self._is_big_endian else numbers[::-1]
            digits = "".join(f"{number:0{element.bits}b}" for number in highest_first)
            self._store(Scalar(int(digits or "0", 2)), type.bits, offset)

    def _lane(self, element: IRType, depth: int) -> Scalar | None:
        if self._tokens.next not in _UNDEFINED:
            return self._scalars.read(element, depth)
        self._tokens.take()
        return None

    def _store(self, value: Scalar, bits: int, offset: int) -> None:
        size = (bits + 7) // 8
        if not value.symbol:
            stored = value.number & (1 << bits) - 1
            self.contents[offset : offset + size] = stored.to_bytes(
                size, "big" if self._is_big_endian else "little"
            )
        elif bits % 8:
            raise self._tokens.unsupported("an address that is not made of whole bytes")
        else:
            place = offset, size, value.symbol, signed(value.number, bits)
            self.relocations.append(
                Relocation(*place, value.address_space, value.block, value.minus)
            )
