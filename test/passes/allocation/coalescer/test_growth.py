"""Work is counted in calls of Python functions, which no machine's speed changes."""

import sys

import pytest

import mirkit
from mirkit.analysis import LiveIntervals
from mirkit.passes.allocation.coalescer import conflicts, editor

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


def constants(n, count):
    yield from (f"%t{n}:gr64 = MOV64ri32 {n}", f"%v:gr64 = COPY %t{n}", f"{STORE} %v")
    yield f"{STORE} %t0"


def dead_copies(n, count):
    yield from (f"%t{n}:gr64 = COPY %v", f"{STORE} %v")


def fanning_out(n, count):
    yield from (f"%t{n}:gr64 = COPY %v", f"%u{n}:gr64 = COPY %t{n}", f"{STORE} %u{n}")
    yield from (f"%w{n}:gr64 = COPY %v", f"{STORE} %w{n}")


def commutable_updates(n, count):
    yield from (leave(2 * n + 2), f"bb.{2 * n + 1}:", f"%t{n}:gr64 = {LOAD}")
    yield from (f"%t{n}:gr64 = ADD64rr %t{n}, %v, {FLAGS}", f"%v:gr64 = COPY %t{n}")
    yield f"bb.{2 * n + 2}:"


def copies_back(n, count):
    yield from (leave(2 * n + 2), f"bb.{2 * n + 1}:", f"%t{n}:gr64 = {LOAD}", f"{STORE} %t{n}")
    yield from (f"%t{n}:gr64 = COPY %v", f"%v:gr64 = COPY %t{n}")
    yield from (f"%v:gr64 = ADD64ri32 %v, 1, {FLAGS}", f"bb.{2 * n + 2}:")


def copies_to_hoist(n, count):
    yield from (leave(5 * n + 5), f"bb.{5 * n + 1}:", leave(5 * n + 3), f"bb.{5 * n + 2}:")
    yield from (f"%t{n}:gr64 = COPY %v", f"JMP_1 %bb.{5 * n + 4}", f"bb.{5 * n + 3}:")
    yield from (f"%t{n}:gr64 = {LOAD}", f"{STORE} %v", f"bb.{5 * n + 4}:", f"%v:gr64 = COPY %t{n}")
    yield from (f"%v:gr64 = ADD64ri32 %v, 1, {FLAGS}", f"bb.{5 * n + 5}:")


def laid_out_backwards(n, count):
    """The register is defined again near the entry, and must reach the end through every block."""
    onward = f"JMP_1 %bb.{2 * n - 1 if n else 2 * count + 1}"
    if n == 0:
        yield f"JMP_1 %bb.{2 * count - 1}"
    yield from (f"bb.{2 * n + 1}:", leave(2 * n - 1 if n else 2 * count + 1), f"bb.{2 * n + 2}:")
    yield from (f"%v:gr64 = {LOAD}" if n == count - 1 else "NOOP", onward)
    if n == count - 1:
        yield f"bb.{2 * count + 1}:"


def lane_diamonds(n, count):
    yield from (f"S_CBRANCH_SCC1 %bb.{2 * n + 2}, implicit undef $scc", f"bb.{2 * n + 1}:")
    yield f"%t{n}:vgpr_32 = V_ADD_U32_e32 1, %v.sub0, implicit $exec"
    yield from (f"%w{n}:vreg_64 = COPY %v", f"%w{n}.sub{n % 2}:vreg_64 = COPY %t{n}")
    yield from (f"%v:vreg_64 = COPY %w{n}", f"bb.{2 * n + 2}:")


ON_X86 = [updates, wide_merge, constants, dead_copies, fanning_out]
ON_X86 += [commutable_updates, copies_back, copies_to_hoist, laid_out_backwards]
SHAPES = [(on_x86, step) for step in ON_X86]
SHAPES += [(on_amdgpu, lane_updates), (on_amdgpu, lane_diamonds)]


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
    few, many = (calls_to_coalesce(make(step, count)) for count in (60, 240))
    assert many < 5 * few


@pytest.mark.parametrize(("make", "step"), SHAPES)
def test_local_updates_give_what_going_through_everything_does(make, step, monkeypatch):
    if not conflicts.__file__.endswith(".py"):
        pytest.skip("the compiled build has the constants built in")
    results = []
    for few in 0, 1000:
        monkeypatch.setattr(conflicts, "FEW_VALUES", few)
        monkeypatch.setattr(editor, "FEW_OPERANDS", few)
        monkeypatch.setattr(editor, "FEW_SEGMENTS", few)
        function = make(step, 12)
        options = {"verify-coalescing": True}
        mirkit.run_passes(function, "register-coalescer", options=options, validate=True)
        intervals = function.analysis(LiveIntervals)
        ranges = [live for each in intervals.computed() for live in (each, *each.subranges)]
        spans = [[(s.start, s.end, s.value.slot) for s in live.segments] for live in ranges]
        results.append((str(function), spans))
    assert results[0] == results[1]
