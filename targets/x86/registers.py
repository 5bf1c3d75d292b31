"""The registers that X86 reserves and saves."""

from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import (
    RegisterHooks,
    has_swift_error,
    needs_frame_pointer,
    realigns_stack,
    sets_frame_pointer_aside,
)
from mirkit.ir import MachineFunction
from mirkit.target import Target

from .subtarget import is_64_bit, stack_alignment

_STATE = "fpcw fpsw mxcsr ssp cs ss ds es fs gs fs_base gs_base st0 st1 st2 st3 st4 st5 st6 st7"
_BYTES_WITH_PREFIX = "sil dil bpl spl sih dih bph sph"


class X86Registers(RegisterHooks):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._reserved = Lazy(self._reserved_with)

    def reserved_registers(self, function: MachineFunction) -> frozenset[int]:
        frame, is_wide = function.frame, is_64_bit(self.target)
        alignment = stack_alignment(self.target)
        names = []
        has_frame_pointer = "naked" not in function.ir.attributes and (
            needs_frame_pointer(function, alignment)
            or any((frame.has_opaque_sp_adjustment, frame.has_stack_map, frame.has_patch_point))
            or any((function.calls_unwind_init, function.calls_eh_return, function.has_eh_funclets))
        )
        if has_frame_pointer or sets_frame_pointer_aside(function):
            names.append("rbp")
        stack_moves = frame.has_variable_sized_objects or frame.has_opaque_sp_adjustment
        if stack_moves and realigns_stack(function, alignment):
            names.append("rbx" if is_wide else "rsi")
        if function.ir.calling_convention == "graalcc":
            names += ["r14", "r15"]
        return self._reserved[tuple(names)]

    def _reserved_with(self, for_function: tuple[str, ...]) -> frozenset[int]:
        is_wide, has = is_64_bit(self.target), self.target.has_feature
        integers = 8 if not is_wide else 32 if has("egpr") else 16
        vectors = 8 if not is_wide else 32 if has("avx512f") else 16
        names = ["rsp", "rip", *for_function, *_STATE.split()]
        names += [f"r{n}" for n in range(integers, 32)] + [f"zmm{n}" for n in range(vectors, 32)]
        if not is_wide:
            names += _BYTES_WITH_PREFIX.split()
        return frozenset(self.with_subregs(names))

    def variant(self) -> str:
        system = "win64" if self.target.triple_parts.is_windows_like else "64"
        levels = ("avx512vl", "avx512f", "avx", "sse")
        vectors = next((f"+{name}" for name in levels if self.target.has_feature(name)), "-sse")
        return f"{system if is_64_bit(self.target) else '32'} {vectors}"

    def convention(self, function: MachineFunction) -> str:
        if "no_callee_saved_registers" in function.ir.attributes:
            return "ghccc"
        if "no_caller_saved_registers" in function.ir.attributes:
            return "x86_intrcc"
        return "swifterror" if has_swift_error(function) else super().convention(function)
