"""AArch64's function information."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import ImmOperand, MachineFunction
from mirkit.syntax.header.forms import Keys
from mirkit.syntax.schema import Optional, Schema

from .info import AArch64Info


class AArch64Syntax(SyntaxHooks):
    stack_ids = ("scalable-vector", "scalable-predicate-vector")
    info_schema: ClassVar[Schema] = {
        "hasRedZone": Optional(False),
        "stackSizeZPR": Optional(0),
        "stackSizePPR": Optional(0),
        "hasStackFrame": Optional(False),
        "hasStreamingModeChanges": Optional(False),
    }
    info_keys = Keys(AArch64Info, info_schema)

    def function_alignment(self) -> int:
        return 4

    def loaded(self, function: MachineFunction) -> None:
        info = function.target_info(AArch64Info)
        if "noredzone" in function.ir.attributes and info.has_red_zone is None:
            info.has_red_zone = False
        if (info.stack_size_zpr, info.stack_size_ppr) != (None, None):
            info.stack_size_zpr = info.stack_size_zpr or 0
            info.stack_size_ppr = info.stack_size_ppr or 0
        info.has_stack_frame = info.has_stack_frame or None
        info.has_streaming_mode_changes = info.has_streaming_mode_changes or None
        # Until this is known the frame pointer is reserved, so llc works it out at once.
        if function.frame.max_call_frame_size is None:
            function.registers.always_defined = (self.target.register("fp"),)
            markers = self.target.call_frame_setup_opcode, self.target.call_frame_destroy_opcode
            sizes = [
                size.value
                for instr in function.instructions()
                if instr.opcode in markers
                for size in instr.operands[:1]
                if isinstance(size, ImmOperand)
            ]
            function.frame.max_call_frame_size = max(sizes, default=0)
