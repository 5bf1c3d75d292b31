import textwrap

import pytest

import mirkit
from mirkit.hooks.branches import Branches, Exit
from mirkit.verify.machine import verify

# A conditional branch, its opposite, and the jump. {} stands for the destination.
TARGETS = [
    ("riscv64", "BLT $x10, $x11, {}", "BGE $x10, $x11, {}", "PseudoBR {}"),
    ("aarch64", "TBZW $w0, 3, {}", "TBNZW $w0, 3, {}", "B {}"),
    ("aarch64", "Bcc 0, {}, implicit $nzcv", "Bcc 1, {}, implicit $nzcv", "B {}"),
    ("x86_64", "JCC_1 {}, 4, implicit $eflags", "JCC_1 {}, 5, implicit $eflags", "JMP_1 {}"),
    (
        "amdgcn",
        "S_CBRANCH_SCC0 {}, implicit killed $scc",
        "S_CBRANCH_SCC1 {}, implicit killed $scc",
        "S_BRANCH {}",
    ),
]


def load(triple, *branches):
    code = textwrap.indent("\n".join(branches), "    ")
    text = f"name: f\nbody: |\n  bb.0:\n{code}\n  bb.1:\n  bb.2:\n"
    function = mirkit.loads(text, triple=triple)["f"]
    return function, function.target.hooks(Branches)


def code(block):
    return [str(instr) for instr in block]


@pytest.mark.parametrize(("triple", "branch", "opposite", "jump"), TARGETS)
def test_branches_are_read_and_written_back(triple, branch, opposite, jump):
    function, hooks = load(triple, branch.format("%bb.2"), jump.format("%bb.1"))
    entry, second, third = function.blocks
    exit = hooks.analyze(entry)
    assert (exit.taken, exit.otherwise) == (third, second)
    assert hooks.analyze(second) == Exit()
    assert len(hooks.remove(entry)) == 2
    hooks.insert(entry, Exit(second, third, hooks.reverse(exit.condition)))
    assert code(entry) == [opposite.format("%bb.1"), jump.format("%bb.2")]


@pytest.mark.parametrize(("triple", "branch", "opposite", "jump"), TARGETS)
def test_splitting_the_taken_edge_reverses_the_branch(triple, branch, opposite, jump):
    function, hooks = load(triple, branch.format("%bb.2"))
    entry, _, third = function.blocks
    assert hooks.can_split_edge(entry, third)
    middle = hooks.split_edge(entry, third)
    assert entry.next is middle
    assert code(entry) == [opposite.format("%bb.1")]
    assert code(middle) == [jump.format("%bb.2")]
    assert verify(function) == []


@pytest.mark.parametrize(("triple", "branch", "opposite", "jump"), TARGETS)
def test_splitting_the_fall_through_adds_no_branch(triple, branch, opposite, jump):
    function, hooks = load(triple, branch.format("%bb.2"))
    entry, second, _ = function.blocks
    assert code(hooks.split_edge(entry, second)) == []
    assert code(entry) == [branch.format("%bb.2")]


def test_x86_reverses_a_pair_of_floating_point_jumps():
    jump = "JCC_1 %bb.{}, {}, implicit $eflags".format
    function, hooks = load("x86_64", jump(2, 5), jump(2, 10))
    entry, _, third = function.blocks
    hooks.split_edge(entry, third)
    assert code(entry) == [jump(3, 5), jump(1, 11)]


def test_a_return_is_not_understood():
    function, hooks = load("riscv64", "PseudoRET")
    assert hooks.analyze(function.blocks[0]) is None
