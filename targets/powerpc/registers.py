"""The TOC pointer, of which MIR does not say whether a function needs it."""

from collections.abc import Container

from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import MachineFunction


class PowerPCRegisters(RegisterHooks):
    def reserved_registers(self, function: MachineFunction) -> Container[int]:
        reserved = self.described_reserved(function)
        return reserved | self.with_superregs(["r2"]) if _reads_toc(function) else reserved


def _reads_toc(function: MachineFunction) -> bool:
    """llc reserves it while it compiles such a function, but not when it reads one back."""
    toc = function.target.register("x2")
    entry = function.registers.entries.get(toc)
    if entry is None or any(reg == toc for reg, _ in function.blocks[0].live_ins):
        return False
    return any(
        each.instr.opcode.is_call if each.is_implicit else not (each.is_renamable or entry.defs)
        for each in entry.uses
    )
