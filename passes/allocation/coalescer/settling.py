"""Makes the code well formed after the last copy, where llc's may fail its own verifier.

Removing a copy of undefined lanes can leave a range that ends at nothing, a read of no value, or a
path with no definition. Mending them at once would change later decisions, and so the text.
"""

from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.ir import Block, define

from .editor import Editor
from .rewriting import mark_if_undefined


def settle(editor: Editor, changed: set[int], dropped: set[int]) -> None:
    """`dropped` has the slots of copies that no longer read their source."""
    intervals = editor.intervals
    for reg in editor.registers.virtuals():
        segments = intervals[reg].segments if dropped and reg in intervals else ()
        if any(segment.end - REGISTER in dropped for segment in segments):
            editor.shrink(intervals[reg])
    for reg in editor.registers.virtuals():
        if reg not in intervals:
            continue
        if _has_broken_lane(editor, intervals[reg]):
            intervals.compute(reg)
        if editor.registers.tracks_lanes(reg):
            _settle_lanes(editor, reg)
    for reg in editor.registers.virtuals():
        # A partial definition that has become `undef` may have cut its register in two.
        if reg in intervals and (_define_on_every_path(editor, intervals[reg]) or reg in changed):
            intervals.split_components(intervals[reg])


def _has_broken_lane(editor: Editor, interval: LiveInterval) -> bool:
    """Whether a lane outlives its register, or enters a block with a value that some path lacks."""
    indexes = editor.indexes
    for part in interval.subranges:
        if not interval.covers(part):
            return True
        for segment in part.segments:
            block: Block | None = indexes.block_at(segment.start)
            while block is not None and (start := indexes.starts[block]) < segment.end:
                ends = (indexes.ends[source] for source in block.predecessors)
                is_passing = segment.start <= start != segment.value.slot
                if is_passing and any(part.value_before(end) is not segment.value for end in ends):
                    return True
                block = block.next
    return False


def _settle_lanes(editor: Editor, reg: int) -> None:
    """The verifier wants subranges wherever a part is named, and a live one at each read."""
    operands = editor.registers.operands(reg)
    names_part = any(each.subreg and (each.is_def or each.reads) for each in operands)
    if names_part and not editor.intervals[reg].subranges:
        editor.intervals.compute(reg)
    interval = editor.intervals[reg]
    if not (names_part or interval.subranges):
        return
    is_overlong = False
    for use in editor.registers.uses(reg):
        if use.reads:
            is_overlong |= mark_if_undefined(editor, interval, use, use.subreg)
        elif not use.instr.reads(reg):
            is_overlong |= interval.query(editor.indexes[use.instr]).is_kill
    if is_overlong:
        editor.slack.forget(reg)
        editor.shrink(interval)


def _define_on_every_path(editor: Editor, interval: LiveInterval) -> bool:
    """True if it had to."""
    indexes = editor.indexes
    merges = (value for value in interval.values if value.is_phi and not value.is_unused)
    bare = {
        block: None
        for value in merges
        for block in indexes.block_at(value.slot).predecessors
        if interval.value_before(indexes.ends[block]) is None
    }
    for block in bare:
        implicit_def = editor.function.build("IMPLICIT_DEF", define(interval.reg))
        indexes.insert(block.insert(block.first_terminator(), implicit_def))
    if bare:
        editor.intervals.compute(interval.reg)
    return bool(bare)
