"""llc allocates X86's tile registers first."""

from mirkit.hooks.llc_pipeline import GeneratedPipeline
from mirkit.ir import MachineFunction


class X86Pipeline(GeneratedPipeline):
    rounds = ("tile", "")

    def allocation_obstacle(self, function: MachineFunction) -> str:
        registers = function.registers
        classes = (registers[reg].reg_class for reg in registers.virtuals())
        if any(rc is not None and rc.name.startswith("tile") for rc in classes):
            return "llc configures AMX tiles from its own allocator's choices"
        return ""
