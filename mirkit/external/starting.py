"""Finds points of llc's pipeline: where a MIR file stands, and where a pass has its input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from mirkit.errors import MirkitError
from mirkit.external.pipeline import Pipeline, Point
from mirkit.external.splices import allocates
from mirkit.ir import Instruction, MachineFunction, Module, Property
from mirkit.pipeline import Pass
from mirkit.verify.validator.conventions import is_frame_lowered

_ASK: Final = "say where llc starts, with -start-before=PASS"


def starting_point(pipeline: Pipeline, module: Module) -> tuple[Point, str]:
    """The point, and the reason for it. All functions must stand at the same one."""
    stages = {_stage(pipeline, each): each.name for each in module if each.blocks}
    if len(stages) != 1:
        found = "; ".join(f"'{name}' {reason}" for (_, reason), name in stages.items())
        raise MirkitError(f"{_ASK}: {found or 'no code'}")
    return next(iter(stages))


def _stage(pipeline: Pipeline, function: MachineFunction) -> tuple[Point, str]:
    properties, registers = function.properties, function.registers

    def at(name: str, is_after: bool) -> Point:
        return Point(pipeline.find(name), is_after)

    if any(instr.opcode.is_generic for instr in function.instructions()):
        if not pipeline.places("irtranslator"):
            raise MirkitError(f"'{function.name}' has generic instructions: add -global-isel")
        if Property.REG_BANK_SELECTED in properties:
            return at("instruction-select", False), "has register banks"
        if Property.LEGALIZED in properties:
            return at("legalizer", True), "is legalized"
        return at("irtranslator", True), "is generic"
    if all(map(registers.is_unreferenced, registers.virtuals())):
        if is_frame_lowered(function):
            raise MirkitError(f"{_ASK}: the frame of '{function.name}' is lowered, or partly so")
        return Point(pipeline.rounds[-1].last, True), "has no virtual registers"
    if Property.IS_SSA in properties:
        return at("finalize-isel", True), "is in SSA form"
    if Property.NO_PHIS not in properties:
        return at("phi-node-elimination", False), "has PHIs"
    if any(map(has_open_tie, function.instructions())):
        return at("twoaddressinstruction", False), "has tied operands to rewrite"
    return Point(pipeline.rounds[0].first, False), "is out of SSA form"


def has_open_tie(instr: Instruction) -> bool:
    return instr.opcode.name in ("REG_SEQUENCE", "INSERT_SUBREG") or any(
        each.tied and (each.reg, each.subreg) != (each.tied.reg, each.tied.subreg)
        for each in instr.uses()
    )


def point_for(pipeline: Pipeline, passes: Sequence[Pass]) -> Point:
    """Where llc has made the input of a list of passes: before its own, or as they require."""
    for step in (each for each in passes if not each.changes_nothing):
        if allocates(step):
            return Point(pipeline.rounds[0].first, False)
        if places := pipeline.places(step.name):
            return Point(places[0], False)
        if Property.NO_VREGS in step.requires:
            return Point(pipeline.rounds[-1].last, True)
        if Property.NO_PHIS in step.requires:
            return Point(pipeline.rounds[0].first, False)
        break
    return Point(pipeline.find("finalize-isel"), True)


def after_frame_lowering(pipeline: Pipeline) -> Point:
    """Here the registers and the frame are final, and the copies are still copies."""
    return Point(pipeline.find("postrapseudos"), False)
