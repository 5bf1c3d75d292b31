"""The two registers of a copy, and how they would fit into one."""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.ir import Instruction, is_virtual


class Move:
    """`result.result_part = source.source_part`."""

    __slots__ = ("result", "result_part", "source", "source_part")

    def __init__(self, result: int, result_part: int, source: int, source_part: int) -> None:
        self.result = result
        self.result_part = result_part
        self.source = source
        self.source_part = source_part

    def reversed(self) -> Move:
        return Move(self.source, self.source_part, self.result, self.result_part)


def is_move(instr: Instruction) -> bool:
    return instr.opcode.is_copy or instr.opcode.name == "SUBREG_TO_REG"


def is_full_copy(instr: Instruction | None) -> bool:
    if instr is None or not instr.opcode.is_copy:
        return False
    return not (instr.reg_operands[0].subreg or instr.reg_operands[1].subreg)


def move_of(instr: Instruction) -> Move:
    result, source = instr.reg_operands[0], instr.reg_operands[1]
    part = result.subreg
    if not instr.opcode.is_copy:
        part = instr.function.target.compose_subregs(part, instr.imm(3))
    return Move(result.reg, part, source.reg, source.subreg)


class Pair:
    """`gone` is to be replaced by `kept`, which may be physical.

    Each becomes the part of the joined register that its index names. `is_backward` says that
    `gone` is the copy's result.
    """

    __slots__ = (
        "copy",
        "gone",
        "gone_index",
        "is_backward",
        "is_partial",
        "joined_class",
        "kept",
        "kept_index",
    )

    def __init__(self, copy: Instruction, move: Move) -> None:
        self.copy = copy
        self.kept, self.gone = move.result, move.source
        self.kept_index = self.gone_index = 0
        self.is_partial = bool(move.result_part or move.source_part)
        self.is_backward = False
        self.joined_class: RegisterClass | None = None

    @property
    def is_physical(self) -> bool:
        return self.joined_class is None

    def flip(self) -> None:
        self.kept, self.gone = self.gone, self.kept
        self.kept_index, self.gone_index = self.gone_index, self.kept_index
        self.is_backward = not self.is_backward

    def makes_redundant(self, instr: Instruction | None) -> bool:
        """Whether joining two virtual registers turns `instr` into a copy of a part to itself."""
        if instr is None or not is_move(instr):
            return False
        move = move_of(instr)
        if move.result == self.gone:
            move = move.reversed()
        if move.source != self.gone or move.result != self.kept:
            return False
        compose = instr.function.target.compose_subregs
        read = compose(self.gone_index, move.source_part)
        return read == compose(self.kept_index, move.result_part)


def pair_of(copy: Instruction) -> Pair | None:
    """None if no register could stand for both sides."""
    move = move_of(copy)
    pair = Pair(copy, move)
    if is_virtual(move.source) and is_virtual(move.result):
        return pair if _find_class(pair, move) else None
    if not is_virtual(move.source):
        pair.flip()
        move = move.reversed()
    return pair if is_virtual(move.source) and move.result and _find_physical(pair, move) else None


def _find_physical(pair: Pair, move: Move) -> bool:
    function = pair.copy.function
    rc = function.registers.class_of(move.source)
    pair.kept = function.target.subreg(move.result, move.result_part)
    if pair.kept and move.source_part:
        pair.kept = function.target.matching_superreg(pair.kept, move.source_part, rc)
    return pair.kept in rc


def _find_class(pair: Pair, move: Move) -> bool:
    registers = pair.copy.block.function.registers
    target = registers.target
    result, source = registers.class_of(move.result), registers.class_of(move.source)
    if move.result_part and move.source_part:
        if move.result == move.source and move.result_part != move.source_part:
            return False
        if found := target.common_superclass(source, move.source_part, result, move.result_part):
            pair.joined_class, pair.gone_index, pair.kept_index = found
    elif move.result_part:
        pair.gone_index = move.result_part
        pair.joined_class = target.matching_superclass(result, source, move.result_part)
    elif move.source_part:
        pair.kept_index = move.source_part
        pair.joined_class = target.matching_superclass(source, result, move.source_part)
    else:
        pair.joined_class = target.common_subclass(result, source)
    if pair.kept_index and not pair.gone_index:
        pair.flip()
    return pair.joined_class is not None
