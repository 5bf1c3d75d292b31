"""Jumps on the flags. A floating-point test for equality needs two of them."""

from __future__ import annotations

from mirkit.hooks.branches import Branches, Condition, Exit
from mirkit.ir import Block, BlockOperand, ImmOperand, Instruction

# Condition codes. The lowest bit inverts one, and so it does the last two, which are made up.
_EQUAL, _NOT_EQUAL, _PARITY, _NO_PARITY = 4, 5, 10, 11
_NOT_EQUAL_OR_PARITY, _EQUAL_AND_NO_PARITY = 16, 17


def _on(code: int) -> Condition:
    return Condition("JCC_1", (ImmOperand(code),))


def _code(condition: Condition) -> int:
    (code,) = condition.operands
    assert isinstance(code, ImmOperand)
    return code.value


def _fall_through(block: Block, taken: Block | None) -> Block | None:
    others = [s for s in block.successors if s is not taken and not s.is_landing_pad]
    return None if len(others) > 1 else others[0] if others else taken


class X86Branches(Branches):
    jump = "JMP_1"

    def condition(self, instr: Instruction) -> Condition | None:
        code = instr.operands[1:2]
        if instr.opcode.name != "JCC_1" or any(flags.is_undef for flags in instr.reg_operands):
            return None
        return _on(code[0].value) if code and isinstance(code[0], ImmOperand) else None

    def decode(self, branches: list[Instruction], destinations: list[Block | None]) -> Exit | None:
        exit: Exit | None = Exit()
        for branch, goal in zip(reversed(branches), reversed(destinations), strict=True):
            if exit is None:
                break
            if self.is_jump(branch):
                exit = exit._replace(taken=goal)
            elif (condition := self.condition(branch)) is None:
                return None
            elif exit.condition is None:
                exit = Exit(goal, exit.taken, condition)
            else:
                code = _joint_code(branch.block, _code(condition), goal, exit)
                exit = None if code is None else exit._replace(condition=_on(code))
        return exit

    def reverse(self, condition: Condition) -> Condition:
        return _on(_code(condition) ^ 1)

    def build_conditional(
        self, block: Block, condition: Condition, taken: Block, otherwise: Block | None
    ) -> list[Instruction]:
        code = _code(condition)
        jumps = [(taken, code)]
        if code == _NOT_EQUAL_OR_PARITY:
            jumps = [(taken, _NOT_EQUAL), (taken, _PARITY)]
        elif code == _EQUAL_AND_NO_PARITY:
            unequal = otherwise or _fall_through(block, taken) or taken
            jumps = [(unequal, _NOT_EQUAL), (taken, _NO_PARITY)]
        return [block.function.build("JCC_1", BlockOperand(goal), on) for goal, on in jumps]


def _joint_code(block: Block, code: int, goal: Block | None, later: Exit) -> int | None:
    """The one condition that a jump to `goal` and the `later` ones amount to."""
    assert later.condition is not None
    codes = code, _code(later.condition)
    if goal is later.taken and codes[0] == codes[1]:
        return code
    if goal is later.taken and set(codes) == {_NOT_EQUAL, _PARITY}:
        return _NOT_EQUAL_OR_PARITY
    is_else = goal is (later.otherwise or _fall_through(block, later.taken))
    if is_else and codes in ((_NOT_EQUAL, _NO_PARITY), (_PARITY, _EQUAL)):
        return _EQUAL_AND_NO_PARITY
    return None
