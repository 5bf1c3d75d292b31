"""Local rewrites that remove `b = COPY a` although `a` and `b` interfere elsewhere.

Each changes the code, and then has the interval of `b` computed again. One that is very long is
mended in place instead, or a register with thousands of such copies would take quadratic time.
"""

from __future__ import annotations

from mirkit.analysis import LiveInterval, Value
from mirkit.analysis.slot_indexes import EARLY, REGISTER
from mirkit.hooks.commuting import Commuting
from mirkit.ir import Block, Instruction, RegOperand, define, use

from .editor import Editor
from .pair import Pair, is_full_copy


def remove_copy_back(editor: Editor, pair: Pair) -> bool:
    """`a = COPY b` stands above it, and `b` has not been written since."""
    copy, indexes = pair.copy, editor.indexes
    b, a = editor.intervals[copy.reg(0)], editor.intervals[copy.reg(1)]
    slot = indexes[copy]
    value = a.value_at(slot + EARLY)
    forward = editor.definition(value)
    if value is None or not (is_full_copy(forward) and pair.makes_redundant(forward)):
        return False
    place = b.find(slot + REGISTER)
    if place == 0 or b.segment_at(value.slot - 1) is not b.segments[place - 1]:
        return False
    if not indexes.starts[copy.block] < b.segments[place - 1].end <= slot + REGISTER:
        return False
    copied = b.value_at(slot + REGISTER)
    copy.erase()
    if copied is not None and editor.is_worth_mending(b):
        earlier = b.segments[place - 1].value
        b.extend_segment(place - 1, slot + REGISTER)
        editor.merge_values(b, copied, earlier)
        editor.shrink(b)
    else:
        editor.recompute(b.reg)
    editor.shrink(a)
    return True


def commute_source(editor: Editor, copy: Instruction) -> bool:
    """`a = OP a, killed b` stands above it, and `b = OP b, a` leaves the value in `b` at once."""
    intervals, indexes = editor.intervals, editor.indexes
    b, a = intervals[copy.reg(0)], intervals[copy.reg(1)]
    value = a.value_at(indexes[copy] + EARLY)
    origin = editor.definition(value)
    if value is None or origin is None or not origin.opcode.is_commutable:
        return False
    defined, *also_defined = (operand for operand in origin.defs() if operand.reg == a.reg)
    # A partial definition also passes on the other lanes of `a`, which `b` does not have.
    if defined.tied is None or all(operand.subreg for operand in (defined, *also_defined)):
        return False
    hooks = editor.target.hooks(Commuting)
    other = hooks.partner(origin, defined.tied.index)
    if other is None or not origin.operands[other].same_as(use(b.reg, defined.subreg)):
        return False
    copied = b.value_at(indexes[copy] + REGISTER)
    if not b.query(value.slot).is_kill or _meets_other_values(editor, a, value, b, copied):
        return False
    readers = _readers_of(editor, a, value)
    if any(reader.tied or (reader.is_def and reader.subreg) for reader in readers):
        return False
    if not editor.registers.constrain(b.reg, editor.registers.class_of(a.reg)):
        return False
    hooks.commute(origin, defined.tied.index, other)
    if also_defined:
        editor.regular.discard(b.reg)
    for operand in also_defined:
        operand.set_reg(b.reg)
    erased = []
    for reader in readers:
        reader.set_reg(b.reg)
        if is_full_copy(reader.instr) and reader.instr.reg(0) == b.reg:
            erased.append(reader.instr)
            reader.instr.erase()
    editor.slack.forget(a.reg)
    is_simple = erased == [copy] and not a.subranges and value.slot & 3 == REGISTER
    if is_simple and copied is not None and editor.is_worth_mending(b):
        copied.slot = value.slot
        for segment in editor.take_segments(a, value):
            b.add_segment(segment.start, segment.end, copied)
        a.discard_value(value)
        editor.shrink(b)
    else:
        intervals.remove_def(a, value.slot)
        editor.recompute(b.reg)
    return True


def _readers_of(editor: Editor, interval: LiveInterval, value: Value) -> list[RegOperand]:
    indexes, registers = editor.indexes, editor.registers
    slots = {o: indexes[o.instr] for o in registers.operands(interval.reg) if o.reads}
    slots |= {o: indexes.before(o.instr) + REGISTER for o in registers.debug_uses(interval.reg)}
    return [operand for operand, slot in slots.items() if interval.value_at(slot) is value]


def _meets_other_values(
    editor: Editor, a: LiveInterval, value: Value, b: LiveInterval, copied: Value | None
) -> bool:
    """Whether `value` flows into a PHI of `a`, or is live beside a `b` other than `copied`."""
    indexes = editor.indexes
    for segment in editor.segments_of(a, value):
        block: Block | None = indexes.block_at(segment.start)
        while block is not None and indexes.ends[block] <= segment.end:
            for successor in block.successors:
                entering = a.value_at(indexes.starts[successor])
                if entering is not None and entering.slot == indexes.starts[successor]:
                    return True
            block = block.next
        place = b.find(segment.start)
        while place < len(b.segments) and b.segments[place].start < segment.end:
            if b.segments[place].value is not copied:
                return True
            place += 1
    return False


def hoist_from_join(editor: Editor, copy: Instruction) -> bool:
    """One of the two paths into its block ends with `a = COPY b`: only the other needs the copy."""
    intervals, indexes, block = editor.intervals, editor.indexes, copy.block
    if len(block.predecessors) != 2 or block.is_landing_pad or block.is_inline_asm_target:
        return False
    b, a = intervals[copy.reg(0)], intervals[copy.reg(1)]
    value, start = a.value_at(indexes[copy] + EARLY), indexes.starts[block]
    if value is None or value.slot > start or not value.is_phi:
        return False
    if b.overlaps_span(start, indexes[copy] + EARLY):
        return False
    needy = [each for each in block.predecessors if not _ends_with_reverse(editor, each, copy)]
    if len(needy) == 2:
        return False
    moved: Instruction | None = None
    for predecessor in needy:
        point, end = predecessor.first_terminator(), indexes.ends[predecessor]
        if len(predecessor.successors) > 1:
            return False
        if point and (
            b.overlaps_span(indexes[point] + EARLY, end) or _changes(a, indexes[point], end)
        ):
            return False
        moved = editor.function.build("COPY", define(b.reg), use(a.reg), at=copy)
        predecessor.insert(point, moved)
    result = b.value_at(indexes[copy] + REGISTER)
    for reader in _readers_of(editor, b, result) if result and copy.reg_operand(1).is_undef else ():
        reader.is_undef = True
    copy.erase()
    if result is not None and not copy.reg_operand(1).is_undef and editor.is_worth_mending(b):
        _mend_hoisted(editor, b, result, moved)
    else:
        editor.recompute(b.reg)
    editor.shrink(a)
    return True


def _mend_hoisted(
    editor: Editor, interval: LiveInterval, value: Value, moved: Instruction | None
) -> None:
    """What the erased copy's `value` reached is now reached from the block's predecessors."""
    slot = value.slot
    ends = editor.intervals.prune(interval, slot)
    interval.discard_value(value)
    if moved is not None:
        interval.add_dead_def(editor.indexes.insert(moved) + REGISTER)
    editor.intervals.extend(interval, ends)
    editor.shrink(interval)


def _ends_with_reverse(editor: Editor, block: Block, copy: Instruction) -> bool:
    b, a = editor.intervals[copy.reg(0)], editor.intervals[copy.reg(1)]
    end = editor.indexes.ends[block]
    value = a.value_before(end)
    origin = editor.definition(value)
    if value is None or origin is None or not is_full_copy(origin) or origin.block is not block:
        return False
    # After an `undef` read `b` may have no value, which only another such read can do without.
    lacks_value = origin.reg_operand(1).is_undef and not copy.reg_operand(1).is_undef
    return origin.reg(1) == b.reg and not lacks_value and not _changes(b, value.slot, end)


def _changes(interval: LiveInterval, start: int, end: int) -> bool:
    near = interval.segments[interval.find(start) : interval.last_before(end) + 1]
    return any(start < segment.value.slot < end for segment in near)
