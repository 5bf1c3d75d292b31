"""What AArch64 keeps about a function: LLVM's AArch64FunctionInfo."""

from mirkit.ir import FunctionInfo


class AArch64Info(FunctionInfo):
    """None is what has not been worked out yet."""

    has_red_zone: bool | None = None
    stack_size_zpr: int | None = None
    stack_size_ppr: int | None = None
    has_stack_frame: bool | None = None
    has_streaming_mode_changes: bool | None = None
