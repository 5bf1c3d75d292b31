"""Intervals that no longer describe the code."""

import pytest

import mirkit
from mirkit.analysis import LiveIntervals
from mirkit.verify.machine import verify

TEXT = """
name: f
tracksRegLiveness: true
body: |
  bb.0:
    undef %0.sub0:vreg_64 = V_MOV_B32_e32 0, implicit $exec
    %0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec
    %1:vgpr_32 = COPY %0.sub0
  bb.1:
    S_NOP 0, implicit %1
    S_ENDPGM 0, implicit %0.sub1
"""


@pytest.fixture
def function():
    function = mirkit.loads(TEXT, triple="amdgcn", cpu="gfx900")["f"]
    function.analysis(LiveIntervals)
    return function


def titles(function):
    return {problem.title for problem in verify(function)}


def interval(function, number):
    return function.analysis(LiveIntervals)[function.registers.virtuals()[number]]


def test_fresh_intervals_pass(function):
    assert titles(function) == set()


def test_an_instruction_without_a_slot(function):
    added = function.blocks[0].append(function.build("S_NOP", 0))
    assert titles(function) == set()
    function.analysis(LiveIntervals).indexes.remove(added)
    assert titles(function) == {"Missing slot index"}


def test_a_removed_use(function):
    function.blocks[1].first.remove_operand(1)
    assert titles(function) == {"Instruction ending live segment doesn't read the register"}


def test_a_use_past_the_end(function):
    function.blocks[1].last.add_operand(function.blocks[1].first.operands[1].copy())
    assert titles(function) == {"No live segment at use"}


def test_a_stale_dead_flag(function):
    function.blocks[0].last.operands[0].is_dead = True
    assert "Live range continues after dead def flag" in titles(function)


def test_a_missing_subrange(function):
    interval(function, 0).subranges.pop()
    assert titles(function) == {"No live subrange at use"}


def test_a_value_that_does_not_leave_its_block(function):
    indexes = function.analysis(LiveIntervals).indexes
    live = interval(function, 1)
    live.remove_span(live.start + 1, indexes.ends[function.blocks[0]])
    assert "Register not marked live out of predecessor" in titles(function)


@pytest.mark.parametrize(
    ("phi", "expected"),
    [
        ("%1:vreg_64 = PHI %0, %bb.0", {"Not all lanes of PHI source live at use"}),
        ("%1:vgpr_32 = PHI %0.sub1, %bb.0", set()),
    ],
)
def test_a_phi_needs_every_lane_that_it_names(phi, expected):
    head = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
    text = f"{head}    undef %0.sub1:vreg_64 = IMPLICIT_DEF\n  bb.1:\n    {phi}\n"
    function = mirkit.loads(text, triple="amdgcn", cpu="gfx900")["f"]
    function.analysis(LiveIntervals)
    assert titles(function) == expected
