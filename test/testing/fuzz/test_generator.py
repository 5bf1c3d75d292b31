import pytest

import mirkit
from mirkit.analysis.dominators import Dominators
from mirkit.testing.fuzz import fuzz_targets, generate
from mirkit.testing.fuzz.webs import separate_webs

TARGETS = {target.name: target for target in fuzz_targets()}


def read(target, text):
    options = {"cpu": target.requested_cpu, "features": target.requested_features}
    return mirkit.loads(text, triple=target.triple, **options).functions[0]


@pytest.mark.parametrize("ssa", [True, False])
@pytest.mark.parametrize("name", TARGETS)
def test_functions_and_their_live_intervals_are_well_formed(name, ssa):
    for seed in range(5):
        function = read(TARGETS[name], generate(TARGETS[name], seed, ssa=ssa))
        assert (mirkit.Property.IS_SSA in function.properties) == ssa
        if not ssa:
            mirkit.run_passes(function, "liveintervals", verify=True)


def test_a_seed_always_gives_the_same_text():
    first, again, other = (generate(TARGETS["x86"], seed, ssa=False) for seed in (3, 3, 4))
    assert first == again != other


def test_the_hard_shapes_all_occur():
    target = TARGETS["amdgpu"]
    ssa, plain = ("".join(generate(target, n, ssa=s) for n in range(20)) for s in (True, False))
    assert all(word in ssa for word in ("PHI", "REG_SEQUENCE", "INSERT_SUBREG", "SI_CALL"))
    assert all(word in plain for word in ("undef %", ".sub1 = ", "early-clobber", "V_MAC_F32"))


def test_some_loops_have_several_entries():
    def is_irreducible(function):
        """Whether a cycle is left without the edges that lead back to a dominator."""
        tree, left = Dominators(function), set(function.blocks)
        while ready := {
            block
            for block in left
            if all(each not in left or tree.dominates(block, each) for each in block.predecessors)
        }:
            left -= ready
        return bool(left)

    target = TARGETS["riscv"]
    assert any(is_irreducible(read(target, generate(target, n, ssa=True))) for n in range(40))


def test_values_that_never_meet_get_registers_of_their_own():
    blocks = [["%0 = A", "USE %0", "%0 = B"], ["%0.sub0 = C"], ["USE %0"]]
    classes = ["pair"]
    separate_webs(blocks, [[1, 2], [2], []], classes)
    assert blocks == [["%0 = A", "USE %0", "%1 = B"], ["%1.sub0 = C"], ["USE %1"]]
    assert classes == ["pair", "pair"]
