"""Reading AMDGPU functions back from llc's dumps: which registers are set aside for the frame."""

from mirkit.hooks.dumps import DumpHooks
from mirkit.ir import MachineFunction

from .info import AmdgpuInfo
from .limits import ENTRY_POINTS

_OF_A_CALLEE = {
    "scratch_rsrc_reg": "sgpr0_sgpr1_sgpr2_sgpr3",
    "frame_offset_reg": "sgpr33",
    "stack_ptr_offset_reg": "sgpr32",
}


class AmdgpuDumps(DumpHooks):
    def recover_info(self, function: MachineFunction) -> None:
        target, registers = self.target, function.registers
        is_entry = function.ir.calling_convention in ENTRY_POINTS
        info = function.target_info(AmdgpuInfo)
        info.is_entry_function = is_entry
        used = registers.physicals()
        allocated = [reg for reg in used if any(o.is_renamable for o in registers.operands(reg))]
        allocated += [reg for block in function.blocks[:1] for reg, _ in block.live_ins]
        for field, name in _OF_A_CALLEE.items():
            reg = target.register(name)
            is_free = not any(target.overlaps(reg, other) for other in allocated)
            if is_free and (not is_entry or (field != "scratch_rsrc_reg" and reg in used)):
                setattr(info, field, reg)
        # An entry point keeps its scratch descriptor wherever there is room, and never defines it.
        given = allocated + [reg for reg in used if registers.defs(reg)]
        for reg in set(used).intersection(target.register_class("sgpr_128").registers):
            if not any(target.overlaps(reg, other) for other in given):
                info.scratch_rsrc_reg = reg
