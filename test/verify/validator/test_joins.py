"""Where values merge, against the definitions on random graphs, and how much is looked at."""

from random import Random

import pytest
from verify.validator.pairs import Pair

import mirkit
from mirkit import Outcome
from mirkit.analysis.dominators import Dominators
from mirkit.verify.validator import evaluation, joins, prover


def graph(successors):
    body = "".join(
        f"  bb.{n}:\n    successors: {', '.join(f'%bb.{each}' for each in sinks)}\n"
        for n, sinks in enumerate(successors)
    )
    return mirkit.loads(f"name: f\nbody: |\n{body}", triple="riscv64", verify=False)["f"]


def closure(start, step):
    found, pending = set(), list(start)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found


@pytest.mark.parametrize("seed", range(60))
def test_every_merge_of_a_live_cell_is_found(seed):
    random = Random(seed)
    size = random.randint(3, 24)
    onward = [min(n + random.choice((1, 1, 1, 2)), size - 1) for n in range(size)]
    tree = Dominators(
        graph([{each, random.choice((each, random.randrange(size)))} for each in onward])
    )
    blocks, finder = tree.preorder, joins.Joins(tree)

    def frontier(top):
        sinks = (s for block in blocks if tree.dominates(top, block) for s in block.successors)
        return {sink for sink in sinks if sink is top or not tree.dominates(top, sink)}

    for _ in range(20):
        writers, readers = ({*random.choices(blocks, k=random.randint(1, 4))} for _ in "wr")
        passing = set(blocks) - writers
        live = readers | closure(readers, lambda block, p=passing: p & {*block.predecessors})
        every = closure(writers, frontier)
        assert finder.iterated_frontier(writers, 0) == every
        found = finder.iterated_frontier(writers, finder.floor(readers, writers))
        assert every & live <= found <= every


def nest(depth):
    lines = ["bb.0:", "liveins: $x10"]
    for n in range(1, depth + 1):
        lines += [f"%{n}:gpr = LD $x10, {n}", f"bb.{n}:", "liveins: $x10"]
    for n in range(depth, 0, -1):
        lines += [f"%{n} = ADDI %{n}, -1", f"BNE %{n}, $x0, %bb.{n}"]
        lines += [f"bb.{2 * depth - n + 1}:", "liveins: $x10"]
    code = "\n".join([*lines, "PseudoRET"])
    return Pair("riscv", code, code.replace("PseudoRET", "$x5 = COPY $x10\nPseudoRET"))


def test_a_counter_merges_only_at_its_own_loop(monkeypatch):
    monkeypatch.setattr(evaluation, "_MOST_ARRIVALS", 2 * 50)
    assert nest(50).verdict(budget=0).outcome is Outcome.PROVED
    assert "values flow into merges" in str(nest(51).verdict(budget=0))


def test_a_wrong_counter_deep_in_a_nest_is_refuted():
    wrong = nest(50).edited("%30 = ADDI %30", "%30 = ADDI %29")
    assert wrong.verdict(budget=0).outcome is Outcome.REFUTED


def test_the_frontiers_of_a_nest_share_their_nodes(monkeypatch):
    depth, made, make = 400, [], joins._Heap
    monkeypatch.setattr(joins, "_Heap", lambda *fields: made.append(0) or make(*fields))
    down = [[n + 1] for n in range(depth)]
    up = [[depth + n + 1, depth - n - 1] for n in range(depth)]
    joins.Joins(Dominators(graph([*down, *up, []])))
    assert depth <= len(made) < 20 * depth


def test_the_search_among_sums_ends_after_so_many_failures(monkeypatch):
    monkeypatch.setattr(prover, "_SPARE_FAILURES", 0)
    lines = ["liveins: $x10", *(f"%{n}:gpr = LD $x10, {n}" for n in range(8))]
    lines += [f"%{n + 8}:gpr = ADD %{n}, %{n + 1 + 3 * n % 7}" for n in range(300)]
    code = "\n".join([*lines, "$x10 = COPY %307", "PseudoRET implicit $x10"])
    wrong = Pair("riscv", code, code).edited("ADD %20,", "ADD %19,")
    assert "too many ways" in str(wrong.verdict(budget=0))
