"""Changes that keep every value for now, and make a later pass of llc go wrong."""

import pytest
from execute.test_running import module

import mirkit

CODE = """
    liveins: $x0, $x1
    %0:gpr64 = COPY $x0
    $x8 = ORRXrs $xzr, $x1, 0
    $x9 = ORRXrs $xzr, $x1, 0
    bb.1:
    liveins: $x8
    $x0 = ADDXrr %0, $x8
    BL @g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp, implicit $x0
    RET_ReallyLR
"""


def outcome(after):
    header, ir = "tracksRegLiveness: true", "declare void @g(i64)"
    sides = (
        module(each, "void @f(i64 %a, i64 %b)", triple="aarch64", header=header, ir=ir)
        for each in (CODE, after)
    )
    return mirkit.validate(*sides)[0].outcome


# Only values prove this, so each change below gets past structure with it.
REWRITTEN = CODE.replace("ADDXrr %0, $x8", "MADDXrrr $xzr, $xzr, %0\n$x0 = ADDXrr $x0, $x8")


def test_the_rewrite_alone_is_proved():
    assert outcome(REWRITTEN) is mirkit.Outcome.PROVED


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (", implicit $x0", ""),
        ("implicit $x0", "implicit undef $x0"),
        ("COPY $x0", "COPY $x0_x1"),
        ("COPY $x0", "COPY undef $x0"),
        ("ADDXrr $x0, $x8", "ADDXrr $x0, undef $x8"),
        ("$x8 = ORR", "dead $x8 = ORR"),
        ("$x9 = ORRXrs $xzr, $x1, 0", "$x9 = ORRXrs $xzr, $x1, 0, implicit-def $x8"),
    ],
)
def test_it_is_not_proved(old, new):
    assert outcome(REWRITTEN.replace(old, new)) is not mirkit.Outcome.PROVED
