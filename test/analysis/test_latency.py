"""The expected cycles are those that llvm-mca 22 reports for the same instructions."""

import pytest

import mirkit
from mirkit.analysis import DependenceGraph, Latencies


def load(body, triple, cpu="", attributes=""):
    ir = f"--- |\n  define void @f() {attributes} {{ ret void }}\n...\n"
    lines = body.strip().replace("\n", "\n    ")
    text = f"{ir}---\nname: f\nbody: |\n  bb.0:\n    {lines}\n"
    function = mirkit.loads(text, triple=triple, cpu=cpu, verify=False)["f"]
    return function.analysis(Latencies), list(function.instructions())


GPU = """
%0:vgpr_32 = V_ADD_F32_e32 $vgpr0, $vgpr1, implicit $mode, implicit $exec
%1:vreg_64 = V_FMA_F64_e64 0, 0, 0, 0, 0, 0, 0, 0, implicit $mode, implicit $exec
%2:vgpr_32 = V_RCP_F32_e32 %0, implicit $mode, implicit $exec
%3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec
"""
X86 = """
%0:gr64 = IMUL64rr $rax, $rdi, implicit-def $eflags
%1:gr64 = ADD64rm %0, $rdi, 1, $noreg, 0, $noreg, implicit-def $eflags
%2:gr64 = MOV64rm %0, 1, $noreg, 0, $noreg
MOV64mr $rsi, 1, $noreg, 0, $noreg, %1
%3:gr64 = MOV64rm $rdx, 1, $noreg, 0, $noreg
"""


@pytest.mark.parametrize(
    ("cpu", "cycles"), [("gfx900", [1, 8, 4, 80]), ("gfx1030", [5, 22, 10, 320])]
)
def test_each_processor_has_its_own_latencies(cpu, cycles):
    latencies, code = load(GPU, "amdgcn", cpu)
    assert list(map(latencies.of, code)) == cycles


def test_a_copy_costs_what_a_move_of_its_class_does():
    body = "%0:vgpr_32 = COPY $vgpr0\n%1:sreg_32 = COPY $sgpr0\n$vgpr1 = COPY %0\n$sgpr1 = COPY %1"
    latencies, code = load(body, "amdgcn", "gfx1030")
    assert list(map(latencies.of, code)) == [5, 2, 5, 2]


def test_micro_operations_and_resources():
    latencies, (multiply, add, *_) = load(X86, "x86_64", "haswell")
    assert latencies.model.issue_width == 4
    assert (latencies.of(multiply), latencies.of(add), latencies.schedule(add).micro_ops) == (
        3,
        6,
        2,
    )
    assert ("HWPort1", 0, 1) in [(r.name, a, b) for r, a, b in latencies.schedule(multiply).uses]


def test_the_latencies_of_dependences():
    _, (multiply, add, address, store, reload) = load(X86, "x86_64", "haswell")
    graph = DependenceGraph(add.block)
    cycles = {
        (edge.earlier, edge.later, edge.kind): graph.latency(edge)
        for edges in graph.successors.values()
        for edge in edges
    }
    # The sum needs the product only once its own load is done, five cycles later.
    assert (cycles[multiply, add, "data"], cycles[multiply, address, "data"]) == (0, 3)
    assert (cycles[add, store, "data"], cycles[store, reload, "order"]) == (6, 1)
    assert cycles[multiply, add, "output"] == 0


@pytest.mark.parametrize(("attributes", "cycles"), [("", 4), ('"tune-cpu"="neoverse-n2"', 2)])
def test_a_function_may_be_tuned_for_another_processor(attributes, cycles):
    body = "$x0 = MADDXrrr $x1, $x2, $x0"
    latencies, [multiply] = load(body, "aarch64", "cortex-a53", attributes)
    assert latencies.of(multiply) == cycles


def test_a_processor_without_a_model_has_llvms_defaults():
    body = "%0:gpr = LD $x10, 0\n%1:gpr = ADDI %0, 1\n%2:gpr = COPY %1"
    latencies, code = load(body, "riscv64")
    assert list(map(latencies.of, code)) == [4, 1, 0] and latencies.schedule(code[1]) is None
