"""Adds the copies for tied operands, and lowers the instructions that only assemble a register."""

from __future__ import annotations

from mirkit.analysis import LiveIntervals, LiveVariables
from mirkit.ir import Instruction, MachineFunction, RegOperand, Rewriter, define, is_virtual, use
from mirkit.ir.liveness_flags import kills


def knows_liveness(function: MachineFunction) -> bool:
    return bool(function.cached_analysis(LiveIntervals) or function.cached_analysis(LiveVariables))


def unmet_ties(instr: Instruction) -> dict[int, list[RegOperand]]:
    """The tied inputs that differ from their results, by register. An undefined one is renamed."""
    found: dict[int, list[RegOperand]] = {}
    registers = instr.function.registers
    for operand in instr.reg_operands:
        result = operand.tied
        if result is None or operand.is_def or operand.reg == result.reg:
            continue
        if operand.is_undef and not result.subreg:
            if is_virtual(result.reg) and is_virtual(operand.reg):
                registers.constrain(result.reg, registers.class_of(operand.reg))
            operand.set_reg(result.reg)
            operand.subreg = 0
        else:
            found.setdefault(operand.reg, []).append(operand)
    return found if len(found) < 2 else {reg: found[reg] for reg in _in_hash_order(list(found))}


def _in_hash_order(registers: list[int]) -> list[int]:
    """llc emits the copies in the order of a small hash table, and its text shows that."""
    size = 4 if len(registers) < 3 else max(64, 1 << (2 * len(registers)).bit_length())
    table: dict[int, int] = {}
    for reg in registers:
        place, step = reg * 37 % size, 1
        while place in table:
            place, step = (place + step) % size, step + 1
        table[place] = reg
    return [table[place] for place in sorted(table)]


def reuse_relocated(statepoint: Instruction, inputs: list[RegOperand]) -> bool:
    """A pointer that a statepoint relocates keeps its register, if the old value dies there."""
    function, source = statepoint.function, inputs[0]
    result = source.tied
    if result is None or len(inputs) > 1 or not kills(statepoint, source.reg):
        return False
    if not function.registers.constrain(source.reg, function.registers.class_of(result.reg)):
        return False
    function.registers.replace(result.reg, source.reg)
    return True


def copy_into_results(
    instr: Instruction, inputs: list[RegOperand]
) -> tuple[list[Instruction], bool]:
    """Meet the ties of one register. Returns the copies, and whether the last one kills it."""
    function, source = instr.function, inputs[0].reg
    is_killed = any(operand.is_kill for operand in inputs)
    is_early = any(operand.tied and operand.tied.is_early_clobber for operand in inputs)
    copies: list[Instruction] = []
    for operand in inputs:
        assert operand.tied is not None
        result, part = operand.tied.reg, operand.subreg
        copy = function.build("COPY", define(result), use(source, part), at=instr)
        copies.append(instr.bundle_head().insert_before(copy))
        if is_virtual(result) and is_virtual(source) and not part:
            function.registers.constrain(result, function.registers.class_of(source))
        _rename(operand, result)
    # The other uses read the copy too, so that the source can die earlier.
    others = [each for member in instr.bundle() for each in member.uses() if each.reg == source]
    for operand in others:
        if operand.subreg == part and not is_early and not instr.defines(source):
            is_killed |= operand.is_kill
            _rename(operand, result)
    remaining = [operand for operand in others if operand.reg == source]
    if is_killed and remaining:
        remaining[0].is_kill |= instr.defines(source)
    elif is_killed and knows_liveness(function):
        copies[-1].reg_operand(1).is_kill = True
    return copies, is_killed and not remaining


def _rename(operand: RegOperand, reg: int) -> None:
    operand.set_reg(reg)
    operand.subreg, operand.is_kill = 0, False


def lower_insertion(instr: Instruction) -> None:
    """`%0 = INSERT_SUBREG %0, %1, part` is `%0.part = COPY %1`."""
    result = instr.reg_operand(0)
    result.subreg, result.is_undef = instr.imm(3), instr.reg_operand(1).is_undef
    instr.remove_operand(3)
    instr.remove_operand(1)
    instr.set_opcode(instr.function.target.opcode("COPY"))


def lower_sequence(instr: Instruction) -> Instruction:
    """A copy for each part of a REG_SEQUENCE. Returns the first of what replaces it."""
    function, result = instr.function, instr.reg(0)
    parts = [(instr.reg_operand(n), instr.imm(n + 1)) for n in range(1, len(instr.operands) - 1, 2)]
    defined = [(source, index) for source, index in parts if not source.is_undef]
    if not defined:
        return Rewriter(function).morph(instr, "IMPLICIT_DEF", keep=1)
    killed = {source.reg for source, _ in defined if source.is_kill}
    last_reads = {source.reg: source for source, _ in defined}
    copies: list[Instruction] = []
    for source, index in defined:
        source.is_kill = source.reg in killed and last_reads[source.reg] is source
        copy = function.build(
            "COPY", define(result, index, undef=not copies), source.copy(), at=instr
        )
        copies.append(instr.insert_before(copy))
    instr.erase()
    if function.cached_analysis(LiveIntervals) and function.registers.tracks_lanes(result):
        lanes = sum(function.target.lane_mask(index) for _, index in defined)
        is_only_definition = len(function.registers[result].defs) == len(copies)
        for operand in function.registers.uses(result) if is_only_definition else ():
            operand.is_undef |= not function.target.lane_mask(operand.subreg) & lanes
    return copies[0]
