"""AMDGPU's parts of MIR's text: its function information, and the operand of S_DELAY_ALU."""

import re
from collections.abc import Iterator

from mirkit.hooks.syntax import InfoError, SyntaxHooks
from mirkit.ir import Instruction, MachineFunction

from . import function_info

_PRIVATE, _CONSTANT = 5, 4

_DELAYS = (
    "NONE",
    *(f"VALU_DEP_{distance}" for distance in range(1, 5)),
    *(f"TRANS32_DEP_{distance}" for distance in range(1, 4)),
    *(f"SALU_CYCLE_{cycles}" for cycles in range(8)),
)
_SKIPS = ("SAME", "NEXT", *(f"SKIP_{count}" for count in range(1, 7)))
_DELAY_MNEMONIC = re.compile(r"id0_(\w+?)(?:_skip_(\w+?)_id1_(\w+))?")


class AmdgpuSyntax(SyntaxHooks):
    info_schema = function_info.SCHEMA
    info_keys = function_info.KEYS
    register_flags = ("WWM_REG",)
    stack_ids = ("sgpr-spill",)
    custom_memory = ("GWSResource",)
    annotated_opcodes = ("S_DELAY_ALU",)

    def info_errors(self, function: MachineFunction) -> Iterator[InfoError]:
        return function_info.errors(function)

    def loaded(self, function: MachineFunction) -> None:
        function_info.complete(function)
        self._narrow_vcc(function)

    def _narrow_vcc(self, function: MachineFunction) -> None:
        wide = self.target.register("vcc")
        if (narrow := self.narrowed_implicit(wide)) != wide:
            for operand in function.registers.operands(wide):
                if operand.is_implicit and not operand.instr.opcode.is_inline_asm:
                    operand.set_reg(narrow)

    def narrowed_implicit(self, reg: int) -> int:
        is_narrowed = self.target.has_feature("wavefrontsize32") and reg == self.target.register(
            "vcc"
        )
        return self.target.register("vcc_lo") if is_narrowed else reg

    def address_space_of(self, pseudo_value: str) -> int:
        return {"stack": _PRIVATE, "custom": 0}.get(pseudo_value, _CONSTANT)

    def format_immediate(self, instr: Instruction, index: int, value: int) -> str | None:
        first, skip, second = _DELAYS[value & 15], value >> 4 & 7, value >> 7 & 15
        return f".id0_{first}" + (
            f"_skip_{_SKIPS[skip]}_id1_{_DELAYS[second]}" if skip or second else ""
        )

    def parse_mnemonic(self, opcode: str, text: str) -> int | None:
        match = _DELAY_MNEMONIC.fullmatch(text) if opcode in self.annotated_opcodes else None
        if match is None:
            return None
        first, skip, second = match[1], match[2] or "SAME", match[3] or "NONE"
        if first not in _DELAYS or second not in _DELAYS or skip not in _SKIPS:
            return None
        return _DELAYS.index(first) | _SKIPS.index(skip) << 4 | _DELAYS.index(second) << 7
