"""Scalar branches, which may follow terminators that only change the execution mask."""

from __future__ import annotations

from itertools import dropwhile

from mirkit.hooks.branches import Branches, Condition, Exit, opposites, terminators
from mirkit.ir import Block, BlockOperand, Instruction, RegOperand

_OPPOSITE = opposites(
    ("S_CBRANCH_SCC0", "S_CBRANCH_SCC1"),
    ("S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ"),
    ("S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"),
)


class AMDGPUBranches(Branches):
    jump = "S_BRANCH"

    def branches(self, block: Block) -> list[Instruction]:
        return list(dropwhile(lambda i: i.opcode.name.endswith("_term"), terminators(block)))

    def condition(self, instr: Instruction) -> Condition | None:
        name = instr.opcode.name
        return Condition(name, tuple(instr.reg_operands[:1])) if name in _OPPOSITE else None

    def decode(self, branches: list[Instruction], destinations: list[Block | None]) -> Exit | None:
        # Whatever follows a jump is never reached.
        reached = next((n for n, b in enumerate(branches, 1) if self.is_jump(b)), len(branches))
        return super().decode(branches[:reached], destinations)

    def reverse(self, condition: Condition) -> Condition:
        return condition._replace(opcode=_OPPOSITE[condition.opcode])

    def build_conditional(
        self, block: Block, condition: Condition, taken: Block, otherwise: Block | None
    ) -> list[Instruction]:
        branch = block.function.build(condition.opcode, BlockOperand(taken))
        target = block.function.target
        tested = branch.reg_operands[0]
        if target.has_feature("wavefrontsize32") and tested.reg == target.register("vcc"):
            tested.set_reg(target.register("vcc_lo"))
        for model in condition.operands:
            if isinstance(model, RegOperand):
                tested.is_undef, tested.is_kill = model.is_undef, model.is_kill
        return [branch]
