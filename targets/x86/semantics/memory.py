"""An instruction with a memory operand, as the same one on a register.

Opcodes spell their operands' kinds in lower case, so `ADD32rm` and `ADD32mr` are both `ADD32rr`.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from mirkit.description import Opcode
from mirkit.description.opcodes import MEMORY_OPERAND
from mirkit.hooks.semantics import Address, Memory, Semantics, Unfolded
from mirkit.ir import FrameOperand, ImmOperand, Instruction, Operand, RegOperand, SymbolOperand
from mirkit.target import Target

_ADDRESS_LENGTH = 5
_WHOLE_MOVE = re.compile(
    r"(MOV\d+|MMX_MOVQ64|V?MOV([AU]P[SD]|DQ[AU]\d*)(Y|Z\d*)?)(rm|mr)(_NOREX|_NOVLX)?"
    r"|V?MOVS[SD]Z?rm_alt"
)
_PARTIAL_MOVES = {
    8: re.compile(r"KMOVB(km|mk)(_EVEX)?"),
    16: re.compile(r"KMOVW(km|mk)(_EVEX)?|VMOVSHZ(rm|mr|rm_alt)"),
    32: re.compile(r"KMOVD(km|mk)(_EVEX)?|V?MOVSSZ?(rm|mr)|(LD|ST)_Fp32m"),
    64: re.compile(r"KMOVQ(km|mk)(_EVEX)?|V?MOVSDZ?(rm|mr)|(LD|ST)_Fp64m"),
    80: re.compile(r"LD_Fp80m|ST_FpP80m"),
}
# These do something else with memory than with a register. `mb` is a broadcast.
_UNLIKE = re.compile(r"^(BT[CRS]?\d|XCHG|XADD|CMPXCHG|V?INSERTPS|VP?EXPAND|VP?COMPRESS|POP\d)|mb")
# These store the whole of the register that they would define.
_WHOLE_STORE = re.compile(
    r"[A-Z]+(8|16|32|64)m|SETCCm|VEXTRACT[FI]|V?PEXTR[DQ]|V?MOV(PDI2DI|PQIto64|PQI2QI)"
)
_ALIGNED_MOVE = re.compile(r"V?MOV(AP[SD]|DQA)")
_NEVER_ALIGNED = re.compile(r"MOVUP|MOVDQU|PCMP[EI]STR")
_MASKED = re.compile(r"[a-z]kz?(_Int)?$")
_PLAIN_ACCESS = re.compile(r"V?MOV(?!DIR)|(ADD|SUB|AND|X?OR|CMP|TEST|IMUL|INC|DEC)\d")


class _Rule(NamedTuple):
    """`opcode` is None for a move. `is_exact` is false for one that leaves bits unexplained."""

    start: int
    opcode: Opcode | None
    size: int
    is_exact: bool = True
    loads: bool = True
    stores: bool = False


def is_legacy_sse(opcode: Opcode) -> bool:
    """Of an instruction on vector registers: whether it has no VEX or EVEX prefix."""
    return not (opcode.is_pseudo or opcode.name.startswith("V"))


def address(instr: Instruction) -> Address | None:
    kinds = [info.type for info in instr.opcode.operands]
    if kinds.count(MEMORY_OPERAND) != _ADDRESS_LENGTH or not _PLAIN_ACCESS.match(instr.opcode.name):
        return None
    start = kinds.index(MEMORY_OPERAND)
    *base, displacement, segment = instr.operands[start : start + _ADDRESS_LENGTH]
    if not isinstance(displacement, ImmOperand):
        return None
    return Address((*base, segment), displacement.value)


def _alignment(target: Target, opcode: Opcode, size: int) -> int:
    """At most what it demands. A legacy operation may read less than its register's size."""
    if _ALIGNED_MOVE.match(opcode.name):
        return size // 8
    is_free = _NEVER_ALIGNED.match(opcode.name) or target.has_feature("sse-unaligned-mem")
    return 16 if size == 128 and is_legacy_sse(opcode) and not is_free else 1


def unfold(semantics: Semantics, instr: Instruction) -> Unfolded | None:
    rule = _rule(semantics.target, instr.opcode)
    if rule is None:
        return None
    end = rule.start + _ADDRESS_LENGTH
    memory = _memory(tuple(instr.operands[rule.start : end]), rule)
    memory = memory._replace(alignment=_alignment(semantics.target, instr.opcode, rule.size))
    if _MASKED.search(instr.opcode.name):
        # It does not touch the elements that are masked off, so they need not be there.
        memory = memory._replace(is_partial=True)
    if rule.opcode is None:
        return semantics.transfer(instr.reg_operand(0 if rule.start else end), memory)
    accesses = [memory._replace(is_def=True)] * rule.stores + [memory] * rule.loads
    return Unfolded(rule.opcode, (*instr.operands[: rule.start], *accesses, *instr.operands[end:]))


def _memory(address: tuple[Operand, ...], rule: _Rule) -> Memory:
    base, _, index, displacement, segment = address
    memory = Memory(None, size=rule.size, address=address if rule.is_exact else ())
    is_direct = all(isinstance(each, RegOperand) and not each.reg for each in (index, segment))
    offset = displacement.value if isinstance(displacement, ImmOperand) else -1
    if isinstance(base, FrameOperand) and is_direct and offset >= 0:
        return memory._replace(slot=base.object, offset=8 * offset)
    if isinstance(displacement, SymbolOperand) and is_direct and _is_absolute(base):
        return memory._replace(symbol=displacement)
    return memory


def _is_absolute(base: Operand) -> bool:
    if not isinstance(base, RegOperand):
        return False
    return base.reg in (0, base.instr.function.target.register("rip"))


@cache
def _rule(target: Target, opcode: Opcode) -> _Rule | None:
    name, kinds = opcode.name, [info.type for info in opcode.operands]
    if kinds.count(MEMORY_OPERAND) != _ADDRESS_LENGTH or _UNLIKE.search(name):
        return None
    start = kinds.index(MEMORY_OPERAND)
    if _WHOLE_MOVE.fullmatch(name):
        return _Rule(start, None, _size(target, opcode, 0 if start else _ADDRESS_LENGTH))
    for size, pattern in _PARTIAL_MOVES.items():
        if pattern.fullmatch(name):
            return _Rule(start, None, size, is_exact=False)
    name = name.replace("PQI2QI", "PQIto64").replace("MOVQI2PQI", "MOV64toPQI")
    spellings = [f"{name[:i]}r{name[i + 1 :]}" for i, letter in enumerate(name) if letter == "m"]
    for spelling in [name.removesuffix("mm")] if name.startswith("PUSH") else spellings:
        plain = target.find_opcode(spelling)
        if plain is not None and (rule := _register_form(target, opcode, plain, start)):
            return rule
    return None


def _register_form(target: Target, folded: Opcode, plain: Opcode, start: int) -> _Rule | None:
    stores = folded.may_store and not plain.may_store
    loads = folded.may_load
    if stores and (start or plain.num_defs != 1 or not _WHOLE_STORE.match(folded.name)):
        return None
    if len(plain.operands) != len(folded.operands) - _ADDRESS_LENGTH + stores + loads:
        return None
    size = _size(target, plain, start)
    is_alike = plain.num_defs == folded.num_defs + stores and not plain.may_load
    return _Rule(start, plain, size, loads=loads, stores=stores) if size and is_alike else None


def _size(target: Target, opcode: Opcode, index: int) -> int:
    rc = target.operand_class(opcode, index)
    return 0 if rc is None else rc.size
