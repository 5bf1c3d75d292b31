"""Programs that llc compiles give, at each stage, what Python says they should."""

import shutil
import struct
import subprocess

import pytest

import mirkit

pytestmark = pytest.mark.skipif(not shutil.which("llc-22"), reason="needs llc-22")

STAGES = [
    "-global-isel -stop-after=irtranslator",
    "-stop-after=finalize-isel",
    "-stop-before=prologepilog",
    "-stop-before=stack-frame-layout",
]
# Recursion, a stack array, a table of constants and a jump table.
CPU = """
@table = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
define i32 @f(i32 %n) {
entry:
  %cells = alloca [4 x i32]
  %low = and i32 %n, 3
  %cell = getelementptr i32, ptr %cells, i32 %low
  %in = getelementptr i32, ptr @table, i32 %low
  %prime = load i32, ptr %in
  store volatile i32 %prime, ptr %cell
  switch i32 %n, label %deeper [i32 0, label %a  i32 1, label %b  i32 2, label %c
                                i32 3, label %d  i32 4, label %e]
a: ret i32 11
b: ret i32 22
c: ret i32 33
d: ret i32 44
e: ret i32 %prime
deeper:
  %m = sub i32 %n, 5
  %inner = call i32 @f(i32 %m)
  %kept = load volatile i32, ptr %cell
  %product = mul i32 %inner, %kept
  ret i32 %product
}
"""
# Each thread loops for itself in a callee, through scratch, and swaps with another through LDS.
GPU = """
@shared = addrspace(3) global [128 x i32] poison
define internal i32 @triangle(i32 %n) noinline norecurse {
entry:
  %cells = alloca [8 x i32], addrspace(5)
  %low = and i32 %n, 7
  %cell = getelementptr i32, ptr addrspace(5) %cells, i32 %low
  store volatile i32 0, ptr addrspace(5) %cell
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %old = load volatile i32, ptr addrspace(5) %cell
  %sum = add i32 %old, %i
  store volatile i32 %sum, ptr addrspace(5) %cell
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %low
  br i1 %again, label %loop, label %done
done:
  ret i32 %sum
}
define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = call i32 @triangle(i32 %id)
  %marked = add i32 %value, %id
  %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %marked, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = sub i32 69, %id
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %other
  %got = load i32, ptr addrspace(3) %theirs
  %cell = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %got, ptr addrspace(1) %cell
  ret void
}
"""


def lowered(ir, stage, triple, cpu=""):
    command = ["llc-22", f"-mtriple={triple}", f"-mcpu={cpu}", *stage.split(), "-o", "-"]
    text = subprocess.run(command, input=ir, capture_output=True, text=True, check=True).stdout
    return mirkit.loads(text, triple=triple, cpu=cpu)["f"]


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("triple", ["riscv32", "riscv64", "aarch64", "x86_64-linux"])
def test_calls_and_tables(triple, stage):
    function = lowered(CPU, stage, triple)
    assert [mirkit.run(function, n).result for n in (2, 4, 13)] == [33, 2, 44 * 2 * 3]


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("cpu", ["gfx900", "gfx90a", "gfx1031", "gfx1100"])
def test_waves_diverge_call_and_meet_at_a_barrier(cpu, stage):
    function = lowered(GPU, stage, "amdgcn-amd-amdhsa", cpu)
    ran = mirkit.run(function, bytes(280), threads=70, check_waits=stage == STAGES[-1])
    expected = [n + sum(range(n % 8 + 1)) for n in reversed(range(70))]
    assert list(struct.unpack("<70i", ran.buffers[0])) == expected
