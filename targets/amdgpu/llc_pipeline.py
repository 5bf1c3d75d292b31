"""llc allocates AMDGPU's scalar, whole-wave and vector registers in turn."""

from mirkit.description import ALL_LANES
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.llc_pipeline import GeneratedPipeline
from mirkit.ir import Block, MachineFunction, is_physical, is_virtual

from .info import AmdgpuInfo


class AmdgpuPipeline(GeneratedPipeline):
    rounds = ("sgpr", "wwm", "vgpr")

    def allocation_obstacle(self, function: MachineFunction) -> str:
        """An llc with no round for whole-wave registers leaves them to the last, unmarked."""
        for instr in function.instructions():
            if instr.opcode.name == "SI_SPILL_S32_TO_VGPR" and is_virtual(instr.reg(0)):
                return "it spills SGPRs, and this llc's MIR does not mark the VGPRs that hold them"
        return ""

    def prepare_for_llc(self, function: MachineFunction) -> None:
        """If no SGPR is spilled, llc frees those that it kept for a copy of EXEC.

        Inline assembly may have named them all along. A resumed llc would find their liveness
        while they are still reserved, and get it wrong. So they are freed here.
        """
        info, registers = function.target_info(AmdgpuInfo), function.registers
        kept = info.sgpr_for_exec_copy
        is_named = kept and any(self.target.overlaps(reg, kept) for reg in registers.physicals())
        allocation = self.target.hooks(AllocationHooks)
        is_needed = info.has_spilled_sgprs or any(
            not registers.is_unreferenced(reg) and allocation.passes_filter("sgpr", function, reg)
            for reg in (registers.virtuals() if is_named else ())
        )
        if is_named and not is_needed:
            info.sgpr_for_exec_copy = 0
            for half in "sub0", "sub1":
                _add_live_ins(function, self.target.subreg(kept, self.target.subreg_index(half)))


def _add_live_ins(function: MachineFunction, reg: int) -> None:
    """No block lists a reserved register."""
    starts_with_read: dict[Block, bool] = {}
    for instr in function.instructions():
        physical = (each for each in instr.reg_operands if is_physical(each.reg))
        if found := [each for each in physical if function.target.overlaps(each.reg, reg)]:
            starts_with_read.setdefault(instr.block, any(each.reads for each in found))
    pending = [block for block, is_read in starts_with_read.items() if is_read]
    seen = set(starts_with_read)
    for block in pending:
        block.live_ins.append((reg, ALL_LANES))
        pending += [each for each in block.predecessors if each not in seen]
        seen.update(block.predecessors)
