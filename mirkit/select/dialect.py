"""Writes selected instructions as another version of LLVM did."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from mirkit.description import Opcode
from mirkit.errors import MirkitError, did_you_mean
from mirkit.hooks.selection import Dialect, Selection
from mirkit.ir import Instruction
from mirkit.target import Target


def find_dialect(target: Target, name: str) -> Dialect:
    dialects = target.hooks(Selection).dialects
    if name not in dialects:
        hint = did_you_mean(name, dialects) or f"; it has {', '.join(dialects) or 'none'}"
        raise MirkitError(f"the target '{target.name}' has no dialect '{name}'{hint}")
    return dialects[name]


def apply_dialect(dialect: Dialect, target: Target, selected: Iterable[Instruction]) -> None:
    never_dead = {target.register(name) for name in dialect.never_dead}
    for instr in selected:
        for operand in instr.reg_operands:
            if operand.is_implicit and operand.reg in never_dead:
                operand.is_dead = False
        if dialect.lone_suffix is not None:
            instr.set_opcode(_respelled(target, instr.opcode, *dialect.lone_suffix))


@cache
def _respelled(target: Target, opcode: Opcode, suffix: str, sibling: str) -> Opcode:
    stem = opcode.name.removesuffix(suffix)
    if stem == opcode.name or target.find_opcode(stem + sibling) or target.find_opcode(stem):
        return opcode
    record = target.description.table("opcodes")[opcode.number]
    return Opcode(opcode.number, {**record, "name": stem}, opcode.operands)
