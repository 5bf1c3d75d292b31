"""A seeded few of the random functions go through each pass that the validator covers."""

import shutil

import pytest

from mirkit import MirkitError
from mirkit.testing.fuzz import Campaign, fuzz_targets

OUT_OF_SSA = (
    "dead-mi-elimination,detect-dead-lanes,init-undef,processimpdefs,unreachable-mbb-elimination,"
    "livevars,phi-node-elimination,twoaddressinstruction,register-coalescer,rename-independent-subregs"
)
ALLOCATORS = [
    "regallocfast",
    "regallocbasic,virtregrewriter",
    "greedy,virtregrewriter,stack-slot-coloring",
    "linear-scan",
    "regalloc",
]
FEW_REGISTERS = {"stress-regalloc": ["8"]}


def failures(campaign, seeds):
    results = (campaign.run(target, seed) for target in fuzz_targets() for seed in seeds)
    return [f"{each.name}: {each.report}" for each in results if each is not None]


def test_the_coalescer():
    assert failures(Campaign("register-coalescer"), range(8)) == []


def test_each_pass_out_of_ssa():
    assert failures(Campaign(OUT_OF_SSA, each_pass=True), range(2)) == []


@pytest.mark.parametrize("options", [{}, FEW_REGISTERS], ids=["all", "few"])
@pytest.mark.parametrize("passes", ALLOCATORS)
def test_the_allocators(passes, options):
    assert failures(Campaign(passes, options=options), range(2)) == []


def test_the_pass_that_breaks_a_function_is_named(write):
    plugin = write(
        "plugin.py",
        "from mirkit import Pass\n"
        "class Drop(Pass):\n"
        '    "Drops the offset of each store."\n'
        '    name = "drop"\n'
        "    def run(self, function):\n"
        "        for instr in function.instructions():\n"
        "            if instr.opcode.name == 'SD':\n"
        "                instr.remove_operand(2)\n",
    )
    campaign = Campaign("livevars,drop,phi-node-elimination", plugins=[str(plugin)])
    failure = campaign.run(*fuzz_targets("riscv64"), 1)
    assert failure.report.startswith("After drop: *** Bad machine code: Too few operands")


def test_a_form_that_the_passes_cannot_take_is_refused():
    with pytest.raises(MirkitError, match="needs input that is not in SSA form"):
        Campaign("register-coalescer", ssa=True)


@pytest.mark.skipif(not shutil.which("llc-22"), reason="needs llc-22")
def test_the_passes_of_an_llc():
    campaign = Campaign("phi-node-elimination,twoaddressinstruction", llc="llc-22")
    assert [campaign.run(target, 1) for target in fuzz_targets(for_llc=True)] == [None] * 9
