from pathlib import Path

import pytest

import mirkit
from mirkit.allocation import UNSPILLABLE, Allocator, Interference, OutOfRegisters
from mirkit.pipeline import Context, PassManager, Registry
from mirkit.testing.fuzz import Campaign, fuzz_targets

EXAMPLE = Path(__file__).parents[2] / "examples" / "short_first_allocator.py"
CALL = "PseudoCALL target-flags(riscv-call) &f, csr_ilp32_lp64, implicit-def dead $x1"


def function_of(*lines, triple="riscv64", cpu=""):
    body = "".join(f"    {line}\n" for line in lines)
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}"
    return mirkit.loads(text, triple=triple, cpu=cpu)["f"]


def state_of(function):
    """What an allocator knows before it has placed anything."""

    class Idle(Allocator):
        def allocate(self, interval):
            pass

    allocator = Idle()
    allocator.run(function)
    return allocator.state, [allocator.state.intervals[r] for r in function.registers.virtuals()]


def decisions_of(function, passes, limit):
    context, heard = Context({"stress-regalloc": [str(limit)]}), []
    context.listeners.append(heard.append)
    PassManager(Registry().create(passes, context)).run([function])
    return heard


def test_weights_are_uses_over_padded_length():
    _, (long, short) = state_of(
        function_of("%0:gpr = LD $x2, 0", "%1:gpr = LD $x2, 8", "SD %1, %0, 0")
    )
    assert long.weight == pytest.approx(2 / (32 + 400))
    assert short.weight == UNSPILLABLE


def test_each_kind_of_interference():
    function = function_of(
        "%0:gpr = LD $x2, 0", "%1:gpr = LD $x2, 8", "$x9 = LD $x2, 16", CALL, "SD %1, %0, 0"
    )
    state, (first, second) = state_of(function)
    register = function.target.register
    state.matrix.assign(first, register("x18"))
    kinds = [state.matrix.interference(second, register(n)) for n in ("x10", "x9", "x18", "x19")]
    assert kinds == [Interference.CALL, Interference.FIXED, Interference.VIRTUAL, Interference.NONE]
    assert state.matrix.interfering(second, register("x18")) == [first]
    state.matrix.unassign(first)
    assert state.matrix.is_free(second, register("x18"))


def test_a_tuple_holds_only_its_live_lanes():
    function = function_of(
        "%0:vreg_64 = IMPLICIT_DEF",
        "%1:vgpr_32 = V_MOV_B32_e32 %0.sub1, implicit $exec",
        "S_ENDPGM 0, implicit %1, implicit %0.sub0",
        triple="amdgcn",
        cpu="gfx900",
    )
    state, (pair, single) = state_of(function)
    low, high = map(function.target.register, ("vgpr0", "vgpr1"))
    state.matrix.assign(pair, function.target.register("vgpr0_vgpr1"))
    # The second question is answered from what the first has learnt.
    assert [state.matrix.first_free(single, (low, high)) for _ in range(2)] == [high, high]


@pytest.mark.parametrize("allocator", ["greedy", "regallocbasic"])
def test_a_failure_names_the_instruction_and_the_registers(allocator):
    function = function_of("%0:gpr = LD $x2, 0", "%1:gpr = LD $x2, 8", "SD %1, %0, 0")
    with pytest.raises(OutOfRegisters) as raised:
        mirkit.run_passes(function, allocator, options={"stress-regalloc": 1})
    message = str(raised.value)
    assert raised.value.position.line == 7
    assert "SD needs 2 registers at once (%1:gpr, %0:gpr), and 1 exists\n" in message
    assert "class gpr has 32 registers" in message
    assert "reserved: $x0, $x2, $x3, $x4" in message
    assert "left out by -stress-regalloc=1: $x11," in message
    assert "taken by %" in message


def test_decisions_say_who_took_the_register():
    function = function_of(
        "%0:gpr = LD $x2, 0", "%1:gpr = LD $x2, 8", "SD %1, $x2, 0", "SD %0, $x2, 8"
    )
    idle, busy = function.registers.virtuals()
    x10 = function.target.register("x10")
    heard = decisions_of(function, "greedy", 1)
    assert [(each.kind, each.registers) for each in heard[:3]] == [
        ("assigned", (idle, x10)),
        ("evicted", (idle, busy, x10)),
        ("assigned", (busy, x10)),
    ]
    (spilled,) = (each for each in heard if each.kind == "spilled")
    assert spilled.registers == (idle, busy + 1, busy + 2)
    assert "goes to the stack: it cannot evict %1" in spilled.reason


def test_a_filter_leaves_the_other_registers_virtual():
    function = function_of(
        "%0:sreg_32 = S_MOV_B32 1",
        "%1:vgpr_32 = V_MOV_B32_e32 %0, implicit $exec",
        "S_ENDPGM 0, implicit %1",
        triple="amdgcn",
        cpu="gfx900",
    )
    mirkit.run_passes(function, "greedy<sgpr>,virt-reg-rewriter<no-clear-vregs>", verify=True)
    assert "%1:vgpr_32 = V_MOV_B32_e32 killed $sgpr0" in str(function)
    mirkit.run_passes(function, "greedy<vgpr>,virt-reg-rewriter", verify=True)
    assert "$vgpr0 = V_MOV_B32_e32 killed $sgpr0" in str(function)


@pytest.mark.parametrize(
    ("passes", "complaint"),
    [("virtregrewriter", "run an allocator"), ("greedy<sgpr>", "riscv has no register filter")],
)
def test_refusals(passes, complaint):
    with pytest.raises(mirkit.MirkitError, match=complaint):
        mirkit.run_passes(function_of("%0:gpr = LD $x2, 0"), passes)


@pytest.mark.parametrize("allocator", ["greedy", "regallocbasic", "short-first"])
@pytest.mark.parametrize("limit", [0, 8])
def test_generated_functions_are_proved(allocator, limit):
    campaign = Campaign(
        f"{allocator},virtregrewriter,stack-slot-coloring",
        options={"stress-regalloc": [str(limit)]},
        plugins=[str(EXAMPLE)],
        each_pass=True,
    )
    failures = [campaign.run(target, seed) for target in fuzz_targets() for seed in range(2)]
    assert [failure.report for failure in failures if failure] == []
