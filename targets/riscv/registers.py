"""The registers that RISC-V reserves and saves."""

from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import (
    RegisterHooks,
    max_call_frame_size,
    needs_frame_pointer,
    realigns_stack,
)
from mirkit.ir import MachineFunction
from mirkit.target import Target

_STATE = "vl vtype vxsat vxrm vlenb frm fflags sf_vcix_state ssp dummy_reg_pair_with_x0"
_STACK_ALIGNMENTS = {"ilp32e": 4, "lp64e": 8}


class RiscvRegisters(RegisterHooks):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._reserved = Lazy(self._reserved_with)

    def reserved_registers(self, function: MachineFunction) -> frozenset[int]:
        alignment = _STACK_ALIGNMENTS.get(self.target.abi, 16)
        numbers = []
        if needs_frame_pointer(function, alignment) and "naked" not in function.ir.attributes:
            numbers.append(8)
        if realigns_stack(function, alignment) and self._stack_pointer_moves(function):
            numbers.append(9)
        if function.ir.calling_convention == "graalcc":
            numbers += [23, 27]
        return self._reserved[tuple(numbers)]

    def _stack_pointer_moves(self, function: MachineFunction) -> bool:
        return function.frame.has_variable_sized_objects or (
            self.target.has_feature("zve32x") and max_call_frame_size(function) != 0
        )

    def _reserved_with(self, for_function: tuple[int, ...]) -> frozenset[int]:
        numbers = [0, 2, 3, 4, *for_function]
        if self.target.has_feature("e"):
            numbers += range(16, 32)
        asked = [f"x{n}" for n in range(32) if self.target.has_feature(f"reserve-x{n}")]
        tiles = [f"t{n}" for n in range(16)]
        halves = [f"x{n}_h" for n in numbers]
        return frozenset(self.with_superregs([*halves, *asked, *tiles, *_STATE.split()]))

    def variant(self) -> str:
        has = self.target.has_feature
        floats = "d" if has("d") else "f" if has("f") else "i"
        return f"{self.target.abi} {floats}{'v' if has('zve32x') else ''}"

    def convention(self, function: MachineFunction) -> str:
        convention = super().convention(function)
        if "interrupt" in function.ir.attributes and convention not in ("ghccc", "preserve_mostcc"):
            return "interrupt"
        return convention
