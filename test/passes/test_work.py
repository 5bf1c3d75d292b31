"""Four times the code takes a pass about four times the work, counted in lines of its Python."""

import sys

import pytest

import mirkit

FLAGS = "implicit-def dead $eflags"
CALL = "CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp"


def load(reg):
    return f"{reg}:gr64 = MOV64rm $rsp, 1, $noreg, 0, $noreg"


def store(reg):
    return f"MOV64mr $rsp, 1, $noreg, 0, $noreg, {reg}"


def branch(block):
    return f"JCC_1 %bb.{block}, 4, implicit undef $eflags"


def values_across_branches(count):
    yield from (load(f"%k{n}") for n in range(3))
    for n in range(count):
        yield from (branch(2 * n + 2), f"bb.{2 * n + 1}:", "NOOP", f"bb.{2 * n + 2}:")
    yield from (store(f"%k{n}") for n in range(3))


def one_chain_of_ties(count):
    yield load("%v0")
    yield from (f"%v{n + 1}:gr64 = XOR64ri32 %v{n}, 1, {FLAGS}" for n in range(count // 4))
    yield store(f"%v{count // 4}")


def numbered_additions(count):
    yield load("%v")
    for n in range(count):
        yield f"%w{n}:gr64 = ADD64ri32 %v, 1, {FLAGS}, debug-instr-number {n + 1}"
    yield store("%v")


def critical_edges(count):
    yield load("%v0")
    for n in range(count):
        yield f"CMP64ri32 %v{n}, 7, implicit-def $eflags"
        yield f"JCC_1 %bb.{2 * n + 2}, 4, implicit $eflags"
        yield from (f"bb.{2 * n + 1}:", store(f"%v{n}"), f"bb.{2 * n + 2}:")
        yield f"%v{n + 1}:gr64 = PHI %v{n}, %bb.{2 * n}, %v{n}, %bb.{2 * n + 1}"


def critical_edges_into_one_phi(count):
    yield load("%v")
    for n in range(count):
        yield "CMP64ri32 %v, 7, implicit-def $eflags"
        yield from (f"JCC_1 %bb.{count + 1}, 4, implicit $eflags", f"bb.{n + 1}:")
    yield from (load("%w"), f"bb.{count + 1}:")
    inputs = ", ".join(f"%v, %bb.{n}" for n in range(count))
    yield f"%all:gr64 = PHI {inputs}, %w, %bb.{count}"


def phis_of_one_loop(count):
    yield from (load("%a"), "bb.1:")
    yield from (f"%b{n}:gr64 = PHI %a, %bb.0, %b{n}, %bb.1" for n in range(4 * count))
    yield from (branch(1), "bb.2:")


def equal_phis(count):
    yield from (load("%a"), branch(2), "bb.1:", load("%b"), branch(3), "bb.2:")
    yield from (f"%c{n}:gr64 = PHI %a, %bb.0, %b, %bb.1" for n in range(count))
    yield "bb.3:"


def switch_into_phis(count):
    yield "successors: " + ", ".join(f"%bb.{n + 1}" for n in range(count))
    yield from (load(f"%a{n}") for n in range(count))
    yield "JMP64r undef $rax"
    for n in range(count):
        above = f", %b{n - 1}, %bb.{n}" if n else ""
        yield from (f"bb.{n + 1}:", f"%b{n}:gr64 = PHI %a{n}, %bb.0{above}")


def dead_chain_along_a_back_edge(count):
    yield from (load("%a"), "bb.1:")
    yield from (f"%b{n}:gr64 = PHI %a, %bb.0, %c{n + 1}, %bb.1" for n in range(count))
    yield from (f"%c{n}:gr64 = ADD64ri32 %b{n}, 1, {FLAGS}" for n in range(count))
    yield from (load(f"%c{count}"), branch(1), "bb.2:")


def all_live_at_once(count):
    values = [f"%v{n}" for n in range(3 * count)]
    yield from map(load, values)
    yield from (f"{value} = ADD64ri32 {value}, 1, {FLAGS}" for value in values)
    yield from map(store, values)


def calls(count):
    for n in range(count):
        yield from (*(f"%v{n}_{m}:gr64 = IMPLICIT_DEF" for m in range(4)), CALL)


def vector_phis(count):
    yield from ("%a:vgpr_32 = V_MOV_B32_e32 0, implicit $exec", "bb.1:")
    yield from (f"%b{n}:vgpr_32 = PHI %a, %bb.0, %b{n}, %bb.1" for n in range(count))
    yield from ("S_CBRANCH_SCC1 %bb.1, implicit undef $scc", "bb.2:")


def wide_phis(count):
    yield from ("%v:_(s64) = COPY $sp", "%t:_(s128) = G_ZEXT %v", "bb.1:")
    yield from (f"%b{n}:_(s128) = G_PHI %t, %bb.0, %b{n}, %bb.1" for n in range(count))
    yield "G_BR %bb.1"


def lines_run(shape, count, passes, triple, module):
    lines = ["bb.0:", *shape(count)]
    body = "".join(f"{'  ' if line.startswith('bb.') else '    '}{line}\n" for line in lines)
    function = mirkit.loads(f"name: f\ntracksRegLiveness: true\nbody: |\n{body}", triple=triple)
    options = {"stress-regalloc": 2} if passes == "regalloc" else {}
    total = 0

    def count_line(frame, event, argument):
        nonlocal total
        total += 1
        return count_line

    def enter(frame, event, argument):
        return count_line if module in frame.f_globals.get("__name__", "") else None

    tracer = sys.gettrace()
    sys.settrace(enter)
    try:
        mirkit.run_passes(function, passes, options=options)
    finally:
        sys.settrace(tracer)
    return total


@pytest.mark.parametrize(
    ("shape", "passes", "triple", "module"),
    [
        (values_across_branches, "regalloc", "x86_64", "regalloc.cuts"),
        (one_chain_of_ties, "livevars,twoaddressinstruction", "x86_64", "two_address.affinity"),
        (numbered_additions, "livevars,twoaddressinstruction", "x86_64", "two_address"),
        (critical_edges, "liveintervals,phi-node-elimination", "x86_64", "mirkit"),
        (critical_edges_into_one_phi, "livevars,phi-node-elimination", "x86_64", "mirkit"),
        (critical_edges_into_one_phi, "liveintervals", "x86_64", "mirkit"),
        (phis_of_one_loop, "liveintervals,phi-node-elimination", "x86_64", "slot_indexes"),
        (equal_phis, "livevars,phi-node-elimination", "x86_64", "mirkit"),
        (switch_into_phis, "livevars,phi-node-elimination", "x86_64", "mirkit"),
        (vector_phis, "phi-node-elimination", "amdgcn", "mirkit"),
        (dead_chain_along_a_back_edge, "dead-mi-elimination", "x86_64", "mirkit"),
        (all_live_at_once, "regallocbasic", "x86_64", "mirkit"),
        (calls, "regallocfast", "x86_64", "fast_allocator"),
        (wide_phis, "legalizer", "aarch64", "mirkit"),
        (wide_phis, "legalizer", "aarch64", "legalizer.artifacts"),
    ],
)
def test_work_is_linear(shape, passes, triple, module):
    # The first run also loads the target's tables.
    _, little, much = (lines_run(shape, count, passes, triple, module) for count in (4, 60, 240))
    if not little and not mirkit.ir.block.__file__.endswith(".py"):
        pytest.skip("compiled code has no lines to count")
    assert 0 < much < 4.6 * little
