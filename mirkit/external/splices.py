"""Turns `--replace`, `--insert-before` and `--insert-after` into the places where llc must stop.

An allocator that is named without a number stands for the whole of allocation. llc may allocate in
rounds, with passes of its own between them that need some registers assigned and others not:

    AMDGPU   greedy<sgpr>, si-lower-sgpr-spills, greedy<wwm>, greedy<vgpr>
    RISC-V   greedy<rvv>, riscv-insert-vsetvli, greedy

So the new allocator takes the first round and the last, and llc runs what lies between. That
includes a middle round: MIR does not say which registers it may use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import pairwise
from typing import Final, NamedTuple

from mirkit.allocation import Allocator
from mirkit.errors import MirkitError, Unsupported
from mirkit.external.pipeline import ALLOCATORS, REWRITER, SLOT_COLORING, Pipeline, Point, Round
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.llc_pipeline import LlcPipeline
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass

_PREPARED: Final = "prepared"
"""The parameter of an allocator that would otherwise leave SSA form and coalesce by itself."""

Create = Callable[[str], list[Pass]]


class Kind(Enum):
    INSERT_BEFORE = "insert-before"
    REPLACE = "replace"
    INSERT_AFTER = "insert-after"


class Change(NamedTuple):
    """`theirs` is a pass of llc's, and `mine` a list of mirkit's."""

    kind: Kind
    theirs: str
    mine: str

    def __str__(self) -> str:
        return f"--{self.kind.value} {self.theirs}={self.mine}"


class Splice(NamedTuple):
    """llc stops at `stop`, mirkit runs each function's `passes`, and llc goes on at `resume`."""

    stop: Point
    resume: Point
    change: Change
    passes: Callable[[MachineFunction], list[Pass]]


def plan(pipeline: Pipeline, changes: Iterable[Change], create: Create) -> list[Splice]:
    """The splices in llc's order. Those at one point keep the order of `changes`."""
    splices = [each for change in changes for each in _splices(pipeline, change, create)]
    splices.sort(key=lambda splice: (splice.stop, splice.resume))
    for earlier, later in pairwise(splices):
        if later.stop < earlier.resume:
            raise MirkitError(f"'{later.change}' falls within what '{earlier.change}' replaces")
    return splices


def _splices(pipeline: Pipeline, change: Change, create: Create) -> Iterator[Splice]:
    place, steps = pipeline.find(change.theirs), create(change.mine)
    if change.kind is Kind.REPLACE and change.theirs in ALLOCATORS:
        for each in dict.fromkeys((pipeline.rounds[0], pipeline.rounds[-1])):
            yield _round_splice(pipeline, each, change, steps, create)
        return
    stop = Point(place, change.kind is Kind.INSERT_AFTER)
    resume = Point(place, change.kind is not Kind.INSERT_BEFORE)
    for point in stop, resume:
        if around := pipeline.round_around(point):
            start, end = Point(around.first, False), Point(around.last, True)
            raise MirkitError(
                f"llc cannot resume {pipeline.describe(point)}: MIR does not hold the registers "
                f"that its allocator has chosen\nnote: the nearest points that work are "
                f"{pipeline.describe(start)} and {pipeline.describe(end)}; "
                f"'--replace {pipeline.names[around.first]}=PASS' replaces the whole of allocation"
            )
    yield Splice(stop, resume, change, lambda _: steps)


def _round_splice(
    pipeline: Pipeline, round: Round, change: Change, steps: list[Pass], create: Create
) -> Splice:
    if not any(map(allocates, steps)):
        raise MirkitError(f"'{change}' leaves nothing to allocate registers")
    is_last = round == pipeline.rounds[-1]
    # llc's own would do nothing: the lives of the spill slots are not in MIR.
    coloring = create(SLOT_COLORING) if pipeline.places(SLOT_COLORING) else []

    def passes(function: MachineFunction) -> list[Pass]:
        hooks = function.target.hooks(LlcPipeline)
        if obstacle := hooks.allocation_obstacle(function):
            raise Unsupported(
                f"llc's allocator cannot be replaced in '{function.name}': {obstacle}"
            )
        only = "" if is_last else hooks.rounds[0]
        if only and not _has_registers(function, only):
            return []
        own = [_limited(step, only) for step in steps if step.name != REWRITER]
        if not any(Property.NO_VREGS in step.establishes for step in own):
            after = max(n for n, step in enumerate(own) if allocates(step)) + 1
            own[after:after] = [*create(REWRITER + "<no-clear-vregs>" * bool(only)), *coloring]
        return own

    return Splice(Point(round.first, False), Point(round.last, True), change, passes)


def allocates(step: Pass) -> bool:
    return isinstance(step, Allocator) or Property.NO_VREGS in step.establishes


def _has_registers(function: MachineFunction, name: str) -> bool:
    registers, hooks = function.registers, function.target.hooks(AllocationHooks)
    return any(
        not registers.is_unreferenced(reg) and hooks.passes_filter(name, function, reg)
        for reg in registers.virtuals()
    )


def _limited(step: Pass, only: str) -> Pass:
    """An allocator is told that the code is ready for it, and which registers to take."""
    if not allocates(step):
        return step
    if only and not isinstance(step, Allocator) and only not in step.parameters:
        raise Unsupported(
            f"llc allocates the '{only}' registers in a round of their own, "
            f"and '{step.name}' can only allocate all registers at once"
        )
    parameter = only or (_PREPARED if _PREPARED in step.parameters else step.parameter)
    return type(step)(step.context, parameter)
