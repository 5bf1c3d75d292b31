"""Any tree of bitwise operations on three values, as one `V_BITOP3` and its truth table.

Each source stands for a column of the table. The tree's operations, done on the columns, give the
result's: `a & ~b` is `0xf0 & ~0xcc`. An operand that is itself an operation gives up its column to
its own operands, as long as three columns are enough.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Final

from mirkit.ir import Instruction, define, use
from mirkit.select import Selector

from .operands import constant_bus_limit

_COLUMNS: Final = (0xF0, 0xCC, 0xAA)
_OPERATIONS: Final[dict[str, Callable[[int, int], int]]] = {
    "G_AND": operator.and_,
    "G_OR": operator.or_,
    "G_XOR": operator.xor,
}
_MAX_OPERATIONS: Final = 32
# By outer operation, the inner ones that make an instruction with it.
_NAMED_PAIRS: Final = {"G_XOR": ("G_XOR",), "G_OR": ("G_OR", "G_AND")}


def select(selector: Selector, instr: Instruction) -> bool:
    result = instr.reg(0)
    if (
        not selector.has("bitop3-insts")
        or selector.bank(result) != "vgpr"
        or str(selector.type(result)) != "s32"
    ):
        return False
    sources, folded = _gather(selector, instr)
    if not sources or not _is_worthwhile(selector, instr, folded):
        return False
    table = _evaluate(selector, result, dict(zip(sources, _COLUMNS, strict=False)))
    sources = _within_constant_bus(selector, sources)
    sources += sources[:1] * (len(_COLUMNS) - len(sources))
    return selector.replace("V_BITOP3_B32_e64", define(result), *map(use, sources), table)


def _is_worthwhile(selector: Selector, root: Instruction, operations: int) -> bool:
    """By llc's measure: four operations or more, or two that have no instruction of their own."""
    inner = _NAMED_PAIRS.get(root.opcode.name, ())
    is_named = bool(inner) and any(selector.definition(each.reg, *inner) for each in root.uses())
    return operations >= 4 or (operations == 2 and not is_named)


def _is_complement(selector: Selector, reg: int, sources: list[int]) -> bool:
    """Whether `reg` is the complement of a source, and so needs no column of its own."""
    flip = selector.definition(reg, "G_XOR")
    if flip is None or selector.constant(flip.reg(2)) != -1:
        return False
    return selector.source(flip.reg(1)) in sources


def _inputs(selector: Selector, operation: Instruction) -> list[int]:
    return [selector.source(operation.reg(1)), selector.source(operation.reg(2))]


def _gather(selector: Selector, root: Instruction) -> tuple[list[int], int]:
    """The sources in the order of their columns, and the number of operations on them."""
    sources, pending = [root.reg(0)], [root.reg(0)]
    folded = 0
    while pending and folded < _MAX_OPERATIONS:
        reg = pending.pop()
        operation = selector.definition(reg, *_OPERATIONS)
        if operation is None or reg not in sources:
            continue
        inputs = _inputs(selector, operation)
        variables = [each for each in inputs if selector.constant(each) not in (0, -1)]
        new = [each for each in dict.fromkeys(variables) if each not in sources]
        room, complements = len(_COLUMNS) - len(sources) + 1, 0
        if len(new) > room and _is_complement(selector, new[-1], sources):
            new, complements = new[:-1], 1
        if len(new) <= room:
            column = sources.index(reg)
            sources[column : column + 1] = new[:1]
            sources += new[1:]
            folded += 1 + complements
            pending += reversed(variables)
    return sources, folded


def _evaluate(selector: Selector, reg: int, columns: dict[int, int]) -> int:
    if reg not in columns:
        operation = selector.definition(reg, *_OPERATIONS)
        if operation is None:
            return 0xFF if selector.constant(reg) else 0
        left, right = (_evaluate(selector, each, columns) for each in _inputs(selector, operation))
        columns[reg] = _OPERATIONS[operation.opcode.name](left, right)
    return columns[reg]


def _within_constant_bus(selector: Selector, sources: list[int]) -> list[int]:
    scalars = [reg for reg in sources if selector.bank(reg) == "sgpr"]
    excess = scalars[constant_bus_limit(selector) :]
    return [selector.compute("vgpr_32", "COPY", use(r)) if r in excess else r for r in sources]
