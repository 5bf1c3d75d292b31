"""A PHI defines a virtual register, and has one input from each predecessor."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator

from mirkit.ir import Block, BlockOperand, Instruction, RegOperand, is_virtual
from mirkit.verify.machine.problems import Findings

_UNEXPECTED_FLAG = "Unexpected flag on PHI operand"


def inputs(phi: Instruction) -> Iterator[tuple[RegOperand, Block]]:
    """The pairs that are well formed."""
    for value, origin in zip(phi.operands[1::2], phi.operands[2::2], strict=False):
        if isinstance(value, RegOperand) and isinstance(origin, BlockOperand):
            yield value, origin.block


def check_phis(
    block: Block,
    reachable: Container[Block],
    is_live_out: Callable[[int, Block], bool],
    found: Findings,
) -> None:
    predecessors = set(block.predecessors)
    for phi in block.phis():
        if not _check_result(phi, found):
            continue
        seen = set()
        for index in range(1, len(phi.operands), 2):
            pair = _check_pair(phi, index, predecessors, found)
            if pair is not None and block in reachable:
                value, origin = pair
                seen.add(origin)
                if origin in reachable and not (value.is_undef or is_live_out(value.reg, origin)):
                    found.at_operand("PHI operand is not live-out from predecessor", value)
        for origin in block.predecessors if block in reachable else ():
            if origin not in seen:
                detail = f"{origin} is a predecessor according to the CFG."
                found.at("Missing PHI operand", phi, detail)


def _has_odd_flag(operand: RegOperand) -> bool:
    return (
        operand.tied is not None
        or operand.is_implicit
        or operand.is_internal
        or operand.is_early_clobber
        or operand.is_debug
    )


def _check_result(phi: Instruction, found: Findings) -> bool:
    if not phi.operands:
        return False
    result = phi.operands[0]
    if not isinstance(result, RegOperand) or not result.is_def:
        found.at_index("Expected first PHI operand to be a register def", phi, 0)
        return False
    if _has_odd_flag(result):
        found.at_operand(_UNEXPECTED_FLAG, result)
    if not is_virtual(result.reg):
        found.at_operand("Expected first PHI operand to be a virtual register", result)
    return True


def _check_pair(
    phi: Instruction, index: int, predecessors: Container[Block], found: Findings
) -> tuple[RegOperand, Block] | None:
    value = phi.operands[index]
    if not isinstance(value, RegOperand):
        found.at_index("Expected PHI operand to be a register", phi, index)
        return None
    if _has_odd_flag(value):
        found.at_operand(_UNEXPECTED_FLAG, value)
    place = min(index + 1, len(phi.operands) - 1)
    origin = phi.operands[place]
    if not isinstance(origin, BlockOperand):
        found.at_index("Expected PHI operand to be a basic block", phi, place)
    elif origin.block not in predecessors:
        found.at_index("PHI input is not a predecessor block", phi, place)
    else:
        return value, origin.block
    return None
