"""`occupancy-scheduler` and its base, on functions whose best order is known."""

from pathlib import Path

import pytest

import mirkit
from mirkit.allocation.cost import traffic
from mirkit.analysis.pressure import Pressure
from mirkit.scheduling import Scheduler

EXAMPLES = Path(__file__).parents[3] / "examples"
ACCESS = "(s128), addrspace 1)"


def text_of(*lines):
    body = "".join(f"{'  ' if line.startswith('bb.') else '    '}{line}\n" for line in lines)
    return f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}"


def function_of(*lines, triple="amdgcn", cpu="gfx900"):
    return mirkit.loads(text_of(*lines), triple=triple, cpu=cpu)["f"]


def scheduled(function, **options):
    options = {name.replace("_", "-"): value for name, value in options.items()}
    mirkit.run_passes(function, "occupancy-scheduler", options=options, verify=True, validate=True)
    return function


def sum_of_loads(count, between=()):
    """All the loads come first, so 4 * count VGPRs and the address are live."""
    yield from ("liveins: $vgpr0_vgpr1", "%p:vreg_64 = COPY $vgpr0_vgpr1")
    for n in range(count):
        load = f"GLOBAL_LOAD_DWORDX4 %p, {16 * n}, 0, implicit $exec :: (load {ACCESS}"
        yield f"%v{n}:vreg_128 = {load}"
    yield from between
    yield "%s0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"
    for n in range(4 * count):
        yield f"%s{n + 1}:vgpr_32 = V_ADD_U32_e32 %s{n}, %v{n // 4}.sub{n % 4}, implicit $exec"
    yield f"GLOBAL_STORE_DWORD %p, %s{4 * count}, 0, 0, implicit $exec"
    yield "S_ENDPGM 0"


def peak(function):
    return Pressure(function).peaks["VGPRs"]


def loads_before_the_first_sum(function):
    names = [instr.opcode.name for instr in function.instructions()]
    return names[: names.index("V_ADD_U32_e32")].count("GLOBAL_LOAD_DWORDX4")


def test_it_reaches_the_most_waves_and_still_loads_ahead():
    """Ten waves leave 24 VGPRs: the address, the sum and five loads fit."""
    function = scheduled(function_of(*sum_of_loads(20)))
    assert peak(function) <= 24
    assert loads_before_the_first_sum(function) == 5
    assert "occupancy:       10" in mirkit.dumps(function)


def test_fewer_waves_leave_room_for_more_loads():
    function = scheduled(function_of(*sum_of_loads(20)), scheduler_waves=5)
    assert 40 < peak(function) <= 48
    assert loads_before_the_first_sum(function) >= 10


def test_waves_that_cannot_be_reached_get_a_warning(capsys):
    scheduled(function_of(*sum_of_loads(10, ["S_BARRIER"])), scheduler_waves=8)
    assert "5 waves can be reached, not 8" in capsys.readouterr().err


@pytest.mark.parametrize("lines", [[*sum_of_loads(4)], [*sum_of_loads(20, ["S_BARRIER"])]])
def test_it_changes_nothing_where_nothing_is_gained(lines):
    function = function_of(*lines)
    before = mirkit.dumps(function)
    assert mirkit.dumps(scheduled(function)) == before


def test_nothing_passes_a_write_to_exec():
    function = function_of(*sum_of_loads(20, ["$exec = S_MOV_B64 1"]))
    assert loads_before_the_first_sum(scheduled(function)) == 20


def test_constants_sink_past_a_crowded_block():
    constants = [f"%c{n}:vgpr_32 = V_MOV_B32_e32 {n}, implicit $exec" for n in range(20)]
    crowded = ["bb.1:", "S_NOP 0, implicit-def %w:vreg_512", "S_NOP 0, implicit %w", "bb.2:"]
    uses = [f"DS_WRITE_B32_gfx9 %c{n}, %c{n}, 0, 0, implicit $exec" for n in range(20)]
    function = scheduled(function_of(*constants, *crowded, *uses, "S_ENDPGM 0"))
    assert not list(function.blocks[0])
    assert peak(function) == 16


def test_on_a_cpu_it_avoids_spills_although_every_sum_clobbers_the_flags():
    loads = [
        f"%v{n}:gr64 = MOV64rm %p, 1, $noreg, {8 * n}, $noreg :: (load (s64))" for n in range(20)
    ]
    flags = "implicit-def dead $eflags"
    twists = [f"%t{n}:gr64 = XOR64ri32 %v{n}, {n}, {flags}" for n in range(20)]
    sums = [f"%s{n + 1}:gr64 = ADD64rr %s{n}, %t{n}, {flags}" for n in range(20)]
    entry = ["liveins: $rdi, $rsi", "%p:gr64 = COPY $rdi", "%s0:gr64 = COPY $rsi"]
    lines = [*entry, *loads, *twists, *sums, "$rax = COPY %s20", "RET 0, $rax"]
    function = scheduled(function_of(*lines, triple="x86_64", cpu=""))
    mirkit.run_passes(function, "regalloc", validate=True)
    assert traffic(function).spills == 0


def test_waves_are_refused_on_a_cpu():
    with pytest.raises(mirkit.MirkitError, match="is for a GPU"):
        scheduled(function_of("RET 0", triple="x86_64", cpu=""), scheduler_waves=2)


def test_the_example_puts_loads_first(mirkit, write):
    lines = ["liveins: $x10", "%0:gpr = COPY $x10", "%1:gpr = ADDI %0, 1"]
    lines += ["%2:gpr = LD %0, 0 :: (load (s64))", "SD %1, %2, 0"]
    plugin = f"--plugin={EXAMPLES / 'loads_first_scheduler.py'}"
    args = ["-mtriple=riscv64", "-run-pass=loads-first", "--validate", plugin, "-o", "-"]
    out = mirkit("llc", *args, str(write("f.mir", text_of(*lines)))).out
    assert out.index("LD %0") < out.index("ADDI %0")


def test_an_order_that_breaks_a_dependence_is_refused():
    class Backwards(Scheduler):
        name = "backwards"

        def order(self, region):
            return region.nodes[::-1]

    with pytest.raises(mirkit.MirkitError, match=r"S_ENDPGM above the .* it depends on"):
        mirkit.run_passes(function_of(*sum_of_loads(1)), [Backwards])


@pytest.mark.parametrize("form", ["--ssa", "--no-ssa"])
def test_generated_functions_are_proved(mirkit, form):
    args = ["--count=4", "--size=15", "-stress-regalloc=7"]
    assert "4 of 4" in mirkit("fuzz", "occupancy-scheduler,regalloc", form, *args).out


def test_explain_gives_each_occupancy_and_what_stands_in_the_way(mirkit, write):
    def report(lines):
        return mirkit(
            "explain", str(write("f.mir", text_of(*lines))), "-mtriple=amdgcn", "-mcpu=gfx900"
        ).out

    free = report(sum_of_loads(10))
    assert "5 waves: 43 VGPRs live" in free
    assert all(f"    {waves} waves: " in free for waves in (6, 7, 8, 9, 10))
    assert "the cycles are an estimate" in free
    held = report(sum_of_loads(10, ["S_BARRIER"]))
    assert "In the way of more than 5" in held
    assert "40 held as GLOBAL_LOAD_DWORDX4 at line 7 stays above S_BARRIER at line 17" in held
