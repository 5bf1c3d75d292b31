"""For each rule, changes that it allows and changes beside them that it must not prove.

A case edits a function; the verdicts follow from what the machine does with the two.
"""

import pytest
from verify.validator.pairs import Pair

import mirkit
from mirkit import Outcome

RIGHT = {Outcome.PROVED}
WRONG = {Outcome.REFUTED}
NEVER_PROVED = {Outcome.REFUTED, Outcome.UNDECIDED}
UNKNOWN = {Outcome.UNDECIDED}
CASES = []


def cases(target, code, changes, slots=(), header=""):
    pair = Pair(target, code, code, slots, header)
    for name, (allowed, *edits) in changes.items():
        CASES.append(pytest.param(pair.edited(*edits), allowed, id=f"{target}: {name}"))


def swap(first, second):
    return first, "FIRST", second, first, "FIRST", second


def ahead_of(line, *added):
    return line, "\n    ".join([*added, line])


# Writes to a part of a register

cases(
    "x86",
    """
    liveins: $rdi, $rsi
    $rax = COPY $rdi
    RET 0, $rax
    """,
    {
        "a byte is written back": (RIGHT, *ahead_of("RET", "$al = COPY $dil, implicit $rax, implicit-def $rax")),
        "a 32-bit copy clears the upper half": (NEVER_PROVED, *ahead_of("RET", "$eax = COPY $edi")),
        "so does a 32-bit move": (NEVER_PROVED, *ahead_of("RET", "$eax = MOV32rr $edi")),
    },
)  # fmt: skip
cases(
    "aarch64",
    """
    liveins: $x1, $q1
    $x0 = COPY $x1
    $q0 = COPY $q1
    RET_ReallyLR implicit $x0, implicit $q0
    """,
    {
        "a whole register is written again": (RIGHT, *ahead_of("RET", "$x0 = COPY $x1")),
        "a copy from a pair": (UNKNOWN, *ahead_of("RET", "$x0 = COPY $x0_x1")),
        "W clears the rest of X": (NEVER_PROVED, *ahead_of("RET", "$w0 = COPY $w1")),
        "D clears the rest of Q": (NEVER_PROVED, *ahead_of("RET", "$d0 = COPY $d1")),
        "S clears the rest of Q": (NEVER_PROVED, *ahead_of("RET", "$s0 = FMOVSr $s1")),
    },
)

# Swapped operands

cases(
    "riscv",
    """
    liveins: $f10_d, $f11_d, $f12_d
    $f10_d = nofpexcept FMADD_D $f10_d, $f11_d, $f12_d, 0
    PseudoRET implicit $f10_d
    """,
    {
        "factors commute": (RIGHT, "$f10_d, $f11_d, $f12_d, 0", "$f11_d, $f10_d, $f12_d, 0"),
        "the addend does not": (NEVER_PROVED, "$f11_d, $f12_d, 0", "$f12_d, $f11_d, 0"),
    },
)
cases(
    "x86",
    """
    liveins: $eax, $ecx, $eflags
    $edx = COPY $eax
    $edx = CMOV32rr $edx, $ecx, 4, implicit $eflags
    RET 0, $edx
    """,
    {
        "CMOV commutes with its condition": (RIGHT, "COPY $eax", "COPY $ecx", "$ecx, 4", "$eax, 5"),
        "and not without": (NEVER_PROVED, "COPY $eax", "COPY $ecx", "$ecx, 4", "$eax, 4"),
    },
)
cases(
    "amdgpu",
    """
    liveins: $vgpr0, $vgpr1
    $vgpr2 = nofpexcept V_ADD_F32_e64 1, $vgpr0, 0, $vgpr1, 0, 0, implicit $mode, implicit $exec
    $vcc = V_CMP_LT_I32_e64 $vgpr1, $vgpr2, implicit $exec
    S_ENDPGM 0, implicit $vcc
    """,
    {
        "modifiers go along": (RIGHT, "1, $vgpr0, 0, $vgpr1", "0, $vgpr1, 1, $vgpr0"),
        "modifiers stay behind": (NEVER_PROVED, "1, $vgpr0, 0, $vgpr1", "1, $vgpr1, 0, $vgpr0"),
        "a comparison is reversed": (RIGHT, "LT_I32_e64 $vgpr1, $vgpr2", "GT_I32_e64 $vgpr2, $vgpr1"),
        "a comparison is not": (NEVER_PROVED, "e64 $vgpr1, $vgpr2", "e64 $vgpr2, $vgpr1"),
    },
)  # fmt: skip
cases(
    "x86",
    """
    liveins: $rdi, $rsi
    %0:gr64 = COPY $rdi
    %1:gr64 = COPY $rsi
    %0:gr64 = IMUL64rr %0, %1, implicit-def dead $eflags
    %2:gr64 = IMPLICIT_DEF
    RET 0, %0, %2
    """,
    {
        "an undefined value becomes any": (RIGHT, "IMPLICIT_DEF", "COPY %1"),
        "but not a register that may be missing": (UNKNOWN, "IMPLICIT_DEF", "COPY $r29"),
        "a tie is opened again": (UNKNOWN, "rr %0, %1", "rr %1, %0"),
    },
)
cases(
    "riscv",
    """
    liveins: $x11
    $x10 = ADDI $x0, 4
    PseudoRET implicit $x10
    """,
    {"a register in place of zero": (WRONG, "$x0", "$x11")},
)

# Conventions

cases(
    "riscv",
    """
    liveins: $x11, $x12
    $x9 = COPY $x12
    $x10 = COPY $x11
    PseudoCALL target-flags(riscv-call) &g, csr_ilp32d_lp64d, implicit-def dead $x1, implicit $x10
    $x10 = COPY $x9
    PseudoRET implicit $x10
    """,
    {
        "another callee-saved register": (RIGHT, "$x9 =", "$x18 =", "COPY $x9", "COPY $x18"),
        "an argument in another register": (NEVER_PROVED, "$x1, implicit $x10", "$x1, implicit $x11"),
        "a result in another register": (NEVER_PROVED, "PseudoRET implicit $x10", "PseudoRET implicit $x9"),
        "a result is dropped": (NEVER_PROVED, "PseudoRET implicit $x10", "PseudoRET"),
        "a mask that claims more": (NEVER_PROVED, "csr_ilp32d_lp64d", "csr_interrupt"),
        "the call overwrites its return address": (NEVER_PROVED, "$x9 =", "$x1 =", "COPY $x9", "COPY $x1", "implicit-def dead $x1, ", ""),
        "a call hides that it does": (NEVER_PROVED, "implicit-def dead $x1, ", ""),
        "an argument that is 'internal'": (NEVER_PROVED, "$x1, implicit $x10", "$x1, implicit internal $x10"),
        "one that is 'early-clobber'": (NEVER_PROVED, "$x1, implicit $x10", "$x1, implicit early-clobber $x10"),
        "the thread pointer as scratch": (NEVER_PROVED, "$x10 = COPY $x11", "$x4 = COPY $x11\n    $x10 = COPY $x4"),
        "even if it is put back": (NEVER_PROVED, *ahead_of("$x10 = COPY $x11", "$x5 = COPY $x2", "$x2 = COPY $x11", "$x2 = COPY $x5")),
    },
)  # fmt: skip

# Accesses to memory, and flags

cases(
    "x86",
    """
    liveins: $rdi, $xmm1
    $xmm2 = MOVUPSrm $rdi, 1, $noreg, 0, $noreg :: (load (s128), align 4)
    $xmm1 = PADDDrr $xmm1, $xmm2
    $eax = MOV32rm $rdi, 1, $noreg, 16, $noreg :: (volatile load (s32))
    $eax = nsw ADD32ri $eax, 3, implicit-def dead $eflags
    MOV32mr $rdi, 1, $noreg, 20, $noreg, $eax :: (store release (s32))
    RET 0, $xmm1
    """,
    {
        "a flag is dropped": (RIGHT, "nsw ", ""),
        "a flag is added": (UNKNOWN, "nsw", "nuw nsw"),
        "an opcode that needs alignment": (UNKNOWN, "MOVUPSrm", "MOVAPSrm"),
        "folded into one that does": (UNKNOWN, "PADDDrr $xmm1, $xmm2", "PADDDrm $xmm1, $rdi, 1, $noreg, 0, $noreg :: (load (s128), align 4)"),
        "alignment is claimed": (UNKNOWN, "align 4", "align 16"),
        "a narrower load": (NEVER_PROVED, "$xmm2 = MOVUPSrm", "$xmm2 = MOVSDrm"),
        "no longer volatile": (NEVER_PROVED, "volatile ", ""),
        "no longer atomic": (WRONG, "release ", ""),
        "a weaker ordering": (NEVER_PROVED, "release", "monotonic"),
        "a narrower scope": (NEVER_PROVED, "release", 'syncscope("singlethread") release'),
        "invariance is claimed": (UNKNOWN, "(load (s128)", "(invariant load (s128)"),
    },
)  # fmt: skip

_LOAD = "$x12 = LD $x10, 8 :: (load (s64))"
_NEAR, _FAR = "SD $x11, $x10, 0 :: (store (s64))", "SD $x11, $x10, 16 :: (store (s64))"
_OVER, _OTHER = "SW $x11, $x10, 12 :: (store (s32))", "SD $x10, $x11, 0 :: (store (s64))"
cases(
    "riscv",
    f"""
    liveins: $x10, $x11
    {_OTHER}
    {_NEAR}
    {_LOAD}
    {_FAR}
    {_OVER}
    PseudoRET implicit $x12
    """,
    {
        "a load sinks past other bytes": (RIGHT, *swap(_LOAD, _FAR)),
        "a load rises past other bytes": (RIGHT, *swap(_LOAD, _NEAR)),
        "a load sinks past its own": (WRONG, _LOAD, "", *ahead_of("PseudoRET", _LOAD)),
        "a load passes another pointer": (WRONG, _LOAD, "", *ahead_of(_OTHER, _LOAD)),
        "stores apart change places": (RIGHT, *swap(_FAR, _OVER)),
        "stores that may meet do": (UNKNOWN, *swap(_OTHER, _NEAR)),
    },
)
cases(
    "riscv",
    """
    bb.0:
      liveins: $x10, $x11
      %0:gpr = COPY $x10
      %1:gpr = LD %0, 0 :: (load (s64))
      BEQ $x11, $x0, %bb.2
    bb.1:
      %2:gpr = LD %0, 8 :: (load (s64))
      PseudoRET implicit %1, implicit %2
    bb.2:
      PseudoRET
    """,
    {
        "a load sinks into a branch": (RIGHT, "%1:gpr = LD %0, 0 :: (load (s64))", "", "%2:gpr", "%1:gpr = LD %0, 0 :: (load (s64))\n      %2:gpr"),
        "a load rises above its guard": (UNKNOWN, "%2:gpr = LD %0, 8 :: (load (s64))", "", "BEQ", "%2:gpr = LD %0, 8 :: (load (s64))\n      BEQ"),
    },
)  # fmt: skip
_LOCAL = "SD $x11, %stack.0, 0 :: (store (s64) into %stack.0)"
_SECOND = "$x13 = LD $x10, 0 :: (load (s64))"
for first_line, allowed in ("$x10 = ADDI $x11, 0", RIGHT), ("$x10 = ADDI %stack.0, 0", UNKNOWN):
    cases(
        "riscv",
        f"""
    liveins: $x11
    {first_line}
    {_LOCAL}
    {_LOAD}
    {_SECOND}
    PseudoRET implicit $x12, implicit $x13
    """,
        {
            f"loads pass a local's store, after {first_line}": (
                allowed,
                *swap(_LOCAL, _SECOND),
            )
        },
        header="stack:\n  - { id: 0, size: 16, alignment: 8 }\n",
    )

# Spill slots

_COPY = "$rax = COPY $rdi"


def through(address, opcode="MOV64"):
    return _COPY, f"{opcode}mr {address}, $rdi\n    $rax = {opcode}rm {address}"


cases(
    "x86",
    f"""
    liveins: $rdi, $rsi
    {_COPY}
    RET 0, $rax
    """,
    {
        "a spill and a reload": (RIGHT, *through("%stack.0, 1, $noreg, 0, $noreg")),
        "with an index": (NEVER_PROVED, *through("%stack.0, 1, $rsi, 0, $noreg")),
        "with a segment": (NEVER_PROVED, *through("%stack.0, 1, $noreg, 0, $fs")),
        "beyond the slot's end": (NEVER_PROVED, *through("%stack.0, 1, $noreg, 4, $noreg")),
        "in a slot that is too small": (NEVER_PROVED, *through("%stack.1, 1, $noreg, 0, $noreg")),
    },
    slots=(8, 4),
)
_SAVE = "SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0, implicit $exec"
_RESTORE = "$vgpr1 = SI_SPILL_V32_RESTORE %stack.0, {}, implicit $exec"
cases(
    "amdgpu",
    """
    liveins: $vgpr0, $sgpr4
    $vgpr1 = COPY $vgpr0
    S_ENDPGM 0, implicit $vgpr1
    """,
    {
        name: (allowed, "$vgpr1 = COPY $vgpr0", "\n    ".join(lines))
        for name, (allowed, *lines) in {
            "a spill and a reload": (RIGHT, _SAVE, _RESTORE.format("$sgpr32, 0")),
            "a reload by another base": (NEVER_PROVED, _SAVE, _RESTORE.format("$sgpr4, 0")),
            "a reload at another offset": (NEVER_PROVED, _SAVE, _RESTORE.format("$sgpr32, 4")),
            "a VGPR goes through an SGPR": (NEVER_PROVED, "$sgpr5 = COPY $vgpr0", "$vgpr1 = COPY $sgpr5"),
        }.items()
    },
    slots=(4,),
)  # fmt: skip

# Threads

_NARROW = "$sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $sgpr4_sgpr5, implicit-def $exec, implicit-def dead $scc, implicit $exec"
_FOR_ALL, _FOR_SOME = (f"$vgpr{n} = V_MOV_B32_e32 {n}, implicit $exec" for n in (1, 2))
_UNIFORM = "$sgpr8 = S_MOV_B32 9"
cases(
    "amdgpu",
    f"""
    liveins: $vgpr2, $sgpr4_sgpr5
    {_UNIFORM}
    {_FOR_ALL}
    {_NARROW}
    {_FOR_SOME}
    $exec = S_MOV_B64 $sgpr6_sgpr7
    S_ENDPGM 0, implicit $vgpr1, implicit $vgpr2, implicit $sgpr8
    """,
    {
        "a scalar write passes exec": (RIGHT, _UNIFORM, "", *ahead_of(_FOR_SOME, _UNIFORM)),
        "a vector write reaches fewer threads": (NEVER_PROVED, *swap(_FOR_ALL, _NARROW)),
        "a vector write reaches more": (NEVER_PROVED, *swap(_FOR_SOME, _NARROW)),
    },
)
cases(
    "amdgpu",
    """
    bb.0:
      liveins: $vgpr0
      %0:vgpr_32 = COPY $vgpr0
      %1:sreg_32 = S_MOV_B32 0
      %2:sreg_64 = S_MOV_B64 0
    bb.1:
      %3:sreg_32 = PHI %1, %bb.0, %5, %bb.1
      %4:sreg_64 = PHI %2, %bb.0, %8, %bb.1
      %5:sreg_32 = S_ADD_I32 %3, 1, implicit-def dead $scc
      %6:vgpr_32 = COPY %5, implicit $exec
      %7:sreg_64 = V_CMP_GE_U32_e64 %5, %0, implicit $exec
      %8:sreg_64 = SI_IF_BREAK %7, %4, implicit-def dead $scc
      SI_LOOP %8, %bb.1, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
    bb.2:
      SI_END_CF %8, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
      $vgpr0 = COPY %6
      S_ENDPGM 0, implicit $vgpr0
    """,
    {
        "a count is read in the loop": (RIGHT, "e64 %5, %0", "e64 %6, %0"),
        "a count is read after threads have left": (NEVER_PROVED, "COPY %6", "COPY %5"),
    },
)


@pytest.mark.parametrize(("pair", "allowed"), CASES)
def test_a_change_gets_its_verdict(pair, allowed):
    verdict = pair.verdict()
    assert verdict.outcome in allowed, str(verdict)
    assert "the verifier says" not in str(verdict).splitlines()[0]


def verdict_of(before, after):
    modules = (mirkit.loads(text, triple="riscv64", verify=False) for text in (before, after))
    return mirkit.validate(*modules)[0]


_TWO_VALUES = Pair(
    "riscv",
    """
    liveins: $x10, $x11
    PseudoRET implicit $x10, implicit $x11
    """,
    """
    liveins: $x10, $x11
    SD $x10, %stack.0, 0
    SD $x11, %stack.1, 0
    $x10 = LD %stack.0, 0
    $x11 = LD %stack.1, 0
    PseudoRET implicit $x10, implicit $x11
    """,
    slots=(8, 8),
)


@pytest.mark.parametrize(("offset", "allowed"), [(-8, RIGHT), (-12, UNKNOWN), (-16, UNKNOWN)])
def test_slots_that_have_their_places_must_not_overlap(offset, allowed):
    before, after = _TWO_VALUES.texts()
    after = after.replace("id: 0,", "id: 0, offset: -16,")
    after = after.replace("id: 1,", f"id: 1, offset: {offset},")
    assert verdict_of(before, after).outcome in allowed


@pytest.mark.parametrize(
    "key", ["failsVerification: true", "failedISel: true", "exposesReturnsTwice: true"]
)
def test_no_header_key_hides_a_fault(key):
    before, after = _TWO_VALUES.edited("LD %stack.1, 0", "LD %stack.1").texts()
    assert verdict_of(before, f"{key}\n{after}").outcome in NEVER_PROVED


@pytest.mark.parametrize(("features", "allowed"), [("+m,+m", RIGHT), ("+m,+v", UNKNOWN)])
def test_features_are_compared_by_what_they_turn_on(features, allowed):
    module = '--- |\n  define void @f() "target-features"="{}" {{ ret void }}\n...\n---\n'
    before, after = _TWO_VALUES.texts()
    verdict = verdict_of(module.format("+m") + before, module.format(features) + after)
    assert verdict.outcome in allowed


def test_liveness_may_not_be_given_up():
    before, after = _TWO_VALUES.texts()
    verdict = verdict_of(before, after.replace("Liveness: true", "Liveness: false"))
    assert verdict.outcome is Outcome.UNDECIDED


def test_a_proof_without_memory_is_undecided(monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("mirkit.verify.validator.prove", exhaust)
    verdict = _TWO_VALUES.verdict()
    assert verdict.outcome is Outcome.UNDECIDED
    assert "out of memory" in str(verdict)
