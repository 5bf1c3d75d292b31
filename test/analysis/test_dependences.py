"""Post-dominators, aliasing and the dependence graph, each against its definition."""

import random

import pytest

import mirkit
from mirkit.analysis import DependenceGraph, PostDominators, may_alias
from mirkit.ir.clone import clone
from mirkit.target import find_target
from mirkit.testing.fuzz import generate


@pytest.mark.parametrize("seed", range(40))
def test_a_post_dominator_cuts_a_block_off_from_every_exit(seed):
    chance, function = random.Random(seed), mirkit.MachineFunction("f", find_target("riscv64"))
    blocks = [function.create_block() for _ in range(9)]
    for number, block in enumerate(blocks[:-2]):
        # One edge leads on, so that no loop is endless.
        for successor in {chance.choice(blocks[number + 1 :]), chance.choice(blocks)}:
            block.add_successor(successor)
    tree = function.analysis(PostDominators)
    for removed in blocks:
        leaving = [each for each in blocks[-2:] if each is not removed]
        for block in leaving:
            leaving += set(block.predecessors) - {removed, *leaving}
        assert {b for b in blocks if tree.dominates(removed, b)} == set(blocks) - set(leaving)


def test_a_branch_into_an_endless_loop_has_no_post_dominator():
    function = mirkit.MachineFunction("f", find_target("riscv64"))
    entry, spin, done = (function.create_block() for _ in range(3))
    for source, sink in (entry, spin), (entry, done), (spin, spin):
        source.add_successor(sink)
    assert function.analysis(PostDominators).parent == {entry: None, spin: None, done: None}


MODULE = """--- |
  define void @f(ptr %p, ptr %q) { ret void }
...
---
name: f
stack: [{id: 0, size: 8}, {id: 1, size: 8, type: spill-slot}]
body: |
  bb.0:
"""


@pytest.mark.parametrize(
    ("load", "store", "expected"),
    [
        ("(load (s32) from %ir.p)", "(store (s32) into %ir.p + 4)", False),
        ("(load (s64) from %ir.p)", "(store (s32) into %ir.p + 4)", True),
        ("(load (s32) from %ir.p + 4)", "(store unknown-size into %ir.p)", True),
        ("(load (s32) from %ir.p)", "(store (s32) into %ir.q + 4)", True),
        ("(load (s32) from %ir.p)", "(store (s32) into %stack.0)", True),
        ("(load (s32) from %ir.p)", "(store (s32) into %stack.1)", False),
        ("(load (s32) from %stack.0)", "(store (s32) into %stack.1)", False),
        ("(load (s32) from constant-pool)", "(store (s32))", False),
        ("(load (s32))", "(store (s32) into %stack.1)", True),
    ],
)
def test_aliasing(load, store, expected):
    body = f"    $x5 = LW $x10, 0 :: {load}\n    SW $x5, $x11, 0 :: {store}\n"
    first, second = mirkit.loads(MODULE + body, triple="riscv64")["f"].blocks[0]
    assert may_alias(first, second) == may_alias(second, first) == expected
    assert not may_alias(first, first)


def test_the_kinds_of_dependence():
    lines = [
        "undef %0.sub0:vreg_64 = V_MOV_B32_e32 0, implicit $exec",
        "%0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec",
        "%1:vgpr_32 = DS_READ_B32_gfx9 %0.sub0, 0, 0, implicit $exec :: (load (s32), addrspace 3)",
        "GLOBAL_STORE_DWORD %0, %0.sub1, 0, 0, implicit $exec :: (store (s32), addrspace 1)",
        "$exec = S_MOV_B64 0",
    ]
    text = "name: f\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in lines)
    block = mirkit.loads(text, triple="amdgcn", cpu="gfx900")["f"].blocks[0]
    number = {instr: n for n, instr in enumerate(block)}
    edges = [edge for each in DependenceGraph(block).predecessors.values() for edge in each]
    assert {(number[e.earlier], number[e.later], e.kind) for e in edges} == {
        (0, 1, "output"),
        *((0, 2, "data"), (0, 3, "data"), (1, 3, "data")),
        *((n, 4, "anti") for n in range(4)),
    }


@pytest.mark.parametrize("triple", ["riscv64", "aarch64", "x86_64", "amdgcn"])
@pytest.mark.parametrize("seed", range(6))
def test_any_order_that_the_graph_allows_means_the_same(triple, seed):
    target, chance = find_target(triple, cpu="gfx900" * (triple == "amdgcn")), random.Random(seed)
    text = generate(target, seed, ssa=seed % 2 == 0, size=40)
    function = mirkit.loads(text, triple=triple, cpu=target.cpu).functions[0]
    before = clone(function)
    for block in function.blocks:
        graph = DependenceGraph(block)
        waiting = {instr: len(edges) for instr, edges in graph.predecessors.items()}
        while waiting:
            instr = chance.choice([each for each, count in waiting.items() if not count])
            del waiting[instr]
            block.move(None, instr)
            for operand in instr.uses():
                operand.is_kill = False
            for edge in graph.successors[instr]:
                waiting[edge.later] -= 1
    assert str(function) != str(before)
    verdict = mirkit.validate(before, function)[0]
    assert verdict, str(verdict)
