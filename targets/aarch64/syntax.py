"""AArch64's function information."""

from typing import ClassVar

from mirkit.hooks.registers import max_call_frame_size
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import ImmOperand, MachineFunction
from mirkit.syntax.schema import Optional, Schema


class AArch64Syntax(SyntaxHooks):
    stack_ids = ("scalable-vector", "scalable-predicate-vector")
    info_schema: ClassVar[Schema] = {
        "hasRedZone": Optional(False),
        "stackSizeZPR": Optional(0),
        "stackSizePPR": Optional(0),
        "hasStackFrame": Optional(False),
        "hasStreamingModeChanges": Optional(False),
    }

    def function_alignment(self) -> int:
        return 4

    def loaded(self, function: MachineFunction) -> None:
        info = function.info
        if "noredzone" in function.ir.attributes:
            info.setdefault("hasRedZone", False)
        if "stackSizeZPR" in info or "stackSizePPR" in info:
            info.update({"stackSizeZPR": 0, "stackSizePPR": 0} | info)
        for key in ("hasStackFrame", "hasStreamingModeChanges"):
            if not info.get(key):
                info.pop(key, None)
        # Until this is known the frame pointer is reserved, so llc works it out at once.
        if max_call_frame_size(function) is None:
            function.registers.always_defined = (self.target.register("fp"),)
            markers = self.target.call_frame_setup_opcode, self.target.call_frame_destroy_opcode
            sizes = [
                size.value
                for instr in function.instructions()
                if instr.opcode in markers
                for size in instr.operands[:1]
                if isinstance(size, ImmOperand)
            ]
            function.frame.info["maxCallFrameSize"] = max(sizes, default=0)
