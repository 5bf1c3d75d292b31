"""The miscompiles of llc 22 that docs/llc-differences.md lists. Each comment says what is right."""

import subprocess

import pytest
from external.stand_in import needs_llvm

from mirkit import Outcome, loads, validate

BUGS = {
    # Bit 32 is the sign, so the high half cannot come from the low one alone.
    "a wide sign extension": (
        "amdgcn gfx900 regbankselect",
        """
        %x:_(s64) = COPY $vgpr0_vgpr1
        %r:_(s64) = G_SEXT_INREG %x, 33
        $vgpr0_vgpr1 = COPY %r
        SI_RETURN implicit $vgpr0_vgpr1
        """,
    ),
    # Both registers are swapped, not undefined.
    "a swap that defines a pair": (
        "amdgcn gfx900 si-shrink-instructions",
        """
        $vgpr2 = V_MOV_B32_e32 $vgpr0, implicit $exec
        $vgpr0 = V_MOV_B32_e32 $vgpr1, implicit $exec
        $vgpr1 = V_MOV_B32_e32 killed $vgpr2, implicit $exec, implicit-def $vgpr0_vgpr1
        SI_RETURN implicit $vgpr0, implicit $vgpr1
        """,
    ),
    # The result is 1.
    "a copy through a live register": (
        "amdgcn gfx908 postrapseudos",
        """
        $vgpr63 = V_MOV_B32_e32 1, implicit $exec
        $sgpr4 = S_MOV_B32 2
        $agpr0 = COPY $sgpr4
        $vgpr0 = V_MOV_B32_e32 $vgpr63, implicit $exec
        SI_RETURN implicit $vgpr0, implicit $agpr0
        """,
    ),
    # A rotation by 0 gives x. Then both shifts give x, and are not disjoint.
    "a rotation": (
        "riscv64 generic-rv64 legalizer",
        """
        %x:_(s64) = COPY $x10
        %n:_(s64) = COPY $x11
        %r:_(s64) = G_ROTL %x, %n
        $x10 = COPY %r
        PseudoRET implicit $x10
        """,
    ),
    # The mask of byte 3 is 0xff000000, with no sign.
    "a byte swap": (
        "riscv64 generic-rv64 legalizer",
        """
        %x:_(s64) = COPY $x10
        %r:_(s64) = G_BSWAP %x
        $x10 = COPY %r
        PseudoRET implicit $x10
        """,
    ),
    # The middle byte is reversed in place.
    "three bytes reversed": (
        "riscv32 generic-rv32 legalizer",
        """
        %x:_(s32) = COPY $x10
        %t:_(s24) = G_TRUNC %x
        %b:_(s24) = G_BITREVERSE %t
        %r:_(s32) = G_ZEXT %b
        $x10 = COPY %r
        PseudoRET implicit $x10
        """,
    ),
    # The second lane starts at bit 63.
    "narrow lanes in memory": (
        "aarch64 generic legalizer",
        """
        %p:_(p0) = COPY $x0
        %k:_(s64) = G_CONSTANT i64 6
        %v:_(<4 x s64>) = G_BUILD_VECTOR %k, %k, %k, %k
        G_STORE %v, %p :: (store (<4 x s63>), align 16)
        RET_ReallyLR
        """,
    ),
    # -0.0 is not less than 0.0, so it is the result.
    "a maximum": (
        "aarch64 generic aarch64-prelegalizer-combiner",
        """
        %a:_(s64) = COPY $d0
        %z:_(s64) = G_FCONSTANT double 0.0
        %x:_(s64) = G_FMUL %a, %z
        %c:_(s1) = G_FCMP floatpred(olt), %x, %z
        %r:_(s64) = G_SELECT %c, %z, %x
        $d0 = COPY %r
        RET_ReallyLR implicit $d0
        """,
    ),
    # -(x * 0.0 + -0.0) is -0.0 for a positive x. FNMADD adds -0.0 and 0.0, which gives 0.0.
    "a negated fused sum": (
        "aarch64 generic regbankselect,instruction-select",
        """
        %x:_(s64) = COPY $d0
        %y:_(s64) = G_FCONSTANT double 0.0
        %z:_(s64) = G_FNEG %y
        %s:_(s64) = G_FMA %x, %y, %z
        %r:_(s64) = G_FNEG %s
        $d0 = COPY %r
        RET_ReallyLR implicit $d0
        """,
    ),
    # The high half is 0.
    "a zero lane": (
        "aarch64 generic aarch64-mi-peephole-opt",
        """
        %p:gpr64common = COPY $x0
        %low:fpr64 = LDRDui %p, 0 :: (load (s64))
        %any:fpr128 = IMPLICIT_DEF
        %wide:fpr128 = INSERT_SUBREG %any, %low, %subreg.dsub
        %half:fpr64 = MOVID 0
        %other:fpr128 = IMPLICIT_DEF
        %zero:fpr128 = INSERT_SUBREG %other, %half, %subreg.dsub
        %r:fpr128 = INSvi64lane %wide, 1, %zero, 0
        $q0 = COPY %r
        RET_ReallyLR implicit $q0
        """,
    ),
}
LIVE_INS = {"amdgcn": "$vgpr0, $vgpr1", "aarch64": "$x0, $d0"}


@needs_llvm
@pytest.mark.parametrize(("command", "body"), BUGS.values(), ids=BUGS)
def test_llcs_result_is_refuted(command, body):
    triple, cpu, passes = command.split()
    header = f"name: f\ntracksRegLiveness: true\nlegalized: {str('bank' in passes).lower()}"
    live_ins = LIVE_INS.get(triple, "$x10, $x11")
    before = f"---\n{header}\nbody: |\n  bb.0:\n        liveins: {live_ins}{body}\n...\n"
    llc = ["llc-22", "-x=mir", f"-mtriple={triple}", f"-mcpu={cpu}", f"-run-pass={passes}"]
    after = subprocess.run(llc, input=before, text=True, capture_output=True, check=True).stdout
    (verdict,) = validate(*(loads(each, triple=triple, cpu=cpu) for each in (before, after)))
    assert verdict.outcome is Outcome.REFUTED, str(verdict)
