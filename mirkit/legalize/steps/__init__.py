"""The steps that all targets share: LLVM's `LegalizerHelper`.

A module is named after its action and its family of opcodes, and is loaded when that action is
first taken. A step that changes a type gets the editor, the instruction, the type index and the
new type. One that lowers or calls a library gets only the first two. Each builds before the
instruction, and either changes it in place or leaves it to be erased. It raises `Unable` where
llc's step gives up.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Final, TypeAlias, TypeVar

from mirkit.ir import (
    Block,
    BlockOperand,
    FloatOperand,
    Instruction,
    IntOperand,
    LowLevelType,
    Operand,
    PredicateOperand,
    ShuffleMaskOperand,
)
from mirkit.legalize.builder import in_order
from mirkit.legalize.failures import Unable
from mirkit.legalize.table import Action, Lowering, Step

if TYPE_CHECKING:
    from mirkit.legalize.editor import Editor

Retyping: TypeAlias = Callable[["Editor", Instruction, int, LowLevelType], None]
_Function = TypeVar("_Function")

_RETYPINGS: Final[dict[Action, dict[str, Retyping]]] = {action: {} for action in Action}
_LOWERINGS: Final[dict[Action, dict[str, Lowering]]] = {action: {} for action in Action}


def _registrar(table: dict[str, _Function]) -> Callable[[str], Callable[[_Function], _Function]]:
    def for_opcodes(opcodes: str) -> Callable[[_Function], _Function]:
        def register(function: _Function) -> _Function:
            table.update(dict.fromkeys(opcodes.split(), function))
            return function

        return register

    return for_opcodes


widens = _registrar(_RETYPINGS[Action.WIDEN])
narrows = _registrar(_RETYPINGS[Action.NARROW])
splits = _registrar(_RETYPINGS[Action.FEWER])
pads = _registrar(_RETYPINGS[Action.MORE])
bitcasts = _registrar(_RETYPINGS[Action.BITCAST])
lowers = _registrar(_LOWERINGS[Action.LOWER])
calls = _registrar(_LOWERINGS[Action.LIBCALL])


@cache
def _load(action: Action) -> None:
    modules = {name.partition(".")[0] for name in os.listdir(__path__[0])}
    for name in sorted(modules):
        if name.partition("_")[0] == action.value:
            import_module(f"{__name__}.{name}")


def find(step: Step, opcode: str) -> Lowering:
    _load(step.action)
    if opcode in _LOWERINGS[step.action]:
        return _LOWERINGS[step.action][opcode]
    if step.action is Action.LOWER:
        from mirkit.legalize.by_rules import lower_by_rules

        return lower_by_rules
    retyping, ty = _RETYPINGS[step.action].get(opcode), step.type
    if retyping is None or ty is None:
        raise Unable
    return lambda editor, instr: retyping(editor, instr, step.type_index, ty)


def block_of(operand: Operand) -> Block:
    if not isinstance(operand, BlockOperand):
        raise Unable
    return operand.block


def predicate_of(instr: Instruction) -> str:
    operand = instr.operands[1]
    if not isinstance(operand, PredicateOperand):
        raise Unable
    return operand.name


def memory_type(instr: Instruction) -> LowLevelType:
    ty = instr.memory_operands[0].type if instr.memory_operands else None
    if ty is None:
        raise Unable
    return ty


def mask_of(instr: Instruction) -> tuple[int, ...]:
    operand = instr.operands[3]
    if not isinstance(operand, ShuffleMaskOperand):
        raise Unable
    return operand.elements


def literal_of(instr: Instruction) -> int:
    """The signed value of a `G_CONSTANT` or a `G_VSCALE`, or the bits of a `G_FCONSTANT`."""
    operand = instr.operands[1]
    if isinstance(operand, FloatOperand):
        return in_order(operand.bits, 128 if operand.type == "fp128" else 0)
    if not isinstance(operand, IntOperand):
        raise Unable
    return operand.value
