"""The rules of the opcodes that every target has, such as COPY and INLINEASM."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.description import ALL_LANES
from mirkit.ir import (
    BlockOperand,
    ImmOperand,
    Instruction,
    LaneMaskOperand,
    MachineFunction,
    MetadataOperand,
    Operand,
    RegOperand,
    SymbolOperand,
    inline_asm,
    is_physical,
    is_virtual,
)
from mirkit.target import Target
from mirkit.verify.machine.problems import Findings

Rule = Callable[[Instruction, Findings], None]
_ALL_EFFECTS = 0x3F


def _copy(instr: Instruction, found: Findings) -> None:
    result, source = instr.operands[0], instr.operands[1]
    if not (isinstance(result, RegOperand) and isinstance(source, RegOperand)):
        return
    entries = found.function.registers.entries
    result_type, source_type = entries[result.reg].type, entries[source.reg].type
    if result_type is source_type:
        return
    if result_type is not None and source_type is not None:
        detail = f"Def = {result_type}, Src = {source_type}"
        found.at("Copy Instruction is illegal with mismatching types", instr, detail)
    elif not (result.subreg or source.subreg):
        from mirkit.verify.machine.generic.copies import size_mismatch

        if detail := size_mismatch(found.function, result.reg, source.reg):
            found.at("Copy Instruction is illegal with mismatching sizes", instr, detail)


def _copy_lanes(instr: Instruction, found: Findings) -> None:
    result, source, mask = instr.operands[:3]
    for operand in result, source:
        if isinstance(operand, RegOperand) and operand.subreg:
            found.at_operand("COPY_LANEMASK must not use a subregister index", operand)
    if not (isinstance(source, RegOperand) and isinstance(mask, LaneMaskOperand)):
        return
    if not mask.lanes:
        found.at("COPY_LANEMASK must read at least one lane", instr)
    function = found.function
    if is_virtual(source.reg):
        available = function.registers.lanes(source.reg)
    else:
        rc = function.target.minimal_class(source.reg) if source.reg else None
        available = ALL_LANES if rc is None else rc.lane_mask
    if mask.lanes == available:
        found.at("COPY_LANEMASK cannot be used to do full copy", instr)
    if mask.lanes & ~available:
        lanes = "the lanes that don't exist in the source register"
        found.at(f"COPY_LANEMASK attempts to read from {lanes}", instr)


def _is_subreg_index(operand: Operand, target: Target) -> bool:
    return isinstance(operand, ImmOperand) and 0 < operand.value < target.num_subreg_indices


def _insert_subreg(instr: Instruction, found: Findings) -> None:
    inserted, target = instr.operands[2], found.function.target
    if not (isinstance(inserted, RegOperand) and _is_subreg_index(instr.operands[3], target)):
        return
    if inserted.subreg:
        size = target.subreg_size(inserted.subreg)
    else:
        size = register_size(found.function, inserted.reg)
    if 0 <= target.subreg_size(instr.imm(3)) < size:
        fits = "to have equal or lesser size than the subreg it was inserted into"
        found.at(f"INSERT_SUBREG expected inserted value {fits}", instr)


def register_size(function: MachineFunction, reg: int) -> int:
    """In bits, by its type or else its class; 0 if it has neither."""
    if not is_virtual(reg):
        return function.target.register_size(reg) if reg else 0
    entry = function.registers[reg]
    sized = entry.type or entry.reg_class
    return 0 if sized is None else sized.size


def _reg_sequence(instr: Instruction, found: Findings) -> None:
    operands = instr.operands
    if len(operands) % 2 == 0:
        found.at("Invalid number of operands for REG_SEQUENCE", instr)
        return
    for index in range(1, len(operands), 2):
        if not isinstance(operands[index], RegOperand):
            found.at_index("Invalid register operand for REG_SEQUENCE", instr, index)
        if not _is_subreg_index(operands[index + 1], found.function.target):
            found.at_index("Invalid subregister index operand for REG_SEQUENCE", instr, index + 1)
    if isinstance(result := operands[0], RegOperand):
        if is_physical(result.reg):
            found.at("REG_SEQUENCE does not support physical register results", instr)
        if result.subreg:
            found.at("Invalid subreg result for REG_SEQUENCE", instr)


def _inline_asm(instr: Instruction, found: Findings) -> None:
    operands = instr.operands
    if len(operands) < 2:
        found.at("Too few operands on inline asm", instr)
        return
    if not (isinstance(operands[0], SymbolOperand) and operands[0].kind == "external"):
        found.at("Asm string must be an external symbol", instr)
    if not isinstance(operands[1], ImmOperand):
        found.at("Asm flags must be an immediate", instr)
    elif operands[1].value & ~_ALL_EFFECTS:
        found.at_index("Unknown asm flags", instr, 1)
    end = max((group.start + 1 + group.size for group in inline_asm.groups(instr)), default=2)
    if end > len(operands):
        found.at("Missing operands in last group", instr)
    elif end < len(operands) and isinstance(operands[end], MetadataOperand):
        end += 1
    for index, operand in enumerate(operands[end:], end):
        if not (isinstance(operand, RegOperand) and operand.is_implicit):
            found.at_index("Expected implicit register after groups", instr, index)


def _inline_asm_branch(instr: Instruction, found: Findings) -> None:
    _inline_asm(instr, found)
    for index, operand in enumerate(instr.operands):
        if isinstance(operand, BlockOperand) and operand.block not in instr.block.successors:
            for fault in "missing from successor list", "predecessor list missing parent":
                found.at_index(f"INLINEASM_BR indirect target {fault}", instr, index)


def _statepoint(instr: Instruction, found: Findings) -> None:
    from mirkit.verify.machine.statepoints import check_statepoint

    check_statepoint(instr, found)


# A rule may count on the operands that its opcode declares.
RULES: dict[str, Rule] = {
    "COPY": _copy,
    "COPY_LANEMASK": _copy_lanes,
    "INSERT_SUBREG": _insert_subreg,
    "REG_SEQUENCE": _reg_sequence,
    "INLINEASM": _inline_asm,
    "INLINEASM_BR": _inline_asm_branch,
    "STATEPOINT": _statepoint,
}
