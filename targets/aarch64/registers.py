"""The registers that AArch64 reserves and saves."""

from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import (
    RegisterHooks,
    has_swift_error,
    needs_frame_pointer,
    realigns_stack,
    sets_frame_pointer_aside,
)
from mirkit.ir import MachineFunction, Property
from mirkit.target import Target

from .info import AArch64Info

_STACK_ALIGNMENT = 16
# The farthest that an unscaled load or store reaches.
_NEAR = 255


class AArch64Registers(RegisterHooks):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._reserved = Lazy(self._reserved_with)

    def reserved_registers(self, function: MachineFunction) -> frozenset[int]:
        triple = self.target.triple_parts
        numbers = []
        if triple.is_darwin or triple.is_windows or _reserves_frame_pointer(function):
            numbers.append(29)
        if self._has_base_pointer(function):
            numbers.append(19)
        if "speculative_load_hardening" in function.ir.attributes:
            numbers.append(16)
        if function.ir.calling_convention == "graalcc":
            numbers += [27, 28]
        if self.target.has_feature("reserve-lr-for-ra") and not _is_allocated(function):
            numbers.append(30)
        return self._reserved[tuple(numbers)]

    def _has_base_pointer(self, function: MachineFunction) -> bool:
        frame = function.frame
        if not (frame.has_variable_sized_objects or function.has_eh_funclets):
            return False
        # Streaming code has one too, by options that MIR does not record. Its prologue shows it.
        x19, sp = map(self.target.register, ("x19", "sp"))
        moves = (each for each in function.blocks[0] if each.opcode.name == "ADDXri")
        if frame.stack_size and any(
            e.defines(x19) and getattr(e.operands[1], "reg", 0) == sp for e in moves
        ):
            return True
        info = function.target_info(AArch64Info)
        has_scalable_area = self.target.has_feature("sve") and (
            info.stack_size_zpr != 0 or info.stack_size_ppr != 0
        )
        is_far = frame.local_frame_size > _NEAR
        return bool(realigns_stack(function, _STACK_ALIGNMENT) or has_scalable_area or is_far)

    def _reserved_with(self, for_function: tuple[int, ...]) -> frozenset[int]:
        target, triple = self.target, self.target.triple_parts
        numbers = [n for n in range(31) if target.has_feature(f"reserve-x{n}") or n in for_function]
        names = ["wsp", "wzr", "vg", "fpcr", "fpmr", "fpsr"]
        if (
            triple.is_darwin
            or triple.is_windows
            or triple.is_android
            or triple.system == "fuchsia"
            or triple.environment == "ohos"
        ):
            numbers.append(18)
        if triple.architecture == "arm64ec":
            numbers += [13, 14, 23, 24, 28]
            names += [f"b{n}" for n in range(16, 32)]
        if target.has_feature("sve"):
            names.append("ffr")
        reserved = self.with_superregs(names + [f"w{n}" for n in numbers])
        reserved |= self.with_subregs(
            r for r, f in (("za", "sme"), ("zt0", "sme2")) if target.has_feature(f)
        )
        # The upper parts that only exist to give the lower ones lanes of their own.
        uppers = [f"{kind}{n}_hi" for kind in "bhsdq" for n in range(32)]
        uppers += [f"w{n}_hi" for n in (*range(31), "sp", "zr")]
        return frozenset(reserved | self.named(uppers))

    def variant(self) -> str:
        triple = self.target.triple_parts
        return "darwin" if triple.is_darwin else "windows" if triple.is_windows else "linux"

    def convention(self, function: MachineFunction) -> str:
        convention = super().convention(function)
        if has_swift_error(function):
            return "swifterror"
        types = [function.ir.return_type, *function.ir.arguments]
        if convention in ("ccc", "fastcc") and any("vscale" in text for text in types):
            return "aarch64_sve_vector_pcs"
        return convention


def _reserves_frame_pointer(function: MachineFunction) -> bool:
    frame, call_frame = function.frame, function.frame.max_call_frame_size
    has_frame_pointer = "naked" not in function.ir.attributes and (
        needs_frame_pointer(function, _STACK_ALIGNMENT)
        or function.has_eh_funclets
        or frame.has_stack_map
        or frame.has_patch_point
        or call_frame is None
        or call_frame > _NEAR
    )
    return bool(has_frame_pointer) or sets_frame_pointer_aside(function)


def _is_allocated(function: MachineFunction) -> bool:
    return Property.NO_VREGS in function.properties
