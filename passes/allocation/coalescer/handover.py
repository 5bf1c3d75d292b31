"""The commonest join, done in place: one side is a single segment, and only the copy concerns it.

    %0 = LOAD ...      ┐ gone          %1 = LOAD ...      ┐ kept
    %1 = COPY %0       ┤ kept          %0 = COPY %1       ┤ gone
    USE %1             ┘               USE %0             ┘

The result is what `conflicts` and `pruning` would make of it, down to the numbers of the values.
The ranges must have no partial definitions, which holds for any subrange.
"""

from mirkit.analysis import LiveRange, Segment, Value
from mirkit.analysis.slot_indexes import DEAD, REGISTER

from .editor import Editor
from .pair import is_move


def hand_over(editor: Editor, kept: LiveRange, gone: LiveRange, copy_base: int) -> bool:
    """Give `kept` the segment of `gone`. False, with nothing changed, if it is not that simple."""
    if len(gone.values) != 1 or len(gone.segments) != 1:
        return False
    segment, slot = gone.segments[0], copy_base + REGISTER
    if segment.start != segment.value.slot or segment.end & 3 == DEAD:
        return False
    place = kept.find(copy_base)
    if place == len(kept.segments):
        return False
    if segment.start == slot:
        return _take_result(editor, kept, place, segment)
    if segment.start < copy_base < segment.end and kept.segments[place].start == slot:
        return _take_source(editor, kept, place, segment)
    return False


def _take_source(editor: Editor, kept: LiveRange, place: int, source: Segment) -> bool:
    """The value that the copy defines, in the segment at `place`, starts where its source does."""
    result = kept.segments[place]
    if result.value.slot != result.start or result.end & 3 == DEAD:
        return False
    if source.end > result.start and source.end | DEAD >= result.end:
        return False
    if place and (above := kept.segments[place - 1]).end > source.start & ~3:
        is_killed = above.end == source.start and above.start < source.start & ~3
        if not (is_killed and _follows(editor, above.value, result.value, source.start)):
            return False
    result.start = result.value.slot = source.start
    return True


def _take_result(editor: Editor, kept: LiveRange, place: int, result: Segment) -> bool:
    """The value that the copy reads, in the segment at `place`, lasts as long as its result."""
    source, last = kept.segments[place], result.end | DEAD
    if source.start > result.start & ~3 or result.start & ~3 <= source.value.slot <= last:
        return False
    if place + 1 < len(kept.segments) and (below := kept.segments[place + 1]).start <= last:
        if below.start != result.end:
            return False
        if below.start & 3 and not _follows(editor, source.value, below.value, below.start):
            return False
    kept.extend_segment(place, result.end)
    return True


def _follows(editor: Editor, killed: Value, defined: Value, slot: int) -> bool:
    """Whether the instruction that ends one value and defines the next leaves both as they are."""
    instr = editor.indexes.instruction_at(slot)
    if instr is None or killed.number >= defined.number:
        return False
    return not (is_move(instr) or instr.opcode is editor.implicit_def)
