"""Work is counted in calls of Python functions, which no machine's speed changes."""

import sys

import pytest

import mirkit
from mirkit.analysis import LiveIntervals
from mirkit.analysis.dump import format_intervals
from mirkit.passes.allocation.coalescer import conflicts

FLAGS = "implicit-def dead $eflags"
LOAD = "MOV64rm %p, 1, $noreg, 0, $noreg"
STORE = "MOV64mr %p, 1, $noreg, 0, $noreg,"


def function_of(lines, triple, cpu=""):
    body = "".join(f"  {line}\n" if line.startswith("bb.") else f"    {line}\n" for line in lines)
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}"
    return mirkit.loads(text, triple=triple, cpu=cpu)["f"]


def on_x86(step, count):
    lines = ["liveins: $rdi", "%p:gr64 = COPY $rdi", f"%v:gr64 = {LOAD}"]
    lines += [line for n in range(count) for line in step(n, count)]
    return function_of([*lines, f"{STORE} %v", "RET 0"], "x86_64")


def on_amdgpu(step, count):
    lines = ["liveins: $vgpr0_vgpr1", "%v:vreg_64 = COPY $vgpr0_vgpr1"]
    lines += [line for n in range(count) for line in step(n, count)]
    return function_of([*lines, "S_ENDPGM 0, implicit %v"], "amdgcn", "gfx900")


def leave(block):
    return f"JCC_1 %bb.{block}, 4, implicit undef $eflags"


def updates(n, count):
    yield f"%t{n}:gr64 = COPY %v"
    yield f"%t{n}:gr64 = ADD64ri32 %t{n}, 1, {FLAGS}"
    yield f"%v:gr64 = COPY %t{n}"


def wide_merge(n, count):
    yield from (f"%t{n}:gr64 = {LOAD}", f"%v:gr64 = COPY %t{n}", leave(count), f"bb.{n + 1}:")


def lane_updates(n, count):
    yield f"%t{n}:vgpr_32 = V_ADD_U32_e32 1, %v.sub{n % 2}, implicit $exec"
    yield f"%v.sub{1 - n % 2}:vreg_64 = COPY %t{n}"


SHAPES = [(on_x86, updates), (on_x86, wide_merge), (on_amdgpu, lane_updates)]


def calls_to_coalesce(function):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event == "call"

    sys.setprofile(count)
    try:
        mirkit.run_passes(function, "register-coalescer")
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(("make", "step"), SHAPES)
def test_four_times_the_copies_take_four_times_the_work(make, step):
    calls_to_coalesce(make(step, 2))
    few, many = (calls_to_coalesce(make(step, count)) for count in (30, 120))
    assert many < 5 * few


@pytest.mark.parametrize(("make", "step"), SHAPES)
def test_passing_over_values_gives_what_settling_all_does(make, step, monkeypatch):
    if not conflicts.__file__.endswith(".py"):
        pytest.skip("the compiled build has the constant built in")
    results = []
    for few in 0, 1000:
        monkeypatch.setattr(conflicts, "FEW_VALUES", few)
        function = make(step, 20)
        mirkit.run_passes(function, "register-coalescer", validate=True)
        results.append(format_intervals(function.analysis(LiveIntervals)))
    assert results[0] == results[1]
