"""The meanings in a YAML target: `op0 = op1 + op2`. Python parses a formula, and never runs it."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from mirkit.errors import MirkitError, Position, did_you_mean
from mirkit.ir import BlockOperand, ImmOperand
from mirkit.meaning import floating
from mirkit.meaning.step import Step
from mirkit.meaning.table import Table
from mirkit.meaning.terms import Term, WidthError, concat, constant, select, undefined
from mirkit.target import Target

_LONGEST: Final = 500
_WIDEST: Final = 4096
_OPERAND: Final = re.compile(r"op(\d+)")
_OPERATORS: Final[dict[type[ast.AST], Callable[..., Any]]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda a, b: a << (min(b, _WIDEST) if isinstance(b, int) else b),
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
}
_ON_BITS: Final = "eq ne ult ule ugt uge slt sle sgt sge udiv urem sdiv srem ashr zext sext"
_FUNCTIONS: Final[dict[str, Callable[..., Any]]] = {
    **{name: getattr(Term, name) for name in _ON_BITS.split()},
    "bits": constant,
    "width": lambda value: value.width,
    "concat": concat,
    "insert": Term.replaced,
    "select": select,
    "undefined": undefined,
    "fadd": floating.add,
    "fsub": floating.subtract,
    "fmul": floating.multiply,
    "fdiv": floating.divide,
    "fma": floating.fma,
}
_SIZED: Final = constant, undefined, Term.zext, Term.sext
_EFFECTS: Final[dict[str, Callable[..., Any]]] = {
    "load": Step.load,
    "store": Step.store,
    "branch": Step.branch,
    "leave": Step.leave,
}


def formulas_of(target: Target) -> Table:
    table = Table()
    for name, (text, position) in target.description.table("formulas").items():
        table.meaning(name)(partial(_apply, text=text, position=position))
    return table


def _apply(step: Step, text: str, position: Position) -> None:
    try:
        if len(text) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST} characters")
        for statement in ast.parse(text.strip()).body:
            _perform(step, statement)
    except (SyntaxError, ValueError, WidthError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise MirkitError(f"this formula is wrong: {cause}", position) from None


def _perform(step: Step, statement: ast.stmt) -> None:
    match statement:
        case ast.Assign([ast.Name(name)], expression):
            value = _value(step, expression)
            if isinstance(value, int):
                value = constant(value, _value(step, ast.Name(name)).width)
            if not isinstance(value, Term):
                raise ValueError(f"'{ast.unparse(expression)}' has no value")
            if operand := _OPERAND.fullmatch(name):
                step.write(int(operand[1]), value)
            else:
                step.write_register(_register(step, name), value)
        case ast.Expr(ast.Call() as call):
            _value(step, call)
        case ast.Pass():
            pass
        case _:
            raise ValueError(f"'{ast.unparse(statement)}' is neither an assignment nor a call")


def _value(step: Step, node: ast.expr | None) -> Any:
    """Bits, a block, or a plain number that takes its width from what it meets."""
    match node:
        case None:
            return None
        case ast.Constant(int(number)):
            return number
        case ast.Name(name):
            return _named(step, name)
    assert node is not None
    function, parts = _operation(step, node)
    values = [_value(step, each) for each in parts]
    try:
        if function in _SIZED and not 0 < values[-1] <= _WIDEST:
            raise ValueError(f"'{ast.unparse(node)}' must have 1 to {_WIDEST} bits")
        return function(*values)
    except (TypeError, AttributeError, AssertionError, IndexError):
        raise ValueError(f"the operands of '{ast.unparse(node)}' do not fit it") from None


def _operation(step: Step, node: ast.expr) -> tuple[Callable[..., Any], list[ast.expr | None]]:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], [operand]
        case ast.Subscript(value, ast.Slice(low, high, None)):
            return lambda value, low, high: value[low:high], [value, low, high]
        case ast.Call(ast.Name(name), arguments, []):
            known = _FUNCTIONS | {key: partial(each, step) for key, each in _EFFECTS.items()}
            if name not in known:
                raise ValueError(f"unknown function '{name}'{did_you_mean(name, known)}")
            return known[name], [*arguments]
    raise ValueError(f"a formula cannot hold '{ast.unparse(node)}'")


def _named(step: Step, name: str) -> object:
    if not (match := _OPERAND.fullmatch(name)):
        return step.read_register(_register(step, name))
    operand = step.operand(int(match[1]))
    if isinstance(operand, BlockOperand):
        return operand.block
    return operand.value if isinstance(operand, ImmOperand) else step.read(operand)


def _register(step: Step, name: str) -> str:
    if step.target.find_register(name.lower()) is None:
        raise ValueError(f"'{name}' is neither an operand, such as op0, nor a register")
    return name.lower()
