"""AArch64 instruction selection: the rule files, and the functions that they call.

A rule's priority is about three for each instruction that it covers, as in `probed.rules`. Rules
from 40 up come before any such pattern, and those below 0 take what no pattern does.
"""

from __future__ import annotations

from collections.abc import Mapping

from mirkit.description import RegisterBank, RegisterClass
from mirkit.hooks.selection import Selection
from mirkit.ir import LowLevelType, MachineFunction, Rewriter, define, use


class AArch64Selection(Selection):
    package = __name__
    code_models = ("tiny", "small", "large")

    def conditions(self) -> Mapping[str, bool]:
        triple = self.target.triple_parts
        is_big = triple.architecture == "aarch64_be"
        return {"always": True, "big-endian": is_big, "darwin": triple.is_darwin}

    def bank_of_class(self, rc: RegisterClass, value: LowLevelType | None) -> RegisterBank | None:
        if "gpr" in rc.name or "seqpairs" in rc.name:
            return self.target.register_bank("gpr")
        return super().bank_of_class(rc, value) or self.target.register_bank("fpr")

    def class_on_bank(self, bank: str, size: int) -> RegisterClass | None:
        if bank == "gpr":
            name = "xseqpairsclass" if size == 128 else f"gpr{max(size, 32)}"
        else:
            name = f"{bank}{size}"
        return self.target.find_register_class(name)

    def prepare(self, function: MachineFunction) -> None:
        """A narrow value's classes differ in size between the banks, so a PHI takes one bank."""
        registers = function.registers
        for phi in [phi for block in function.blocks for phi in block.phis()]:
            result = registers[phi.reg(0)]
            incoming = phi.reg_operands[1:]
            banks = {registers[each.reg].bank for each in incoming}
            if result.type is None or result.type.size >= 32 or len(banks) < 2 or None in banks:
                continue
            for operand in incoming:
                origin = registers.definition(operand.reg)
                if origin is not None and registers[operand.reg].bank is not result.bank:
                    moved = registers.create_like(phi.reg(0))
                    Rewriter(function).after(origin).build("COPY", define(moved), use(operand.reg))
                    operand.set_reg(moved)

    def finish(self, function: MachineFunction) -> None:
        setup = self.target.call_frame_setup_opcode
        sizes = [instr.imm(0) for instr in function.instructions() if instr.opcode is setup]
        function.frame.max_call_frame_size = max(sizes, default=0)
