"""The spellings of operand names, which LLVM's libraries only number.

Each line gives an opcode and the names of its operands, with `_` for one that an earlier line has
named. LLVM tells which operands of all other opcodes have the same names.
"""

EXAMPLES = {
    "amdgpu": """
        BUFFER_ATOMIC_ADD_ADDR64_RTN vdata vdata_in vaddr srsrc soffset offset cpol
        TBUFFER_LOAD_FORMAT_D16_XYZW_ADDR64 _ _ _ _ _ format _ swz
        CLUSTER_LOAD_ASYNC_TO_LDS_B128_SADDR vdst saddr
        DS_BVH_STACK_PUSH8_POP1_RTN_B32 _ addr addr_in data0 data1
        DS_PARAM_LOAD _ attr attrchan waitvdst waitvsrc
        DS_READ2ST64_B32 _ _ offset0 offset1 gds
        EXP tgt src0 src1 src2 src3 vm compr en
        FPTRUNC_ROUND_F16_F32_PSEUDO_t16_e64 _ src0_modifiers _ clamp omod op_sel round
        G_SI_CALL dst _ callee
        SI_BLOCK_SPILL_V1024_RESTORE _ _ _ _ mask
        SI_CS_CHAIN_TC_W32_DVGPR _ _ fpdiff exec numvgprs fbexec fbcallee
        SI_INDIRECT_DST_V1 _ src idx _ val
        SI_SPILL_S1024_RESTORE data
        SI_TCRETURN_GFX_WholeWave orig_exec
        S_ADDK_I32 sdst _ simm16
        S_ATC_PROBE_BUFFER_IMM sdata sbase
        S_BITSET0_B32 _ _ sdst_in
        S_FMAAK_F32 _ _ _ imm
        V_ADD3_U32_e64_dpp _ old _ _ _ dpp_ctrl row_mask bank_mask bound_ctrl
        V_ADD3_U32_e64_dpp8_gfx11 _ _ _ _ _ dpp8 fi
        V_ADDC_U32_sdwa _ _ _ src1_modifiers _ _ dst_sel dst_unused src0_sel src1_sel
        V_BITOP3_B16_e64 _ _ _ _ _ src2_modifiers _ bitop3
        V_CVT_F16_BF8_e64 _ _ _ byte_sel
        V_CVT_SCALE_PK16_BF16_BF6_e64 _ _ _ scale_sel
        V_DOT2_F32_BF16 _ _ _ _ _ _ _ _ _ op_sel_hi neg_lo neg_hi
        V_INTERP_P10_F16_F32_inreg_fake16 _ _ _ _ _ _ _ _ _ waitexp
        V_INTERP_P1LL_F16 _ _ _ _ _ high
        V_MFMA_F32_16X16X16BF16_1K_e64 _ _ _ _ cbsz abid blgp
        V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f4_e64 _ _ _ _ _ _ scale_src0 scale_src1
        V_PERMLANE16_SWAP_B32_e32 _ src0_out vdst_in
        V_SWAPREL_B32 _ vdst1
        V_SWMMAC_BF16F32_16X16X64_BF16_w32_twoaddr _ _ _ _ _ srcTiedDef _ index_key_16bit
        V_SWMMAC_BF16_16X16X32_BF16_w64_twoaddr _ _ _ _ _ _ _ index_key_8bit
        V_SWMMAC_F16_16X16X128_BF8_BF8_w32_twoaddr _ _ _ _ _ index_key_32bit matrix_a_reuse
        V_WMMA_F32_16X16X128_F8F6F4_f4_f4_w32_threeaddr _ _ _ _ _ matrix_a_fmt matrix_b_fmt
        V_WMMA_LD_SCALE16_PAIRED_B64 _ _ matrix_a_scale matrix_b_scale matrix_a_scale_fmt
        V_WMMA_LD_SCALE16_PAIRED_B64 _ _ _ _ _ matrix_b_scale_fmt _ matrix_b_reuse
        IMAGE_GATHER4H_V2_V1 _ _ _ ssamp dmask unorm _ r128 tfe lwe da d16
        IMAGE_GATHER4H_V2_V1_gfx12 _ vaddr0 rsrc samp _ dim _ _ _ a16
        IMAGE_BVH8_INTERSECT_RAY_gfx12 _ ray_origin_out ray_dir_out _ vaddr1 vaddr2 vaddr3 vaddr4
        IMAGE_BVH64_INTERSECT_RAY_nsa_gfx10 _ _ _ _ _ _ vaddr5 vaddr6 vaddr7 vaddr8 vaddr9
        IMAGE_BVH64_INTERSECT_RAY_nsa_gfx10 _ _ _ _ _ _ _ _ _ _ _ vaddr10 vaddr11
        V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11 vdstX vdstY src0X vsrc1X immX src0Y vsrc1Y
    """,
    "riscv": "FMADD_D rd rs1 rs2 rs3 frm",
}
