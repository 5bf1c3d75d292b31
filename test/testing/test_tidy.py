from pathlib import Path

import pytest
from external.stand_in import StandIn

from mirkit.errors import Unsupported

IR = """\
--- |
  target triple = "riscv64"
  @g = global i64 0
  define void @f(ptr %p) {
  entry:
    %slot = alloca i64
    %unused = load i64, ptr %p, !tbaa !0
    ret void
  }
  !0 = !{!1, !1, i64 0}
  !1 = !{!"long", !2}
  !2 = !{!"root"}
...
"""
FUNCTION = """\
---
name:            f
exposesReturnsTwice: false
tracksRegLiveness: true
registers:
  - { id: 0, class: gpr, preferred-register: '' }
  - { id: 1, class: gpr, preferred-register: '' }
frameInfo:
  hasCalls:        false
  stackSize:       0
stack:
  - { id: 0, name: slot, type: default, offset: 0, size: 8, alignment: 8,
      callee-saved-register: '', callee-saved-restored: true }
constants:       []
body:             |
  bb.0.entry:
    liveins: $x10
    ; The load is from %ir.p.
    %0:gpr = COPY $x10
    %1:gpr = LD %0, 8 :: (load (s64) from %ir.p + 8, !tbaa !0)
    SD %1, %stack.0.slot, 0 :: (store (s64) into %ir.slot)
    PseudoRET
...
"""
TIDY = """\
# RUN: llc -mtriple=riscv64 -run-pass=register-coalescer -o - %s | FileCheck %s
---
name:            f
tracksRegLiveness: true
stack:
  - { id: 0, size: 8, alignment: 8 }
body:             |
  bb.0:
    liveins: $x10
    ; The load is from %ir.p.
    %0:gpr = COPY $x10
    %1:gpr = LD %0, 8 :: (load (s64) from unknown-address + 8)
    SD %1, %stack.0, 0 :: (store (s64))
    PseudoRET
...
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_keeps_only_the_code(mirkit, write, line_end):
    write("f.mir", "\ufeff" + (IR + FUNCTION).replace("\n", line_end).rstrip())
    assert mirkit("tidy", "f.mir", "--pass=register-coalescer", "-o", "f.mir").status == 0
    assert Path("f.mir").read_bytes().decode() == TIDY.replace("\n", line_end)
    assert mirkit("tidy", "f.mir").out == TIDY.replace("\n", line_end)


def test_a_global_keeps_a_small_module(mirkit, write):
    write("f.mir", IR + FUNCTION.replace("COPY $x10", "PseudoLLA @g"))
    ran = mirkit("tidy", "f.mir", "--pass=register-coalescer")
    assert "  @g = external global i8\n" in ran.out and "alloca" not in ran.out
    assert "note: the IR module is only cut down" in ran.err


def test_keeps_what_the_pass_needs(mirkit, write, tmp_path):
    """This llc's pass deletes a store only if it knows where that goes."""
    llc = StandIn(tmp_path, edits={"dse": {r" +SD .*into %ir\.slot.*\n": ""}})
    write("f.mir", f"# RUN: llc -mtriple=riscv64 -run-pass=dse -o - %s\n{IR}{FUNCTION}")
    ran = mirkit("tidy", "f.mir", "--llc-binary", llc.path)
    assert "into %ir.slot" in ran.out and "hasCalls" not in ran.out and "%slot = alloca" in ran.out
    assert "note: the references to IR stay: without them, the result is another" in ran.err
    with pytest.raises(Unsupported, match="no pass 'dse'"):
        mirkit("tidy", "f.mir")


def test_needs_a_pass(mirkit, write):
    write("f.mir", IR + FUNCTION)
    ran = mirkit("tidy", "f.mir")
    assert (ran.status, ran.out) == (1, "") and "name the pass with --pass" in ran.err
