"""What GCN's instruction formats allow, beyond what their declarations say."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.description import Opcode
from mirkit.hooks.verifier import Check, InstructionChecks

from .. import encoding
from . import alu, memory, operands


class AMDGPUChecks(InstructionChecks):
    stack_grows_up = True

    def checks_for(self, opcode: Opcode) -> list[Check]:
        if opcode.is_copy:
            return [operands.copy_direction]
        if opcode.name == "G_AMDGPU_WAVE_ADDRESS":
            return [operands.wave_address]
        # The opcodes that all targets share have no flags.
        return list(self._checks(opcode)) if opcode.target_flags else []

    def _checks(self, opcode: Opcode) -> Iterator[Check]:
        flags = opcode.target_flags
        if flags & encoding.IMAGE and (opcode.may_load or opcode.may_store):
            yield memory.image_has_access
        yield operands.OperandKinds(self.target, opcode).check
        if flags & encoding.SDWA:
            from .modifiers import sub_dword

            yield sub_dword
        yield from alu.checks_for(self.target, opcode)
        yield from memory.checks_for(self.target, opcode)
        if opcode.operand_index("dpp_ctrl") >= 0:
            from .modifiers import lane_control

            yield lane_control

    def vector_index_size(self) -> int:
        return 32
