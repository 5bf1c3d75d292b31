"""Turns the syntax of an operand that is not a register into its value."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from mirkit import ir
from mirkit.description import RegisterMask
from mirkit.errors import did_you_mean
from mirkit.ir import Operand
from mirkit.ir.operands import FIRST_OPAQUE
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault, integer, signed_integer
from mirkit.syntax.names import parse_float, respell, unquote
from mirkit.syntax.scope import Scope, number_and_name

_INT_PREDICATES: Final = ("eq", "ne", "sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule")
_FLOAT_PREDICATES: Final = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
_EXPRESSION_PART: Final = re.compile(r"\s*(DW_(OP|ATE)_\w+|[0-9]+)\s*")


def read_operand(node: Node, scope: Scope) -> Operand:
    return _READERS[node.kind](node, scope)


def _immediate(node: Node, scope: Scope) -> Operand:
    value = signed_integer(node)
    if not -(1 << 63) <= value < 1 << 64:
        raise Fault("integer literal is too large to be an immediate operand", node.at)
    return ir.ImmOperand(value - (1 << 64) if value >> 63 > 0 else value)


def _typed_integer(node: Node, scope: Scope) -> Operand:
    type, value = node.children
    if complaint := _why_no_type(type.text):
        raise Fault(complaint, node.at)
    size = int(type.text[1:12])
    if type.text[0] != "i" or not 0 < size <= 1 << 13:
        raise Fault("expected type", node.at)
    if value.kind == "INT":
        return ir.IntOperand(size, signed_integer(value))
    if value.text not in ("true", "false"):
        raise Fault("expected an integer literal", value.at)
    return ir.IntOperand(size, value.text == "true")


def _why_no_type(word: str) -> str:
    if word[0] not in "isp":
        return "a typed immediate operand should start with one of 'i', 's', or 'p'"
    return "" if word[1:].isdecimal() else "expected integers after 'i'/'s'/'p' type character"


def _mask(node: Node, scope: Scope) -> Operand:
    """llc takes any other word for the type of an integer."""
    if (mask := scope.vocabulary.mask(node.text)) is not None:
        return ir.MaskOperand(mask)
    if complaint := _why_no_type(node.text):
        hint = did_you_mean(node.text, scope.function.target.register_mask_names())
        raise Fault(f"{complaint}, and no register mask is named '{node.text}'{hint}", node.at)
    raise Fault("expected an integer literal", node.at + len(node.text))


def _float(node: Node, scope: Scope) -> Operand:
    type, value = node.children
    operand = parse_float(type.text, value.text)
    if operand is None:
        raise Fault("floating point constant invalid for type", value.at)
    return operand


def global_name(token: Node, scope: Scope) -> str:
    """The spelling of a global that the IR module has."""
    if not scope.ir.has_global(unquote(token.text[1:])):
        raise Fault(f"use of undefined global value '{token.text}'", token.at)
    return respell(token.text)


def ir_block_name(token: Node, scope: Scope, function: str = "") -> str:
    """The spelling of a block of this function's IR, or of another's."""
    spelling = token.text.removeprefix("%ir-block")
    body = scope.ir.body(function) if function else scope.ir_body
    if not body.has_block(unquote(spelling[1:])):
        raise Fault(f"use of undefined IR block '{token.text}'", token.at)
    return f"%ir-block{respell(spelling)}"


def read_offset(nodes: list[Node]) -> int:
    """The value of the `+ 8` that may end these nodes."""
    if nodes[-1].kind != "offset":
        return 0
    sign, number = nodes[-1].children
    value = signed_integer(number) * (-1 if sign.text == "-" else 1)
    if not -(1 << 63) <= value < 1 << 63:
        raise Fault("expected 64-bit integer (too large)", number.at)
    return value


def _symbol(node: Node, scope: Scope) -> Operand:
    kind, spelling = _symbol_name(node.children[0], scope)
    return ir.SymbolOperand(kind, spelling, read_offset(node.children))


def _symbol_name(base: Node, scope: Scope) -> tuple[str, str]:
    if base.kind == "GLOBAL":
        return "global", global_name(base, scope)
    if base.kind == "EXTERNAL":
        return "external", respell(base.text)
    if base.kind == "MC_SYMBOL":
        return "mcsymbol", mc_symbol(base)
    if base.kind == "block_address":
        function, block = base.children
        owner, name = global_name(function, scope), unquote(function.text[1:])
        if not scope.ir.has_function(name):
            raise Fault("expected an IR function reference", function.at)
        return "blockaddress", f"blockaddress({owner}, {ir_block_name(block, scope, name)})"
    if base.kind == "target_index":
        index = base.children[0]
        is_known = index.text in scope.function.target.target_indices
        if not (is_known or scope.vocabulary.excuses(index.text)):
            raise Fault(f"use of undefined target index '{index.text}'", index.at)
        return "target-index", f"target-index({index.text})"
    kind, what, known = "const", "constant", scope.constants
    if base.kind == "JUMP_TABLE":
        kind, what, known = "jump-table", "jump table", scope.jump_tables
    number, _ = number_and_name(base)
    if number not in known:
        raise Fault(f"use of undefined {what} '{base.text}'", base.at)
    return kind, f"%{kind}.{known[number]}"


def mc_symbol(token: Node) -> str:
    return f"<mcsymbol {unquote(token.text.removeprefix('<mcsymbol ')[:-1])}>"


def _flagged(node: Node, scope: Scope) -> Operand:
    *names, inner = node.children
    flags = scope.vocabulary.target_flags(names)
    if inner.kind == "register":
        raise Fault("register operands can't have target flags", inner.at)
    operand = None if inner.kind == "mnemonic" else read_operand(inner, scope)
    if not isinstance(operand, (ir.ImmOperand, ir.BlockOperand, ir.SymbolOperand)):
        raise Fault("this kind of operand can't have target flags", inner.at)
    operand.target_flags = flags
    return operand


def _physical(token: Node, scope: Scope) -> int:
    return scope.vocabulary.register(token.text[1:], token.at)


def _cfi(node: Node, scope: Scope) -> Operand:
    directive, *arguments = node.children
    target = scope.function.target
    registers, numbers = [], []
    for token in arguments:
        if token.kind == "PHYSICAL":
            reg = _physical(token, scope)
            number = target.dwarf_number(reg)
            if number is None and reg < FIRST_OPAQUE:
                raise Fault("invalid DWARF register", token.at)
            registers.append(reg if number is None else target.register_of_dwarf(number) or 0)
        elif token.kind == "BYTES":
            numbers += [int(byte, 16) for byte in token.text.split(",")]
            if max(numbers) > 0xFF:
                raise Fault("expected a 8-bit integer (too large)", token.at)
        elif token.kind == "INT":
            numbers.append(signed_integer(token))
            if not -(1 << 31) <= numbers[-1] < 1 << 31:
                raise Fault("expected a 32 bit integer (the cfi offset is too large)", token.at)
    return ir.CFIOperand(directive.text, tuple(registers), tuple(numbers))


def _predicate(node: Node, scope: Scope) -> Operand:
    keyword, _, name, _ = node.children
    is_float = keyword.text == "floatpred"
    if name.text not in (_FLOAT_PREDICATES if is_float else _INT_PREDICATES):
        raise Fault(f"invalid {'floating-point' if is_float else 'integer'} predicate", name.at)
    return ir.PredicateOperand(name.text, is_float)


def _metadata(node: Node, scope: Scope) -> Operand:
    return ir.MetadataOperand(metadata_text(node.text, node.at, scope))


def metadata_text(text: str, at: int, scope: Scope) -> str:
    """A node as llc prints it: an expression is always written in place."""
    if text.startswith("<"):
        return text
    if text[1:].isdecimal():
        definition = scope.metadata_node(text, at).strip()
        if not definition.startswith("!DIExpression("):
            return text
        text = definition
    inside = text.partition("(")[2].removesuffix(")")
    parts = inside.split(",") if inside.strip() else []
    if not all(map(_EXPRESSION_PART.fullmatch, parts)):
        raise Fault("expected unsigned integer", at)
    return f"!DIExpression({', '.join(part.strip() for part in parts)})"


def _registers(node: Node, scope: Scope) -> list[int]:
    return sorted({_physical(token, scope) for token in node.children} - {0})


def _shuffle_mask(node: Node, scope: Scope) -> Operand:
    tokens = [element.children[0] for element in node.children]
    if len(tokens) < 2 and not scope.vocabulary.is_lenient:
        raise Fault("shufflemask should have > 1 element", tokens[0].at + len(tokens[0].text) + 1)
    return ir.ShuffleMaskOperand(
        tuple(signed_integer(t) if t.kind == "INT" else -1 for t in tokens)
    )


def _subreg_index(node: Node, scope: Scope) -> Operand:
    name = node.text.removeprefix("%subreg.")
    return ir.ImmOperand(scope.vocabulary.subreg(name, node.at, "unknown subregister index"))


def _intrinsic(node: Node, scope: Scope) -> Operand:
    name = node.children[0]
    return ir.IntrinsicOperand(scope.vocabulary.intrinsic(unquote(name.text[1:]), name.at))


_READERS: Final[dict[str, Callable[[Node, Scope], Operand]]] = {
    "INT": _immediate,
    "typed_integer": _typed_integer,
    "float": _float,
    "NAME": _mask,
    "BLOCK": lambda node, scope: ir.BlockOperand(scope.block(node)),
    "STACK": lambda node, scope: ir.FrameOperand(scope.stack_object(node)),
    "FIXED_STACK": lambda node, scope: ir.FrameOperand(scope.stack_object(node)),
    "SUBREG": _subreg_index,
    "METADATA": _metadata,
    "EXPRESSION": _metadata,
    "symbol": _symbol,
    "flagged": _flagged,
    "cfi": _cfi,
    "custom_mask": lambda node, scope: ir.MaskOperand(RegisterMask(_registers(node, scope))),
    "live_out": lambda node, scope: ir.LiveOutOperand(tuple(_registers(node, scope))),
    "intrinsic": _intrinsic,
    "predicate": _predicate,
    "shuffle_mask": _shuffle_mask,
    "instr_ref": lambda node, _: ir.InstrRefOperand(*(integer(n, 32) for n in node.children)),
    "lane_mask": lambda node, _: ir.LaneMaskOperand(integer(node.children[0])),
}
