"""Evaluates scalar constants: numbers, and expressions over the addresses of globals."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import Final, NamedTuple

from mirkit.ir.data_layout import IRType
from mirkit.syntax.names import parse_float, unquote
from mirkit.syntax.symbols.tokens import Tokens
from mirkit.syntax.symbols.types import TypeReader, check_depth

_INTEGER: Final = re.compile(r"-?[0-9]{1,4000}|[us]0x[0-9A-Fa-f]+")
_FLOAT: Final = re.compile(r"[-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?|0x[HRKLM]?[0-9A-Fa-f]+")
_CASTS: Final = ("bitcast", "trunc", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast")
_FLAGS: Final = ("inbounds", "nusw", "nuw", "nsw", "inrange")


class Scalar(NamedTuple):
    """A number that is added to an address, if there is a `symbol`. See `Relocation`."""

    number: int
    symbol: str = ""
    address_space: int = 0
    block: str = ""
    minus: str = ""
    is_cast: bool = False


def signed(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


class ScalarReader:
    def __init__(self, tokens: Tokens, types: TypeReader, globals: Container[str]) -> None:
        self._tokens = tokens
        self._types = types
        self._globals = globals

    def read(self, type: IRType, depth: int) -> Scalar:
        tokens = self._tokens
        check_depth(tokens, depth)
        word, is_pointer = tokens.next, type.kind == "pointer"
        if type.kind == "integer" and (word in ("true", "false") or _INTEGER.fullmatch(word)):
            return Scalar(_integer(tokens.take()))
        if type.is_float and _FLOAT.fullmatch(word):
            return Scalar(self._float(type))
        if tokens.accept("zeroinitializer") or (is_pointer and tokens.accept("null")):
            return Scalar(0)
        if is_pointer and (word[:1] == "@" or word in ("dso_local_equivalent", "no_cfi")):
            if word[0] != "@":
                tokens.take()
            return Scalar(0, self._global(), type.address_space)
        if word.isidentifier():
            return self._expression(type, depth + 1)
        raise tokens.expected(f"a constant {type.kind}")

    def _float(self, type: IRType) -> int:
        word = self._tokens.next
        operand = parse_float(type.kind, word)
        if operand is None:
            raise self._tokens.error(f"'{word}' is not exactly a value of type {type.kind}")
        self._tokens.take()
        if type.bits > 64 and len(word) != 3 + type.bits // 4:
            raise self._tokens.unsupported(f"'{word}', which lacks some of its digits")
        # The low half is written first. A ppc_fp128's first double comes first in memory too.
        is_in_order = type.kind == "ppc_fp128" and self._types.layout.is_big_endian
        if type.bits == 128 and not is_in_order:
            return operand.bits >> 64 | operand.bits % 2**64 << 64
        return operand.bits

    def _global(self) -> str:
        word = self._tokens.next
        if not word.startswith("@"):
            raise self._tokens.expected("a global")
        if unquote(word[1:]) not in self._globals:
            raise self._tokens.error(f"use of undefined value '{word}'")
        return unquote(self._tokens.take()[1:])

    def _expression(self, type: IRType, depth: int) -> Scalar:
        tokens = self._tokens
        opcode, at = tokens.next, tokens.start
        if opcode not in (*_CASTS, "getelementptr", "blockaddress", "add", "sub"):
            raise tokens.unsupported(f"'{opcode}' in a constant expression")
        tokens.take()
        while tokens.next in _FLAGS:
            if tokens.take() == "inrange":
                tokens.parenthesized()
        tokens.expect("(")
        if opcode == "getelementptr":
            value = self._element_address(depth)
        elif opcode == "blockaddress":
            function = self._global()
            tokens.expect(",")
            value = Scalar(0, function, type.address_space, unquote(tokens.take()[1:]))
        elif opcode in _CASTS:
            value = self._cast(opcode, type, at, depth)
        else:
            value = self._sum(opcode, at, depth)
        tokens.expect(")")
        return value

    def _operand(self, depth: int) -> tuple[IRType, Scalar]:
        at, type = self._tokens.start, self._types.read(self._tokens)
        if type.members or not type.bits:
            raise self._tokens.unsupported(f"a {type.kind} in a constant expression", at)
        return type, self.read(type, depth)

    def _cast(self, opcode: str, result: IRType, at: int, depth: int) -> Scalar:
        tokens = self._tokens
        source, value = self._operand(depth)
        tokens.expect("to")
        self._types.read(tokens)
        if opcode == "addrspacecast":
            # What it does to a number, such as null, is the target's secret.
            if not value.symbol or value.minus:
                raise tokens.unsupported("an addrspacecast of anything but a global", at)
            return value._replace(address_space=result.address_space, is_cast=True)
        if not value.symbol:
            return Scalar(value.number % (1 << source.bits))
        if result.bits > source.bits:
            raise tokens.unsupported("an address that is made wider", at)
        return value

    def _sum(self, opcode: str, at: int, depth: int) -> Scalar:
        left = self._operand(depth)[1]
        self._tokens.expect(",")
        right = self._operand(depth)[1]
        number = left.number + (right.number if opcode == "add" else -right.number)
        if not right.symbol or (opcode == "add" and not left.symbol):
            return (right if right.symbol else left)._replace(number=number)
        is_plain = not (left.minus or right.minus or right.block or right.is_cast)
        if opcode == "sub" and left.symbol and is_plain:
            return left._replace(number=number, minus=right.symbol)
        raise self._tokens.unsupported(f"this '{opcode}' of addresses", at)

    def _element_address(self, depth: int) -> Scalar:
        tokens = self._tokens
        outer = self._types.layout.array(0, self._types.read(tokens))
        tokens.expect(",")
        base, offset = self._operand(depth)[1], 0
        while tokens.accept(","):
            tokens.accept("inrange")
            at, (type, value) = tokens.start, self._operand(depth)
            index = signed(value.number, type.bits)
            if value.symbol:
                raise tokens.unsupported("an address as an index", at)
            if outer.kind == "struct" and 0 <= index < len(outer.members):
                offset, outer = offset + outer.offsets[index], outer.members[index]
            elif outer.kind == "array":
                offset, outer = offset + index * outer.members[0].size, outer.members[0]
            elif outer.kind == "vector":
                offset, outer = offset + index * outer.members[0].store_size, outer.members[0]
            else:
                raise tokens.error("invalid getelementptr indices", at)
        return base._replace(number=base.number + offset)


def _integer(word: str) -> int:
    if word in ("true", "false"):
        return int(word == "true")
    if word[0] not in "us":
        return int(word)
    # The sign of `s0x` is the highest bit that is set.
    number = int(word[3:], 16)
    return signed(number, number.bit_length()) if word[0] == "s" and number else number
