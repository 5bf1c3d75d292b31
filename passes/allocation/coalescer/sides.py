"""The two sides of a join, and the standing of their values.

A register that has absorbed many others has many values, and one more join concerns few of them:
those near the other side's segments. The rest keep their segments and their order, so they get no
state, and the join costs what the smaller side does.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis import LiveRange, Value
from mirkit.analysis.live_range import Query
from mirkit.analysis.slot_indexes import DEAD
from mirkit.ir import Instruction

from .editor import Editor

KEEP: Final = 0
"""The fate of a value that has no rival, or whose rival ends here."""
ERASE: Final = 1
"""It equals its rival or is undefined, so its instruction goes."""
MERGE: Final = 2
"""Its rival is defined by the same instruction or PHI."""
REPLACE: Final = 3
"""It takes over from its rival, whose needed lanes it leaves alone."""
UNSURE: Final = 4
"""It overwrites valid lanes of its rival, which is fine if nothing reads them."""


class ValueState:
    """One value's standing in the join. `joined` is the value that it becomes."""

    __slots__ = (
        "around",
        "fate",
        "instr",
        "is_identical",
        "is_implicit_def",
        "is_pruned",
        "joined",
        "previous",
        "rival",
        "side",
        "valid",
        "value",
        "written",
    )

    def __init__(self, side: Side, value: Value) -> None:
        self.side = side
        self.value = value
        self.instr: Instruction | None = None
        self.fate = KEEP
        self.written = self.valid = 0
        self.previous: Value | None = None
        """The value that a partial definition leaves in the other lanes."""
        self.around: Query | None = None
        """The other side at the definition."""
        self.rival: ValueState | None = None
        self.joined: Value | None = None
        self.is_pruned = False
        self.is_implicit_def = False
        """An IMPLICIT_DEF that is not needed once another value covers its range."""
        self.is_identical = False
        """A copy of the same value as its rival."""


class Side:
    """One of the two ranges, which is to become the part `index` of the joined register.

    A value that is not in `states` is kept as it is. The first `passed` have had their turn.
    """

    __slots__ = ("index", "live", "other", "passed", "reg", "states")
    other: Side

    def __init__(self, live: LiveRange, reg: int, index: int) -> None:
        self.live = live
        self.reg = reg
        self.index = index
        self.passed = 0
        self.states: dict[Value, ValueState] = {}


def values_near(live: LiveRange, other: LiveRange) -> set[Value]:
    """The values of `live` that are defined where `other` is live, starts or ends."""
    near: set[Value] = set()
    segments, place = live.segments, 0
    for segment in other.segments:
        first, last = segment.start & ~3, segment.end | DEAD
        place = live.find(first, max(place - 1, 0))
        while place < len(segments) and segments[place].start <= last:
            value = segments[place].value
            if first <= value.slot <= last:
                near.add(value)
            place += 1
    return near


def irregular_values(editor: Editor, side: Side) -> set[Value]:
    """The values that matter to a join wherever they are.

    In a register with parts, these are the IMPLICIT_DEFs, and the partial definitions that add to
    one or to a value with a higher number, which the join puts before them.
    """
    found: set[Value] = set()
    if editor.is_regular(side.reg):
        return found
    defs = editor.registers[side.reg].defs
    has_parts = any([operand.subreg for operand in defs])  # noqa: C419, a list is twice as quick
    for operand in defs if has_parts or editor.intervals[side.reg].subranges else ():
        if operand.instr.opcode is editor.implicit_def:
            value = side.live.query(editor.indexes[operand.instr]).value_defined
            if value is not None:
                found.add(value)
    if has_parts and side.live.segments:
        implicit, above = found.copy(), side.live.segments[0]
        for segment in side.live.segments:
            earlier, value = above.value, segment.value
            is_suspect = earlier.number > value.number or earlier in implicit
            if is_suspect and above.end | DEAD == value.slot | DEAD and not value.is_phi:
                found.add(value)
            above = segment
    return found
