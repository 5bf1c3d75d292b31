"""Dominators and loops on random graphs, against their definitions."""

import random

import pytest

import mirkit
from mirkit.analysis import Dominators, Loops
from mirkit.target import find_target


def random_function(seed):
    rng = random.Random(seed)
    function = mirkit.MachineFunction("f", find_target("riscv64"))
    blocks = [function.create_block() for _ in range(rng.randint(2, 12))]
    for block in blocks:
        for successor in rng.sample(blocks[1:], min(rng.randint(1, 2), len(blocks) - 1)):
            block.add_successor(successor)
    return function


def reached(starts, edges, avoiding):
    found = [block for block in starts if block is not avoiding]
    for block in found:
        found += [each for each in edges(block) if each is not avoiding and each not in found]
    return set(found)


@pytest.mark.parametrize("seed", range(60))
def test_dominators_and_loops(seed):
    function = random_function(seed)
    dominators, loops = function.analysis(Dominators), function.analysis(Loops)
    entry = function.blocks[:1]
    reachable = reached(entry, lambda block: block.successors, None)
    for loop in loops.loops:
        assert {each for each in function.blocks if loops.contains(loop, each)} == {*loop.blocks()}
    depths = dict.fromkeys(reachable, 0)
    for header in reachable:
        dominated = reachable - reached(entry, lambda block: block.successors, header)
        assert {each for each in reachable if dominators.dominates(header, each)} == dominated
        if latches := dominated.intersection(header.predecessors):
            for block in reached(latches, lambda block: block.predecessors, header) & reachable | {
                header
            }:
                depths[block] += 1
    assert {block: loops.depth(block) for block in reachable} == depths
