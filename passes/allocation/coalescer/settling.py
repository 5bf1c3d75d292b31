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
    for interval in intervals.computed() if dropped else ():
        if any(segment.end - REGISTER in dropped for segment in interval.segments):
            editor.shrink(interval)
    for interval in intervals.computed():
        if interval.subranges and _has_broken_lane(editor, interval):
            intervals.compute(interval.reg)
        if editor.registers.tracks_subregs and (
            interval.subranges or _names_part(editor, interval)
        ):
            _settle_lanes(editor, intervals[interval.reg])
    for interval in intervals.computed():
        # A partial definition that has become `undef` may have cut its register in two.
        if _define_on_every_path(editor, interval) or interval.reg in changed:
            intervals.split_components(intervals[interval.reg])


def _has_broken_lane(editor: Editor, interval: LiveInterval) -> bool:
    """Whether a lane outlives its register, or enters a block with a value that some path lacks."""
    indexes = editor.indexes
    for part in interval.subranges:
        if not interval.covers(part):
            return True
        for segment in part.segments:
            block: Block | None = indexes.block_at(segment.start)
            while block is not None and (start := indexes.starts[block]) < segment.end:
                is_passing = segment.start <= start != segment.value.slot
                for source in block.predecessors if is_passing else ():
                    if part.value_before(indexes.ends[source]) is not segment.value:
                        return True
                block = block.next
    return False


def _names_part(editor: Editor, interval: LiveInterval) -> bool:
    entry = editor.registers.entries[interval.reg]
    for operand in entry.defs:
        if operand.subreg:
            return True
    for operand in entry.uses:  # noqa: SIM110, since a generator takes twice as long
        if operand.subreg and operand.reads:
            return True
    return False


def _settle_lanes(editor: Editor, interval: LiveInterval) -> None:
    """The verifier wants subranges wherever a part is named, and a live one at each read."""
    reg = interval.reg
    if not editor.registers.tracks_lanes(reg):
        return
    if not interval.subranges:
        if not _names_part(editor, interval):
            return
        interval = editor.intervals.compute(reg)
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
    bare: dict[Block, None] = {}
    for value in interval.values:
        if value.slot & 3 == 0:
            for block in indexes.block_at(value.slot).predecessors:
                if not interval.is_live_at(indexes.ends[block] - 1):
                    bare[block] = None
    for block in bare:
        implicit_def = editor.function.build("IMPLICIT_DEF", define(interval.reg))
        indexes.insert(block.insert(block.first_terminator(), implicit_def))
    if bare:
        editor.intervals.compute(interval.reg)
    return bool(bare)
