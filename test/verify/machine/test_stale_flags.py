"""Flags that contradict liveness. A line that has one ends in `; ! MESSAGE`."""

import textwrap

import pytest

import mirkit
from mirkit.verify.machine.stale_flags import stale_flags

CASES = {
    "a part of a register that is read whole": """
        bb.0:
          liveins: $vgpr0_vgpr1
          S_NOP 0, implicit killed $vgpr0 ; ! $vgpr0 is marked killed, but $vgpr0_vgpr1 is read on line 8
          S_NOP 0, implicit $vgpr0_vgpr1
    """,
    "the live-ins of a successor": """
        bb.0:
          liveins: $vgpr0
          dead $vgpr1 = COPY killed $vgpr0 ; ! $vgpr1 is marked dead, but $vgpr1 is live into %bb.1
        bb.1:
          liveins: $vgpr1
    """,
    "a virtual register that an earlier definition covers": """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
        bb.1:
          dead %0 = IMPLICIT_DEF ; ! %0 is marked dead, but %0 is live into %bb.2
        bb.2:
        bb.3:
          S_NOP 0, implicit %0
    """,
    "values that are replaced, clobbered, reserved or not read": """
        bb.0:
          liveins: $vgpr0, $vgpr1, $vgpr2, $vgpr3
          $vgpr0 = V_NOT_B32_e32 killed $vgpr0, implicit killed $exec
          S_NOP 0, implicit $vgpr0, implicit killed $vgpr1, implicit killed $vgpr2, implicit $exec
          S_NOP 0, implicit undef $vgpr1
          S_NOP 0, implicit-def dead $vgpr4_vgpr5, implicit-def $vgpr4
          S_NOP 0, implicit $vgpr4, CustomRegMask($vgpr3)
          S_NOP 0, implicit $vgpr2_vgpr3
    """,
    "a lane that a successor does not take": """
        bb.0:
          liveins: $vgpr0_vgpr1
          S_NOP 0, implicit killed $vgpr1
        bb.1:
          liveins: $vgpr0_vgpr1:0x3
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_just_the_marked_flags_are_stale(name):
    body = textwrap.indent(textwrap.dedent(CASES[name]), "  ")
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n{body}"
    lines = enumerate(text.splitlines(), 1)
    marked = [(number, line.split(" ! ")[1]) for number, line in lines if " ! " in line]
    function = mirkit.loads(text, triple="amdgcn", cpu="gfx900")["f"]
    assert [(each.position.line, each.title) for each in stale_flags(function)] == marked
