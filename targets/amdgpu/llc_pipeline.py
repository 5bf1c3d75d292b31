"""llc allocates AMDGPU's scalar, whole-wave and vector registers in turn."""

from mirkit.hooks.llc_pipeline import GeneratedPipeline
from mirkit.ir import MachineFunction, is_virtual


class AmdgpuPipeline(GeneratedPipeline):
    rounds = ("sgpr", "wwm", "vgpr")

    def allocation_obstacle(self, function: MachineFunction) -> str:
        """An llc with no round for whole-wave registers leaves them to the last, unmarked."""
        for instr in function.instructions():
            if instr.opcode.name == "SI_SPILL_S32_TO_VGPR" and is_virtual(instr.reg(0)):
                return "it spills SGPRs, and this llc's MIR does not mark the VGPRs that hold them"
        return ""
