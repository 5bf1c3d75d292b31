"""What X86's spills, folded operands and rewritten instructions mean, for the validator."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mirkit.description import Opcode
from mirkit.hooks.semantics import Address, Form, Semantics, Unfolded, Upper
from mirkit.ir import Instruction

from .memory import address, is_legacy_sse, unfold
from .rewritings import commuted, converted

_MOVE_IMMEDIATE = re.compile(r"MOV(8|16|32|64)(ri|ri32|ImmSExti8)")
_BITCASTS = frozenset(
    spelling.format(move)
    for move in ("SS2DI", "DI2SS", "SDto64", "64toSD")
    for spelling in ("MOV{}rr", "VMOV{}rr", "VMOV{}Zrr")
)
_ZERO = re.compile(r"MOV32r0|(V|AVX|AVX512_\d+)_SET0|(AVX512_)?FsFLD0(S[HSD]|F128)")
# These may leave their result as it was, upper half and all.
_SOMETIMES_WRITE = re.compile(r"BS[FR]\d|L?CMPXCHG|LAR|LSL|XBEGIN")
_ALL_ONES = re.compile(r"MOV32r_1|(V|AVX[12]|AVX512_\d+)_SETALLONES")


class X86Semantics(Semantics):
    storage_classes = ("gr64", "vr512", "vk64", "rfp80")
    status_registers = ("fpsw",)
    frame_registers = ("rsp", "rbp", "rbx", "rsi")
    exception_registers = ("rax", "rdx")
    narrow_classes = frozenset({"fr16", "fr16x", "fr32", "fr32x", "fr64", "fr64x"})

    def is_foldable_move(self, instr: Instruction) -> bool:
        opcode = instr.opcode
        is_move = opcode.is_move_register and not opcode.name.startswith("KMOV")
        return (is_move or opcode.name in _BITCASTS) and len(opcode.operands) == 2

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        target = self.target
        if target.register_name(reg)[1:3] == "mm":
            if not target.has_feature("avx") or is_legacy_sse(opcode):
                return Upper.KEPT
        elif reg not in target.register_class("gr32"):
            return Upper.CHANGED if opcode.name.endswith("_ND") else Upper.KEPT
        is_opaque = opcode.is_call or opcode.is_variadic or opcode.is_generic
        is_vague = opcode.uses_custom_inserter or _SOMETIMES_WRITE.match(opcode.name)
        return Upper.CHANGED if is_opaque or is_vague else Upper.CLEARED

    def address(self, instr: Instruction) -> Address | None:
        return address(instr)

    def unfold(self, instr: Instruction) -> Unfolded | None:
        return unfold(self, instr)

    def constant(self, form: Form) -> int | None:
        name = form.opcode.name
        if len(form.operands) == 1:
            if _ZERO.fullmatch(name):
                return 0
            return -1 if _ALL_ONES.fullmatch(name) else 1 if name == "MOV32r1" else None
        number = form.operands[1] if form.operands else None
        if not isinstance(number, int):
            return None
        if name == "MOV32ri64":
            return number & 0xFFFFFFFF
        return number if _MOVE_IMMEDIATE.fullmatch(name) else None

    def equivalents(self, form: Form) -> Iterator[Form]:
        if form.opcode.is_commutable:
            yield from filter(None, commuted(self, form))
        yield from filter(None, converted(self, form))

    def opposite(self, form: Form) -> Form | None:
        condition = form.operands[-1] if form.opcode.name == "JCC_1" else None
        return form.changed(1, condition ^ 1) if isinstance(condition, int) else None
