"""Lets a value wait in another register, where its plan would have it wait in a slot.

This is what LLVM calls splitting a live range, and it undoes a coalescing. It helps where there are
registers enough, but no one of them suits the whole of a value's life. The new register has the
widest class that the target allows, so on AMDGPU a VGPR's value can wait in an AGPR.
"""

from __future__ import annotations

from collections.abc import Collection

from mirkit.allocation.copies import after_bundle
from mirkit.allocation.insertion import InsertionPoints
from mirkit.description import RegisterClass
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import Block, Instruction, MachineFunction, define, use

from .planning import Plan, reload_point
from .stretches import Stretch

Place = tuple[Block, Instruction | None]


def widest_class(function: MachineFunction, reg: int) -> RegisterClass:
    hooks = function.target.hooks(RegisterHooks)
    return hooks.largest_legal_superclass(function, function.registers.class_of(reg))


def departures(function: MachineFunction, reg: int, plan: Plan) -> list[Place]:
    """Where the value must be copied away, as late as can be. Empty if there is no such place."""
    vacated, points = set(plan.vacated), InsertionPoints(function)
    places: dict[Place, None] = {}
    for stretch in plan.vacated:
        outside = [each for each in stretch.predecessors if each not in vacated]
        if stretch.after is not None:
            if stretch.follows_terminator():
                return []
            places[stretch.block, after_bundle(stretch.after)] = None
        elif len(outside) == len(stretch.predecessors):
            places[stretch.block, points.first_instruction(stretch.block, reg)] = None
        elif all(map(_ends_plainly, outside)):
            places.update({(each.block, each.block.first_terminator()): None for each in outside})
        else:
            return []
    return [] if plan.recomputed else list(places)


def _ends_plainly(stretch: Stretch) -> bool:
    blocks = stretch.block.successors
    leaves_early = any(block.is_landing_pad or block.is_inline_asm_target for block in blocks)
    return not leaves_early and not stretch.follows_terminator()


def relay(function: MachineFunction, reg: int, plan: Plan, places: Collection[Place]) -> int:
    """Returns the register that the value waits in."""
    other = function.registers.create_like(reg)
    function.registers.set_class(other, widest_class(function, reg))
    for block, before in places:
        block.insert(before, function.build("COPY", define(other), use(reg)))
    for stretch in plan.reloads:
        stretch.block.insert(reload_point(stretch), function.build("COPY", define(reg), use(other)))
    return other
