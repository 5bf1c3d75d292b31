"""`regalloc`'s two data structures, beside the slow and plain ways to get their answers."""

from itertools import combinations
from random import Random

import pytest

from mirkit.passes.allocation.regalloc.cuts import UNCUTTABLE, cheapest_cut
from mirkit.passes.allocation.regalloc.headroom import Headroom


@pytest.mark.parametrize("length", [5, 257, 1000, 17_000])
def test_headroom_agrees_with_a_list(length):
    random = Random(length)
    numbers = [random.randrange(100) for _ in range(length)]
    headroom = Headroom(numbers[:])

    def some_range():
        low = random.randrange(length)
        return low, min(low + 1 + random.randrange(random.choice([3, 200, length])), length)

    for _ in range(300):
        (low, high), amount = some_range(), random.randint(-9, 9)
        headroom.add(low, high, amount)
        numbers[low:high] = [each + amount for each in numbers[low:high]]
        low, high = some_range()
        assert headroom.least(low, high) == min(numbers[low:high])


@pytest.mark.parametrize("seed", range(150))
def test_a_cut_is_the_cheapest_and_of_those_the_nearest_to_the_sinks(seed):
    random, vertices = Random(seed), range(8)
    following = [random.sample(vertices, random.randint(1, 3)) for _ in vertices]
    costs = [random.choice([1, 1, 2, 3, 5, UNCUTTABLE]) for _ in vertices]
    sources, sinks = random.sample(vertices[:6], 2), {6, 7}

    def reached(cut):
        pending = list(sources)
        for vertex in pending:
            if vertex not in cut and vertex not in sinks:
                pending += [each for each in following[vertex] if each not in pending]
        return set(pending).difference(cut)

    subsets = (set(each) for size in range(9) for each in combinations(vertices, size))
    cuts = [(sum(costs[v] for v in cut), cut) for cut in subsets if sinks.isdisjoint(reached(cut))]
    least = min(cost for cost, _ in cuts)
    found = cheapest_cut(sources, following.__getitem__, sinks.__contains__, costs.__getitem__)
    if least >= UNCUTTABLE:
        assert found is None
    else:
        assert (least, set(found)) in cuts
        assert all(reached(cut) <= reached(found) for cost, cut in cuts if cost == least)
