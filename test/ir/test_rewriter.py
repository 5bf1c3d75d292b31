"""Builders, the rewriter, and who hears of their edits."""

import random

import pytest

import mirkit
from mirkit.analysis import (
    Dominators,
    LiveIntervals,
    Loops,
    SlotIndexes,
    keeping_intervals,
    split_block,
    split_edge,
)
from mirkit.ir import Builder, InsertPoint, Listener, Rewriter, define, effects, use
from mirkit.verify.machine import verify

TEXT = """
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gprc = ADDI %0, 1
    %2:gpr = ADDI %0, 1
    %3:gpr = XOR killed %1, $x11
    BEQ %3, $x0, %bb.2
  bb.1:
    %4:gpr = PHI %2, %bb.0, %5, %bb.1
    %5:gpr = ADDI %4, -1
    BNE %5, $x0, %bb.1
  bb.2:
    %6:gpr = PHI %2, %bb.0, %5, %bb.1
    $x10 = COPY %6
    PseudoRET implicit $x10
"""


def read():
    return mirkit.loads(TEXT, triple="riscv64")["f"]


class Ears(Listener):
    def __init__(self):
        self.heard = []

    def inserted(self, instr):
        self.heard.append(f"+ {instr}")

    def removing(self, instr):
        self.heard.append(f"- {instr}")

    def changing(self, instr):
        self.heard.append(f"~ {instr}")


@pytest.mark.parametrize("order", [iter, reversed])
@pytest.mark.parametrize("seed", range(20))
def test_a_loop_reaches_what_is_left_whatever_it_erases_or_moves(order, seed):
    function, chance = read(), random.Random(seed)
    block, elsewhere = function.create_block(), function.create_block()
    builder = Builder(InsertPoint.at_end(block))
    for number in range(30):
        builder.build("ADDI", define(function.target.register("x5")), use(0), number)
    waiting = list(order(block))
    for instr in order(block):
        assert instr is waiting.pop(0)
        for victim in [each for each in [instr, *waiting[:3]] if chance.random() < 0.3]:
            victim.erase() if chance.random() < 0.5 else elsewhere.move(None, victim)
            waiting = [each for each in waiting if each is not victim]
    assert waiting == []


def test_a_listener_hears_of_edits_only_while_it_listens():
    function, ears = read(), Ears()
    copy, first, second, *_ = function.blocks[0]
    with function.listening(ears):
        first.set_opcode(function.target.opcode("ORI"))
        Rewriter(function).move(second, InsertPoint.after(copy))
    first.erase()
    assert ears.heard == [
        "~ %1:gprc = ADDI %0, 1",
        "- %2:gpr = ADDI %0, 1",
        "+ %2:gpr = ADDI %0, 1",
    ]


def test_insert_points_keep_clear_of_phis_and_terminators():
    loop = read().blocks[1]
    phi, step, branch = loop
    assert InsertPoint.at_start(loop) == InsertPoint.after(phi) == (loop, step)
    assert InsertPoint.at_end(loop) == InsertPoint.before(branch) == (loop, branch)


def test_replacing_a_register_narrows_its_class_and_ends_no_life_early():
    function = read()
    _, first, second, reader, _ = function.blocks[0]
    rewriter = Rewriter(function)
    assert first.key() == second.key() != reader.key()
    assert rewriter.replace_register(first.reg(0), second.reg(0))
    assert str(second) == "%2:gprc = ADDI %0, 1" and str(reader) == "%3:gpr = XOR %2, $x11"
    assert effects.is_dead(first) and not effects.is_dead(second)
    floating = function.registers.create(function.target.register_class("fpr32"))
    assert not rewriter.replace_register(second.reg(0), floating)
    assert not verify(function)


def test_slot_indexes_follow_edits():
    function = read()
    indexes, rewriter = function.analysis(SlotIndexes), Rewriter(function)
    copy, first, second, reader, _ = function.blocks[0]
    slot = indexes[first]
    rewriter.replace(first, twin := first.copy())
    rewriter.move(second, InsertPoint.after(reader))
    added = rewriter.after(copy).copy(function.registers.create_like(copy.reg(0)), copy.reg(0))
    assert indexes.instruction_at(slot) is twin and first not in indexes
    slots = [indexes[each] for each in (copy, added, twin, reader, second)]
    assert slots == sorted(set(slots))
    assert indexes.name(indexes[added]) == "24B"


def test_a_pass_may_still_update_slot_indexes_itself():
    function = read()
    indexes = function.analysis(SlotIndexes)
    _, first, second, *_ = function.blocks[0]
    slot = indexes[second]
    added, twin = first.insert_after(first.copy()), second.insert_after(second.copy())
    assert indexes.insert(added) == indexes.insert(added) == indexes[added]
    second.erase()
    assert indexes.replace(second, twin) == slot == indexes[twin]


def test_an_analysis_stays_and_goes_with_what_it_depends_on():
    function = read()
    intervals, tree = function.analysis(LiveIntervals), function.analysis(Dominators)
    function.invalidate(keep=[LiveIntervals, Dominators])
    assert function.analysis(SlotIndexes) is intervals.indexes
    assert function.analysis(Dominators) is tree
    function.blocks[1].remove_successor(function.blocks[1])
    assert function.cached_analysis(Dominators) is None
    function.discard_analysis(SlotIndexes)
    assert function.cached_analysis(LiveIntervals) is None and not function.listeners


def test_splitting_a_block_mends_phis_and_live_ins():
    function = read()
    entry, loop, _ = function.blocks
    tail = split_block(entry.last.prev)
    assert (entry.successors, tail.predecessors) == ([tail], [entry])
    assert str(loop.first) == "%4:gpr = PHI %2, %bb.3, %5, %bb.1"
    assert [reg for reg, _ in tail.live_ins] == [function.target.register("x11")]
    with pytest.raises(mirkit.MirkitError, match="among its PHIs"):
        split_block(loop.first)


def test_splitting_keeps_loops_and_live_intervals_right():
    function = read()
    loop = function.blocks[1]
    loops = function.analysis(Loops)
    function.analysis(LiveIntervals)
    with keeping_intervals(function):
        latch = split_edge(loop, loop)
        assert function.analysis(Loops) is loops and loops.depth(latch) == 1
        split_block(loop.first.next)
    assert function.cached_analysis(LiveIntervals) and not verify(function)
    assert mirkit.validate(read(), function)[0].outcome is not mirkit.Outcome.REFUTED
