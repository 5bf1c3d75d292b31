import random

import pytest

import mirkit
from mirkit.analysis import SlotIndexes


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
