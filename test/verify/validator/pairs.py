"""Functions before and after a correct pass, written by hand, and ways to break the result."""

import textwrap
from typing import NamedTuple

import mirkit

TARGETS = {
    "riscv": {"triple": "riscv64", "features": "+m,+d"},
    "x86": {"triple": "x86_64-linux-gnu"},
    "aarch64": {"triple": "aarch64"},
    "amdgpu": {"triple": "amdgcn-amd-amdhsa", "cpu": "gfx900"},
}
_AMDGPU_HEADER = "machineFunctionInfo:\n  stackPtrOffsetReg: '$sgpr32'\n"


def document(body, header="", slots=()):
    entries = "".join(
        f"  - {{ id: {n}, type: spill-slot, size: {size}, alignment: {size} }}\n"
        for n, size in enumerate(slots)
    )
    code = textwrap.dedent(body).strip("\n")
    if not code.startswith("bb."):
        code = "bb.0:\n" + textwrap.indent(code, "  ")
    stack = f"stack:\n{entries}" if slots else ""
    return (
        f"name: f\ntracksRegLiveness: true\n{header}{stack}body: |\n{textwrap.indent(code, '  ')}\n"
    )


class Pair(NamedTuple):
    target: str
    before: str
    after: str
    slots: tuple = ()
    header: str = ""

    def texts(self):
        header = self.header + (_AMDGPU_HEADER if self.target == "amdgpu" else "")
        return document(self.before, header), document(self.after, header, self.slots)

    def verdict(self, **options):
        before, after = (
            mirkit.loads(text, **TARGETS[self.target], verify=False, filename=name)
            for text, name in zip(self.texts(), ("before.mir", "after.mir"), strict=True)
        )
        return mirkit.validate(before, after, **options)[0]

    def edited(self, *edits):
        """With each text of the result, which must be there once, replaced by the next."""
        after = self.after
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert after.count(old) == 1, old
            after = after.replace(old, new)
        return self._replace(after=after)


SPILLS = Pair(
    "riscv",
    """
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = ADDI $x0, 7
    %3:gpr = SUB %0, %1
    $x10 = COPY %1
    PseudoCALL target-flags(riscv-call) &g, csr_ilp32d_lp64d, implicit-def dead $x1, implicit $x10
    %4:gpr = MUL %0, %3
    %5:gpr = SLL %4, %1
    %6:gpr = XOR %5, %2
    $x10 = COPY %6
    PseudoRET implicit $x10
    """,
    """
    liveins: $x10, $x11
    SD $x10, %stack.0, 0 :: (store (s64) into %stack.0)
    SD $x11, %stack.1, 0 :: (store (s64) into %stack.1)
    $x9 = SUB $x10, $x11
    $x10 = COPY $x11
    PseudoCALL target-flags(riscv-call) &g, csr_ilp32d_lp64d, implicit-def dead $x1, implicit $x10
    $x12 = LD %stack.0, 0
    $x10 = MUL $x9, $x12
    $x12 = LD %stack.1, 0
    $x10 = SLL $x10, $x12
    $x13 = ADDI $x0, 7
    $x10 = XOR $x10, $x13
    PseudoRET implicit $x10
    """,
    slots=(8, 8),
)

# Each turn of the loop swaps two values.
SWAP = Pair(
    "riscv",
    """
    bb.0:
      liveins: $x10, $x11, $x12
      %0:gpr = COPY $x10
      %1:gpr = COPY $x11
      %2:gpr = COPY $x12
    bb.1:
      %3:gpr = PHI %0, %bb.0, %4, %bb.1
      %4:gpr = PHI %1, %bb.0, %3, %bb.1
      %5:gpr = PHI %2, %bb.0, %6, %bb.1
      %6:gpr = ADDI %5, -1
      BNE %6, $x0, %bb.1
    bb.2:
      $x10 = COPY %3
      PseudoRET implicit $x10
    """,
    """
    bb.0:
      liveins: $x10, $x11, $x12
    bb.1:
      liveins: $x10, $x11, $x12
      $x12 = ADDI $x12, -1
      BEQ $x12, $x0, %bb.2
    bb.3:
      liveins: $x10, $x11, $x12
      $x13 = COPY $x10
      $x10 = COPY $x11
      $x11 = COPY $x13
      PseudoBR %bb.1
    bb.2:
      liveins: $x10
      PseudoRET implicit $x10
    """,
)

RELOADED = Pair(
    "riscv",
    """
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = LD %0, 0 :: (load (s64))
    SD %1, %0, 0 :: (store (s64))
    $x10 = COPY %2
    PseudoRET implicit $x10
    """,
    """
    liveins: $x10, $x11
    $x12 = LD $x10, 0 :: (load (s64))
    SD $x11, $x10, 0 :: (store (s64))
    $x10 = COPY $x12
    PseudoRET implicit $x10
    """,
)

LANES = Pair(
    "amdgpu",
    """
    liveins: $vgpr0, $vgpr1, $vgpr2
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    %2:vgpr_32 = COPY $vgpr2
    %3:vreg_64 = REG_SEQUENCE %1, %subreg.sub0, %0, %subreg.sub1
    early-clobber %4:vreg_64, dead %5:sreg_64 = V_MAD_U64_U32_e64 %2, %2, %3, 0, implicit $exec
    %6:vgpr_32 = V_SUB_U32_e32 %4.sub1, %2, implicit $exec
    %7:vreg_64 = INSERT_SUBREG %4, %6, %subreg.sub0
    GLOBAL_STORE_DWORDX2 %3, %7, 0, 0, implicit $exec :: (store (s64), addrspace 1)
    S_ENDPGM 0
    """,
    """
    liveins: $vgpr0, $vgpr1, $vgpr2
    $vgpr4 = COPY $vgpr1
    $vgpr5 = COPY $vgpr0
    SI_SPILL_V64_SAVE $vgpr4_vgpr5, %stack.0, $sgpr32, 0, implicit $exec
    early-clobber $vgpr0_vgpr1, dead $vcc = V_MAD_U64_U32_e64 $vgpr2, $vgpr2, $vgpr4_vgpr5, 0, implicit $exec
    $vgpr0 = V_SUBREV_U32_e32 $vgpr2, $vgpr1, implicit $exec
    $vgpr2_vgpr3 = SI_SPILL_V64_RESTORE %stack.0, $sgpr32, 0, implicit $exec
    GLOBAL_STORE_DWORDX2 $vgpr2_vgpr3, $vgpr0_vgpr1, 0, 0, implicit $exec :: (store (s64), addrspace 1)
    S_ENDPGM 0
    """,
    slots=(8,),
)

# The sum replaces only the lower half of a copy of %0.
UPPER_HALF = Pair(
    "x86",
    """
    liveins: $rdi, $rsi
    %0:gr64_nosp = COPY $rdi
    %1:gr64_nosp = COPY $rsi
    %0.sub_32bit = ADD32rr %0.sub_32bit, %1.sub_32bit, implicit-def dead $eflags
    $rax = COPY %0
    RET 0, $rax
    """,
    """
    liveins: $rdi, $rsi
    $rax = COPY $rdi
    $eax = ADD32rr $eax, $esi, implicit-def dead $eflags, implicit $rax, implicit-def $rax
    RET 0, $rax
    """,
)

FOLDED = Pair(
    "x86",
    """
    liveins: $edi, $esi
    %0:gr32 = COPY $edi
    %1:gr32 = COPY $esi
    %2:gr32 = SHL32ri %1, 2, implicit-def dead $eflags
    %3:gr32 = SUB32rr %0, %2, implicit-def dead $eflags
    %4:gr32 = AND32rr %3, %1, implicit-def dead $eflags
    $eax = COPY %4
    RET 0, $eax
    """,
    """
    liveins: $edi, $rsi
    MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edi
    $eax = LEA64_32r $noreg, 4, $rsi, 0, $noreg
    SUB32mr %stack.0, 1, $noreg, 0, $noreg, $eax, implicit-def dead $eflags
    $eax = COPY $esi
    $eax = AND32rm $eax, %stack.0, 1, $noreg, 0, $noreg, implicit-def dead $eflags
    RET 0, $eax
    """,
    slots=(4,),
)

ZERO_EXTENSION = Pair(
    "x86",
    """
    liveins: $rdi, $rsi
    %0:gr64_nosp = COPY $rdi
    %1:gr32 = MOV32rr %0.sub_32bit
    %2:gr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32bit
    $rax = COPY %2
    RET 0, $rax
    """,
    """
    liveins: $rdi, $rsi
    $edi = MOV32rr $edi, implicit-def $rdi
    $rax = COPY $rdi
    RET 0, $rax
    """,
    slots=(8,),
)

# A call keeps only the lower half of $q8.
HALF_PRESERVED = Pair(
    "aarch64",
    """
    liveins: $q0, $d1
    %0:fpr128 = COPY $q0
    %1:fpr64 = COPY $d1
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
    $q0 = COPY %0
    $d1 = COPY %1
    RET_ReallyLR implicit $q0, implicit $d1
    """,
    """
    liveins: $q0, $d1
    STRQui $q0, %stack.0, 0
    $d9 = COPY $d1
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
    $q0 = LDRQui %stack.0, 0
    $d1 = COPY $d9
    RET_ReallyLR implicit $q0, implicit $d1
    """,
    slots=(16,),
)

BUNDLED = Pair(
    "amdgpu",
    """
    liveins: $vgpr0_vgpr1_vgpr2
    %0:vreg_96 = COPY $vgpr0_vgpr1_vgpr2
    S_ENDPGM 0, implicit %0.sub0, implicit %0.sub2
    """,
    """
    liveins: $vgpr0_vgpr1_vgpr2
    %0:vreg_96 = COPY $vgpr0_vgpr1_vgpr2
    undef %1.sub0:vreg_96 = COPY %0.sub0 {
      internal %1.sub2:vreg_96 = COPY %0.sub2
    }
    S_ENDPGM 0, implicit %1.sub0, implicit %1.sub2
    """,
)

IMPLICIT_PART = Pair(
    "amdgpu",
    """
    liveins: $sgpr4, $sgpr5
    undef %0.sub0:sgpr_64 = COPY $sgpr4
    %0.sub1:sgpr_64 = COPY $sgpr5
    S_ENDPGM 0, implicit %0.sub1
    """,
    """
    liveins: $sgpr4, $sgpr5
    $sgpr6 = COPY $sgpr4
    $sgpr7 = COPY $sgpr5
    S_ENDPGM 0, implicit killed $sgpr6_sgpr7
    """,
)

LITERAL = Pair(
    "amdgpu",
    """
    liveins: $vgpr0, $vgpr1
    %0:vreg_64 = V_MOV_B64_PSEUDO 4294967396, implicit $exec
    %1:vgpr_32 = COPY $vgpr0
    %2:vgpr_32 = COPY $vgpr1
    %3:vgpr_32 = V_MAC_F32_e32 %1, %0.sub1, %2, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit %3
    """,
    """
    liveins: $vgpr0, $vgpr1
    $vgpr0 = V_MADMK_F32 $vgpr0, 1, $vgpr1, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit $vgpr0
    """,
)

POOLED = Pair(
    "x86",
    """
    liveins: $xmm0
    %0:vr128 = COPY $xmm0
    %1:vr128 = V_SET0
    %2:vr128 = PSUBDrr %0, %1
    $xmm0 = COPY %2
    RET 0, $xmm0
    """,
    """
    liveins: $xmm0
    $xmm0 = PSUBDrm $xmm0, $rip, 1, $noreg, %const.0, $noreg
    RET 0, $xmm0
    """,
    header="""constants:
  - { id: 0, value: '<4 x i32> zeroinitializer', alignment: 16 }
  - { id: 1, value: '<4 x i32> splat (i32 -1)', alignment: 16 }
""",
)

LANDING_PAD = Pair(
    "x86",
    """
    bb.0:
      successors: %bb.1, %bb.2
      liveins: $edi
      %0:gr32 = COPY $edi
      CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp
      JMP_1 %bb.1
    bb.1:
      RET 0
    bb.2 (landing-pad):
      liveins: $rax
      EH_LABEL <mcsymbol pad>
      %1:gr64 = COPY $rax
      MOV32mr %1, 1, $noreg, 0, $noreg, %0 :: (store (s32))
      RET 0
    """,
    """
    bb.0:
      successors: %bb.1, %bb.2
      liveins: $edi
      $ebx = COPY $edi ; saved
      CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp
      JMP_1 %bb.1
    bb.1:
      RET 0
    bb.2 (landing-pad):
      liveins: $rax, $ebx
      EH_LABEL <mcsymbol pad>
      MOV32mr $rax, 1, $noreg, 0, $noreg, $ebx :: (store (s32))
      RET 0
    """,
)

ALL = {name: pair for name, pair in globals().items() if isinstance(pair, Pair)}
