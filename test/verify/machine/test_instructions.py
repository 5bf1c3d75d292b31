"""Operands, the opcodes that all targets share, and the generic opcodes."""


def test_operand_roles(expect):
    expect(
        """
        bb.0:
          $eax = MOV32ri ; ! Too few operands
          $eax = MOV32ri 1, 2 ; ! Extra explicit operand on non-variadic instruction
          MOV32ri undef $eax, 1 ; ! Explicit definition marked as use
          $eax = MOV32rr 1 ; ! Expected a register operand.
          $eax = MOV32ri $eax ; ! Expected a non-register operand.
          $ecx = NOT32r $eax ; ! Tied physical registers must match.
          $rax = MOV32ri 1 ; ! Illegal physical register for instruction
          %0:gr64 = MOV32ri 1 ; ! Illegal virtual register for instruction
          undef %1:gr32 = MOV32ri 1 ; ! Undef virtual register def operands require a subregister
          %2:gr64 = COPY %1.sub_32bit ; ! Invalid subregister index for virtual register
          %3:gr8 = COPY %1.sub_8bit_hi ; ! Invalid register class for subregister index
          renamable $rsp = COPY $rax ; ! isRenamable set on reserved register
          $eax = MOV32ri 1 :: (load (s32)) ; ! Missing mayLoad flag
        """,
        "x86_64",
    )


def test_sub_register_instructions(expect):
    expect(
        """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
          %1:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0, %subreg.sub1
          %2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0 ; ! Invalid number of operands for REG_SEQUENCE
          %3:vreg_64 = REG_SEQUENCE %0, 0 ; ! Invalid subregister index operand for REG_SEQUENCE
          %4:vreg_64 = INSERT_SUBREG %1, %1, %subreg.sub0 ; ! INSERT_SUBREG expected inserted value to have equal or lesser size than the subreg it was inserted into
          %5:vreg_64 = COPY_LANEMASK %1, lanemask(0xF) ; ! COPY_LANEMASK cannot be used to do full copy
        """,
        "amdgcn",
    )


def test_inline_assembly(expect):
    expect("""
    bb.0:
      INLINEASM &"", 1, 10, def $x10
      INLINEASM &"", 1, 18, def $x10 ; ! Missing operands in last group
      INLINEASM &"", 1, 9, $x10, $x10 ; ! Expected implicit register after groups
      INLINEASM &"", 256 ; ! Unknown asm flags
    """)


def test_convergence_tokens(expect):
    body = """
    bb.0:
      %0:sgpr_64 = CONVERGENCECTRL_ANCHOR
      %1:sgpr_64 = CONVERGENCECTRL_ANCHOR
      S_BARRIER implicit %0
      S_BARRIER implicit %1 ; ! Convergence region is not well-nested.
    bb.1:
      %2:sgpr_64 = CONVERGENCECTRL_LOOP %0
      S_BARRIER implicit %2
      S_BARRIER implicit %0 ; ! Convergence token used by an instruction other than llvm.experimental.convergence.loop in a cycle that does not contain the token's definition.
      S_BRANCH %bb.1
    """
    expect(body, "amdgcn")


VALUES = """
bb.0:
  %i:_(s32) = G_IMPLICIT_DEF
  %l:_(s64) = G_IMPLICIT_DEF
  %p:_(p0) = G_IMPLICIT_DEF
  %v:_(<2 x s32>) = G_IMPLICIT_DEF
"""


def expect_generic(expect, lines):
    expect(VALUES + "".join(f"  {line.strip()}\n" for line in lines.splitlines()), "aarch64")


def test_generic_scalars(expect):
    expect_generic(
        expect,
        """
        %0:_(s32) = G_ADD %i, %l ; ! Type mismatch in generic instruction
        %1:_(s32) = G_CONSTANT i64 1 ; ! inconsistent constant size
        %2:_(s32) = G_SEXT %l ; ! Generic extend has destination type no larger than source
        %3:_(s16) = G_TRUNC %v ; ! operand types must be all-vector or all-scalar
        %4:_(s64) = G_BITCAST %p ; ! bitcast cannot convert between pointers and other types
        %5:_(s64) = G_INTTOPTR %l ; ! inttoptr result type must be a pointer
        %6:_(s1) = G_ICMP intpred(eq), %v, %v ; ! Generic vector icmp/fcmp must preserve number of lanes
        %7:_(s32) = G_SEXT_INREG %i, 32 ; ! G_SEXT_INREG size must be less than source bit width
        %8:_(p0) = G_UMIN %p, %p ; ! Generic smin/smax/umin/umax does not support pointer operands
        %9:_(s32) = COPY %l ; ! Copy Instruction is illegal with mismatching types
        $w0 = COPY %l ; ! Copy Instruction is illegal with mismatching sizes
        $d0 = COPY %v
        """,
    )


def test_generic_vectors(expect):
    expect_generic(
        expect,
        """
        %0:_(s128) = G_MERGE_VALUES %i, %i ; ! G_MERGE_VALUES result size is inconsistent
        %1:_(<3 x s32>) = G_BUILD_VECTOR %i, %i ; ! G_BUILD_VECTOR must have an operand for each element
        %2:_(s32) = G_EXTRACT %l, 33 ; ! extract reads past end of register
        %3:_(s32) = G_EXTRACT %l, 32
        %4:_(<2 x s32>) = G_SHUFFLE_VECTOR %v, %v, shufflemask(3, 4) ; ! Out of bounds shuffle index
        %5:_(s32) = G_EXTRACT_VECTOR_ELT %v, %i ; ! Index type must match VectorIdxTy
        %6:_(<2 x s32>) = G_SPLAT_VECTOR %i ; ! Destination type must be a scalable vector
        %7:_(s32), %8:_(s32) = G_UNMERGE_VALUES %v
        """,
    )


def test_generic_memory(expect):
    expect_generic(
        expect,
        """
        %0:_(s32) = G_LOAD %p :: (load (s64)) ; ! load memory size cannot exceed result size
        %1:_(s32) = G_SEXTLOAD %p :: (load (s32)) ; ! Generic extload must have a narrower memory type
        G_STORE %i, %l :: (store (s32)) ; ! Generic memory instruction must access a pointer
        G_STORE %i, %p :: (store acquire (s32)) ; ! atomic store cannot use acquire ordering
        %2:_(p0) = G_PTR_ADD %p, %i ; ! gep offset operand must match index size for address space
        G_MEMCPY %p, %p, %l, 0 :: (store (s32)), (load (s8)) ; ! inconsistent memory operand sizes
        G_PREFETCH %p, 0, 4, 0 ; ! locality operand must be an immediate 0-3
        G_INTRINSIC intrinsic(@llvm.trap) ; ! G_INTRINSIC used with intrinsic that accesses memory
        """,
    )
