import random

import pytest

import mirkit
from mirkit.analysis import SlotIndexes
from mirkit.analysis.slot_indexes import REGISTER


@pytest.mark.parametrize(
    "choose", [lambda instrs: instrs[-1], lambda instrs: instrs[1], random.Random(1).choice]
)
def test_many_insertions_keep_slots_and_numbers_in_order(choose):
    function = mirkit.loads("name: f\nbody: |\n  bb.0:\n    PseudoRET\n", triple="riscv64")["f"]
    indexes = function.analysis(SlotIndexes)
    instrs = list(function.instructions()) * 2
    for _ in range(500):
        instrs.append(choose(instrs).insert_before(function.build("KILL")))
        indexes.insert(instrs[-1])
    slots = [indexes[instr] for instr in function.instructions()]
    numbers = [indexes.number(slot) for slot in slots]
    assert slots == sorted(set(slots))
    assert numbers == sorted(set(numbers))


@pytest.mark.parametrize("seed", range(5))
def test_numbers_are_the_same_whenever_they_are_asked_for(seed):
    def numbers(asks_each_time):
        function, indexes, _ = two_blocks()
        chance, point = random.Random(seed), function.blocks[0].last
        for _ in range(400):
            if chance.random() < 0.01:
                point = chance.choice(list(function.instructions()))
            slot = indexes.insert(point.insert_before(function.build("KILL")))
            if asks_each_time:
                indexes.number(slot)
        return [indexes.number(indexes[instr]) for instr in function.instructions()]

    assert numbers(False) == numbers(True)


def two_blocks():
    body = "  bb.0:\n    KILL\n    KILL\n    KILL\n  bb.1:\n    KILL\n    PseudoRET\n"
    function = mirkit.loads(f"name: f\nbody: |\n{body}", triple="riscv64")["f"]
    indexes = function.analysis(SlotIndexes)
    return function, indexes, [indexes[instr] + REGISTER for instr in function.instructions()]


def test_a_span_is_within_a_block_if_it_reaches_neither_end():
    function, indexes, (first, _, third, fourth, last) = two_blocks()
    top, bottom = function.blocks
    assert indexes.is_within_block(first, third)
    assert indexes.is_within_block(fourth, last)
    assert not indexes.is_within_block(third, fourth)
    assert not indexes.is_within_block(first, indexes.ends[top])
    assert not indexes.is_within_block(indexes.starts[bottom], last)


def test_a_span_holds_no_instruction_that_is_gone():
    _, indexes, (first, second, third, fourth, _) = two_blocks()
    assert indexes.spans_instruction(first, third)
    assert not indexes.spans_instruction(first, second)
    assert not indexes.spans_instruction(third, fourth)
    indexes.instruction_at(second).erase()
    assert not indexes.spans_instruction(first, third)
