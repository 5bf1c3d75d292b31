"""Numeric blocks, `[[#%FORMAT, NAME: == EXPRESSION]]`, in which each part is optional.

Expressions have `+`, `-`, parentheses and six functions, no precedence, and no limit on size.
"""

import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mirkit.filecheck.source import Cursor
from mirkit.filecheck.variables import NAME, Declarations, Format, NumberDeclaration, read_name

Operation = Callable[[int, int], int]


def _divide_towards_zero(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_OPERATORS: dict[str, Operation] = {"+": operator.add, "-": operator.sub}
_FUNCTIONS: dict[str, Operation] = {
    "add": operator.add,
    "div": _divide_towards_zero,
    "max": max,
    "min": min,
    "mul": operator.mul,
    "sub": operator.sub,
}
_LITERAL = "-?(0[xX][0-9a-fA-F]+|0[bB][01]+|0o[0-7]+|0[0-7]+|0(?![0-9xXbBo])|[1-9][0-9]{0,999})"
_BAD_FORMAT = "invalid matching format specification in expression"
_DEEPEST_NESTING = 100
_WIDEST_PRECISION = 1 << 20


class Use(NamedTuple):
    """A variable where it is used."""

    name: str
    offset: int


Term = int | Use | Operation


class NumericBlock(NamedTuple):
    format: Format
    defines: str
    terms: list[Term]
    """The expression, if there is one, with each operation after its operands."""
    text: str
    offset: int

    def undefined(self, numbers: Mapping[str, int]) -> list[Use]:
        return [term for term in self.terms if isinstance(term, Use) and term.name not in numbers]

    def evaluate(self, numbers: Mapping[str, int]) -> int:
        stack: list[int] = []
        for term in self.terms:
            if isinstance(term, int):
                stack.append(term)
            elif isinstance(term, Use):
                stack.append(numbers[term.name])
            else:
                stack[-2:] = [term(*stack[-2:])]
        return stack[0]


class _Operand(NamedTuple):
    text: str
    format: Format | None


def parse_numeric_block(
    cursor: Cursor, declared: Declarations, line: int | None, separator: str = ":"
) -> NumericBlock:
    """Read what follows `#`. `line` is the directive's, or None on the command line."""
    text, offset = cursor.rest, cursor.at
    explicit, precision = None, 0
    if "," in text.partition("(")[0] and (specification := cursor.split_at(",")):
        explicit, precision = _parse_format(specification)
    definition = cursor.split_at(separator)
    cursor.skip_blanks()
    constrained = cursor.accept("==")
    cursor.skip_blanks()
    parser = _ExpressionParser(cursor, declared, line, infer_format=explicit is None)
    inferred = None
    if not cursor.finished:
        cursor.end = cursor.at + len(cursor.rest.rstrip(" \t"))
        inferred = parser.expression(may_be_constraint=not constrained).format
    elif constrained:
        raise cursor.error("empty numeric expression should not have a constraint")
    parser.reject_conflict()
    chosen = explicit or inferred or Format(precision=precision)
    name = _declare(definition, declared, chosen, line) if definition else ""
    return NumericBlock(chosen, name, parser.terms, text, offset)


def parse_line_block(cursor: Cursor, declared: Declarations, line: int | None) -> NumericBlock:
    """Read the older `[[@LINE]]`, `[[@LINE+1]]` or `[[@LINE-1]]`."""
    text, offset = cursor.rest, cursor.at
    if "," in text.partition("(")[0]:
        raise cursor.error(_BAD_FORMAT)
    parser = _ExpressionParser(cursor, declared, line, infer_format=False)
    name = read_name(cursor)
    if cursor.sees("("):
        raise cursor.error("unexpected function call", offset)
    parser.variable(name, offset)
    if not cursor.finished:
        operation = parser.operator()
        if cursor.sees("("):
            raise cursor.error("parenthesized expression not permitted here")
        if not (distance := cursor.read("-?[0-9]{1,999}")):
            raise cursor.error("invalid operand format")
        parser.terms += [int(distance), operation]
    if not cursor.finished:
        raise cursor.error(f"unexpected characters at end of expression '{cursor.rest}'")
    return NumericBlock(Format(), "", parser.terms, text, offset)


def _parse_format(cursor: Cursor) -> tuple[Format | None, int]:
    """The format, if it names a conversion, and the precision."""
    cursor.skip_blanks()
    cursor.end = cursor.at + len(cursor.rest.rstrip(" \t"))
    if not cursor.accept("%"):
        raise cursor.error(_BAD_FORMAT)
    flag_offset, prefixed = cursor.at, cursor.accept("#")
    precision = 0
    if cursor.accept("."):
        digits = cursor.read("[0-9]{1,9}")
        if not digits or (precision := int(digits)) > _WIDEST_PRECISION:
            raise cursor.error("invalid precision in format specifier")
    conversion = cursor.read("[udxX]")
    if not conversion and not cursor.finished:
        raise cursor.error("invalid format specifier in expression")
    if prefixed and conversion not in ("x", "X"):
        raise cursor.error("alternate form only supported for hex values", flag_offset)
    cursor.skip_blanks()
    if not cursor.finished:
        raise cursor.error(_BAD_FORMAT)
    return Format(conversion, precision, prefixed) if conversion else None, precision


def _declare(cursor: Cursor, declared: Declarations, format: Format, line: int | None) -> str:
    cursor.skip_blanks()
    offset, name = cursor.at, read_name(cursor)
    if name.startswith("@"):
        raise cursor.error("definition of pseudo numeric variable unsupported", offset)
    if name in declared.strings:
        raise cursor.error(f"string variable with name '{name}' already exists", offset)
    cursor.skip_blanks()
    if not cursor.finished:
        raise cursor.error("unexpected characters after numeric variable name")
    if declared.numbers.setdefault(name, NumberDeclaration(format, line)).format != format:
        raise cursor.error("format different from previous variable definition")
    return name


class _ExpressionParser:
    def __init__(
        self, cursor: Cursor, declared: Declarations, line: int | None, infer_format: bool
    ) -> None:
        self.cursor = cursor
        self.declared = declared
        self.line = line
        self.infer_format = infer_format
        self.terms: list[Term] = []
        self.depth = 0
        self.conflict: tuple[str, int] | None = None

    def expression(self, *closers: str, may_be_constraint: bool = False) -> _Operand:
        start = self.cursor.at
        left = self.operand(may_be_constraint)
        self.cursor.skip_blanks()
        while not self.cursor.finished and not self.cursor.sees(*closers):
            operation = self.operator()
            left = self.apply(operation, left, self.operand(), start)
            self.cursor.skip_blanks()
        return left

    def operator(self) -> Operation:
        cursor = self.cursor
        operation = _OPERATORS.get(cursor.rest[0])
        if operation is None:
            raise cursor.error(f"unsupported operation '{cursor.rest[0]}'")
        cursor.read(".[ \t]*")
        if cursor.finished:
            raise cursor.error("missing operand in expression")
        return operation

    def operand(self, may_be_constraint: bool = False) -> _Operand:
        cursor, start = self.cursor, self.cursor.at
        if self.open_parenthesis():
            if cursor.finished:
                raise cursor.error("missing operand in expression")
            inner = self.expression(")")
            self.close_parenthesis("nested")
            return inner
        if name := cursor.read(f"[$@]?{NAME}"):
            return self.call(name, start) if self.open_parenthesis() else self.variable(name, start)
        if not (literal := cursor.read(_LITERAL)):
            culprit = "matching constraint or operand" if may_be_constraint else "operand"
            raise cursor.error(f"invalid {culprit} format")
        digits = literal.removeprefix("-")
        self.terms.append(int(literal, 8 if digits[0] == "0" and digits.isdigit() else 0))
        return _Operand(literal, None)

    def open_parenthesis(self) -> bool:
        if not self.cursor.read(r"[ \t]*\([ \t]*"):
            return False
        self.depth += 1
        if self.depth > _DEEPEST_NESTING:
            raise self.cursor.error(f"parentheses nested more than {_DEEPEST_NESTING} deep")
        return True

    def close_parenthesis(self, kind: str) -> None:
        if not self.cursor.accept(")"):
            raise self.cursor.error(f"missing ')' at end of {kind} expression")
        self.depth -= 1

    def variable(self, name: str, offset: int) -> _Operand:
        if name == "@LINE":
            self.terms.append(Use(name, offset) if self.line is None else self.line)
            return _Operand(name, Format())
        if name.startswith("@"):
            raise self.cursor.error(f"invalid pseudo numeric variable '{name}'", offset)
        # A CHECK-NOT may use a variable that a later line defines, so this is no error yet.
        declaration = self.declared.numbers.setdefault(name, NumberDeclaration(Format(), None))
        if self.line is not None and declaration.line == self.line:
            message = f"numeric variable '{name}' defined earlier in the same CHECK directive"
            raise self.cursor.error(message, offset)
        self.terms.append(Use(name, offset))
        return _Operand(name, declaration.format)

    def call(self, name: str, start: int) -> _Operand:
        cursor = self.cursor
        if name not in _FUNCTIONS:
            raise cursor.error(f"call to undefined function '{name}'", start)
        arguments = []
        while not cursor.finished and not cursor.sees(")"):
            if cursor.sees(","):
                raise cursor.error("missing argument")
            arguments.append(self.expression(",", ")"))
            if cursor.read(",[ \t]*") and cursor.sees(")"):
                raise cursor.error("missing argument")
        self.close_parenthesis("call")
        if len(arguments) != 2:
            message = f"function '{name}' takes 2 arguments but {len(arguments)} given"
            raise cursor.error(message, start)
        return self.apply(_FUNCTIONS[name], arguments[0], arguments[1], start)

    def apply(self, operation: Operation, left: _Operand, right: _Operand, start: int) -> _Operand:
        self.terms.append(operation)
        if left.format and right.format and left.format != right.format and not self.conflict:
            message = (
                f"implicit format conflict between '{left.text}' ({left.format}) and "
                f"'{right.text}' ({right.format}), need an explicit format specifier"
            )
            self.conflict = message, start
        text = self.cursor.source.text[start : self.cursor.at]
        return _Operand(text, left.format or right.format)

    def reject_conflict(self) -> None:
        if self.conflict and self.infer_format:
            raise self.cursor.error(*self.conflict)
