"""The targets' own rules."""


def test_amdgpu_before_gfx10(expect):
    body = """
    bb.0:
      $vgpr0 = V_ADD_U32_e64 $sgpr0, $sgpr0, 0, implicit $exec
      $vgpr0 = V_ADD_U32_e64 $sgpr0, 1065353216, 0, implicit $exec
      $vgpr0 = V_ADD_U32_e64 $sgpr0, $sgpr1, 0, implicit $exec ; ! VOP* instruction violates constant bus restriction
      $vgpr0 = V_CNDMASK_B32_e32 $sgpr0, $vgpr0, implicit $vcc, implicit $exec ; ! VOP* instruction violates constant bus restriction
      $vgpr0 = V_ADD_U32_e64 65, $vgpr0, 0, implicit $exec ; ! VOP3 instruction uses literal
      $sgpr0 = S_AND_B32 100, 101, implicit-def $scc ; ! SOP2/SOPC instruction requires too many immediate constants
      $sgpr0 = S_AND_B32 100, %stack.0, implicit-def $scc
      $sgpr0 = S_MOVK_I32 32768 ; ! invalid immediate for SOPK instruction
      $vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr0, 256, 15, 15, 0, implicit $exec ; ! Invalid dpp_ctrl value
      $vgpr0 = V_MOV_B32_sdwa 0, $vgpr0, 0, 7, 0, 6, implicit $exec ; ! Invalid SDWA selection
      $vgpr0 = V_MOV_B32_sdwa 0, $vgpr0, 0, 5, 2, 6, implicit $exec ; ! Dst register should have tied register
    """
    expect(body, "amdgcn", "gfx900", header="stack: [{id: 0, size: 4}]")


def test_amdgpu_since_gfx10(expect):
    body = """
    bb.0:
      $vgpr0 = V_ADD_U32_e64 $sgpr0, 65, 0, implicit $exec
      $vgpr0 = V_ADD_U32_e64 66, 65, 0, implicit $exec ; ! VOP2/VOP3 instruction uses more than one literal
      $vgpr0_vgpr1 = V_LSHLREV_B64_e64 $sgpr0, $sgpr2_sgpr3, implicit $exec ; ! VOP* instruction violates constant bus restriction
    """
    expect(body, "amdgcn", "gfx1030", header="")


def test_amdgpu_copy_to_a_scalar_register_after_ssa(expect):
    body = "bb.0:\n  $sgpr0 = COPY $vgpr0 ; ! illegal copy from vector register to SGPR\n"
    expect(body, "amdgcn", header="isSSA: false")


def test_riscv(expect):
    body = """
    bb.0:
      $x10 = ADDI $x0, -2048
      $x10 = ADDI $x0, 2048 ; ! Invalid immediate
      $x10 = SLLI $x0, 32 ; ! Invalid immediate
      $f0_f = FADD_S $f0_f, $f0_f, 7, implicit $frm
    """
    expect(body, "riscv32", features="+f", header="")


def test_aarch64(expect):
    body = """
    bb.0:
      $x0 = LDRXui $sp, 4095
      $x0 = LDRXui $sp, 4096 ; ! Unexpected immediate on load/store instruction
      $x0 = LDRXui %stack.0, 4096
      %0:_(p0) = G_ADD_LOW $x0, &table
      STPXi $x0, $x1, $sp, -65 ; ! Unexpected immediate on load/store instruction
    """
    expect(body, "aarch64", header="stack: [{id: 0, size: 4}]")


def test_aarch64_reserves_the_frame_pointer_until_the_call_frame_is_known(expect):
    expect("bb.0:\n  $x0 = COPY $fp\n", "aarch64")
    header = "tracksRegLiveness: true\nframeInfo: {maxCallFrameSize: 0}"
    body = "bb.0:\n  $x0 = COPY $fp ; ! Using an undefined physical register\n"
    expect(body, "aarch64", header=header)


def test_a_copy_of_a_lane_mask_as_one_bit(expect):
    expect("bb.0:\n  %0:_(s1) = COPY $sgpr4_sgpr5\n", "amdgcn", "gfx900", header="")


def test_x86(expect):
    body = """
    bb.0:
      $eax = MOV32rm $rdi, 3, $rsi, 0, $noreg ; ! Scale factor in address must be 1, 2, 4 or 8
      $eax = MOV32rm $rdi, 1, $noreg, 2147483648, $noreg ; ! Displacement in address must fit into 32-bit signed integer
    """
    expect(body, "x86_64", header="")


def test_the_halves_of_a_dual_issue_instruction_share_the_bus(expect):
    body = """
    bb.0:
      $vgpr0, $vgpr1 = V_DUAL_MUL_F32_e32_X_MUL_F32_e32_gfx11 $sgpr0, $vgpr2, $sgpr1, $vgpr3, implicit $mode, implicit $exec
      $vgpr0, $vgpr1 = V_DUAL_MUL_F32_e32_X_MUL_F32_e32_gfx11 99, $vgpr2, 99, $vgpr3, implicit $mode, implicit $exec
      $vgpr0, $vgpr1 = V_DUAL_MUL_F32_e32_X_MUL_F32_e32_gfx11 99, $vgpr2, 98, $vgpr3, implicit $mode, implicit $exec ; ! VOP2/VOP3 instruction uses more than one literal
      $vgpr0, $vgpr1 = V_DUAL_FMAMK_F32_X_MUL_F32_e32_gfx11 $sgpr0, 99, $vgpr2, $sgpr1, $vgpr3, implicit $mode, implicit $exec ; ! VOP* instruction violates constant bus restriction
    """
    expect(body, "amdgcn", "gfx1100", header="")


def test_the_size_of_an_image_address(expect):
    rest = "$sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7, 1"
    end = "0, 0, 0, implicit $exec :: (load (s32))"
    body = f"""
    bb.0:
      $vgpr0 = IMAGE_LOAD_V1_V2_gfx10 $vgpr0_vgpr1, {rest}, 1, 0, 0, 0, 0, {end}
      $vgpr0 = IMAGE_LOAD_V1_V2_gfx10 $vgpr0_vgpr1, {rest}, 2, 0, 0, 0, 0, {end} ; ! bad vaddr size
      $vgpr0 = IMAGE_LOAD_V1_V2_gfx10 $vgpr0_vgpr1, {rest}, 2, 0, 0, 0, 1, {end}
      $vgpr0 = IMAGE_LOAD_MIP_V1_V2_gfx10 $vgpr0_vgpr1, {rest}, 1, 0, 0, 0, 0, {end} ; ! bad vaddr size
    """
    expect(body, "amdgcn", "gfx1030", header="")


def test_amdgpu_operands_that_must_be_certain_registers(expect):
    body = """
    bb.0:
      $vgpr0 = V_MOV_B32_sdwa 0, 1, 0, 6, 0, 6, implicit $exec ; ! Only reg allowed as operands in SDWA instructions on GFX9+
      %0:_(p5) = G_IMPLICIT_DEF
      %1:_(p5) = G_AMDGPU_WAVE_ADDRESS %0 ; ! pseudo expects only physical SGPRs
      %2:_(p5) = G_AMDGPU_WAVE_ADDRESS $sgpr32
    """
    expect(body, "amdgcn", "gfx900", header="")


def test_gfx1250(expect):
    body = """
    bb.0:
      $vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, 2048, implicit $exec
      $vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 2048, implicit $exec ; ! Instruction does not support offset scaling
      $sgpr0 = S_MOV_B32 $src_flat_scratch_base_hi
      $sgpr0_sgpr1 = S_LSHL_B64 1, $src_flat_scratch_base_hi, implicit-def $scc ; ! Instruction cannot read flat_scratch_base_hi
    """
    expect(body, "amdgcn", "gfx1250", header="")
