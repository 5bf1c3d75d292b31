"""Holds the new function to what it says is live or tied, where the verifier does not.

Later passes reuse a register that is killed, dead or no live-in. So where a successor expects
such a register, it gets `DISOWNED`, and a proof that needs the value fails.
"""

from __future__ import annotations

from mirkit.analysis.places import width
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import Block, Instruction, MachineFunction, Property, is_physical
from mirkit.target import Target
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.values import DISOWNED, Move
from mirkit.verify.validator.verdict import note, undecided


def check_read_flags(function: MachineFunction) -> None:
    """Later passes take a read with one of these flags for none, and drop its definition."""
    for instr in function.instructions():
        for operand in instr.reg_operands:
            is_odd = operand.is_early_clobber or (
                operand.is_internal and not instr.is_inside_bundle
            )
            if is_odd and not operand.is_def:
                flag = "early-clobber" if operand.is_early_clobber else "internal"
                message = f"no rule tells what '{flag}' means on this operand"
                raise undecided(note(message, instr, operand.index))


def check_ties(before: MachineFunction, after: MachineFunction) -> None:
    """Once ties are met, no later pass meets them again. A file does not say if they were."""
    instr = None if Property.IS_SSA in before.properties else _open_tie(after)
    if instr is not None and _open_tie(before) is None:
        raise undecided(note("this tied input is no longer its result's register", instr))


def _open_tie(function: MachineFunction) -> Instruction | None:
    for instr in function.instructions():
        for operand in instr.reg_operands:
            if operand.tied and operand.reg and operand.tied.reg not in (0, operand.reg):
                return instr
    return None


def disown(program: Program) -> None:
    layout = program.locations.layout
    for block, lost in disowned(program.function).items():
        following = (each.first for each in block.successors if not each.is_landing_pad)
        if block in program.bodies and (at := block.last or next(filter(None, following), None)):
            program.bodies[block].steps.append(move := Move(at, []))
            move.fills = [(p, ((DISOWNED, 0, width(p)),)) for p in map(layout.physical, lost)]


def disowned(function: MachineFunction) -> dict[Block, list[int]]:
    """The registers that a successor takes as live, and that the block does not give as live."""
    if Property.TRACKS_LIVENESS not in function.properties:
        return {}
    target, found = function.target, {}
    reserved = target.hooks(RegisterHooks).reserved_registers(function)
    for block in function.blocks:
        following = [each for each in block.successors if not each.is_landing_pad]
        if expected := {unit for each in following for unit in _live_in(each, target)}:
            roots = [target.unit_roots(u)[0] for u in sorted(expected - _live_out(block, target))]
            if lost := [r for r in roots if r not in reserved and not target.is_artificial(r)]:
                found[block] = lost
    return found


def _live_in(block: Block, target: Target) -> set[int]:
    return {
        unit
        for reg, lanes in block.live_ins
        for unit, held in target.unit_lanes(reg)
        if held & lanes or not held
    }


def _live_out(block: Block, target: Target) -> set[int]:
    live = _live_in(block, target)
    for instr in block:
        operands = [each for each in instr.reg_operands if is_physical(each.reg)]
        for operand in operands:
            if operand.is_kill or operand.is_dead:
                live.difference_update(target.units(operand.reg))
        for operand in operands:
            if operand.is_def and not operand.is_dead:
                live.update(target.units(operand.reg))
    return live
