"""The names of a back end's enum values and flag bits, which LLVM's libraries only number.

LLVM installs no header for a back end. So each constant is named here by examples, and its value
is read from them. A line of examples has one of three shapes:

    NAME  A B - C D     the one bit that A and B have, and C and D lack
    NAME  A:2           the type of operand 2 of A
    NAME  A B C ...     the bits in which they differ; then `VALUE  A & NAME` is A's value there
"""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import and_, or_
from typing import Any

from mirkit.errors import MirkitError

# By target, then by the table and field that hold the number.
EXAMPLES = {
    "amdgpu": {
        ("opcodes", "target_flags"): """
            SALU     S_OR_B32 S_NOP - WQM
            VALU     V_ADD_U64_PSEUDO - WQM
            SOP2     S_OR_B32 - SI_IF
            SOPC     S_SETVSKIP - SI_IF
            SOPK     S_VERSION - S_NOP
            VOP1     V_NOP_e32 - V_NOP_dpp
            VOP2     V_MADAK_F16 - V_NOP_dpp
            VOP3     V_NOP_e64 - V_NOP_dpp
            VOP3P    V_FMA_MIX_F32 - V_ADD_F16_e64
            SDWA     V_NOP_sdwa - V_NOP_dpp
            DPP      V_NOP_dpp - V_NOP_e32
            SMRD     S_GL1_INV - DS_NOP
            MIMG     IMAGE_LOAD_V1_V1 - BUFFER_INV
            VIMAGE   IMAGE_LOAD_V1_V1_gfx12 - BUFFER_INV
            VSAMPLE  IMAGE_SAMPLE_D_V1_V2_gfx12 - BUFFER_INV
            FLAT     FLAT_PREFETCH_B8 - WQM
            DS       DS_NOP - S_NOP S_GL1_INV
            Spill    SI_SPILL_S32_SAVE - SI_IF
            Gather4  IMAGE_GATHER4_V2_V1 - IMAGE_SAMPLE_V1_V1
            GWS      DS_GWS_INIT - DS_NOP
        """,
        ("classes", "target_flags"): """
            HasVGPR  AV_32 - AGPR_32
            HasAGPR  AV_32 - VGPR_32
            HasSGPR  VS_32 - VGPR_32
        """,
        ("details.encodings", ""): """
            ENCODING_SI       EXP - S_WAKEUP
            ENCODING_VI       S_WAKEUP - S_CLAUSE
            ENCODING_SDWA     V_MAC_F16_sdwa - EXP
            ENCODING_SDWA9    V_PRNG_B32_sdwa - EXP
            ENCODING_GFX80    BUFFER_LOAD_FORMAT_D16_X_TFE_IDXEN - EXP
            ENCODING_GFX9     V_ADD_U32_dpp - EXP
            ENCODING_GFX10    S_CLAUSE - EXP_ROW
            ENCODING_SDWA10   V_MOVRELD_B32_sdwa - EXP
            ENCODING_GFX90A   BUFFER_INVL2 - EXP
            ENCODING_GFX940   BUFFER_INV - EXP
            ENCODING_GFX11    EXP_ROW - GLOBAL_WB
            ENCODING_GFX12    EXP - S_BARRIER
            ENCODING_GFX1250  S_RFE_B64 - EXP
        """,
        ("opcodes", "operands"): """
            OPERAND_REG_IMM_INT32               S_OR_B32:1
            OPERAND_REG_IMM_INT64               S_OR_B64:1
            OPERAND_REG_IMM_INT16               V_ADD_U16_e32:1
            OPERAND_REG_IMM_FP32                V_ADD_F32_e32:1
            OPERAND_REG_IMM_FP64                V_FMAAK_F64:1
            OPERAND_REG_IMM_BF16                V_COS_BF16_e32:1
            OPERAND_REG_IMM_FP16                S_ADD_F16:1
            OPERAND_REG_IMM_V2BF16              V_PK_ADD_BF16:2
            OPERAND_REG_IMM_V2FP16              V_PK_ADD_F16:2
            OPERAND_REG_IMM_V2FP16_SPLAT        V_PK_FMAC_F16_e32:1
            OPERAND_REG_IMM_V2INT16             V_PK_ADD_I16:2
            OPERAND_REG_IMM_NOINLINE_V2FP16     V_CVT_PK_BF8_F16_gfx1250_e64:2
            OPERAND_REG_IMM_V2INT32             V_PK_MOV_B32:2
            OPERAND_REG_IMM_V2FP32              V_PK_ADD_F32:2
            OPERAND_REG_INLINE_C_INT16          V_ADD_U16_sdwa:2
            OPERAND_REG_INLINE_C_INT32          V_OR_B32_sdwa:2
            OPERAND_REG_INLINE_C_INT64          S_CBRANCH_G_FORK:0
            OPERAND_REG_INLINE_C_BF16           V_FMA_MIXHI_BF16:2
            OPERAND_REG_INLINE_C_FP16           V_FMA_MIX_F32:2
            OPERAND_REG_INLINE_C_FP32           V_ADD_F32_sdwa:2
            OPERAND_REG_INLINE_C_FP64           V_ADD_F64_e64_dpp:5
            OPERAND_REG_INLINE_C_V2BF16         V_DOT2_F32_BF16_dpp:5
            OPERAND_REG_INLINE_C_V2FP16         V_DOT2_F32_F16_dpp:5
            OPERAND_INLINE_SPLIT_BARRIER_INT32  S_BARRIER_INIT_IMM:0
            OPERAND_KIMM32                      V_FMAAK_F32:3
            OPERAND_KIMM16                      V_FMAAK_F16:3
            OPERAND_KIMM64                      V_FMAAK_F64:3
            OPERAND_REG_INLINE_AC_INT32         V_MFMA_I32_4X4X4I8_e64:3
            OPERAND_REG_INLINE_AC_FP32          V_MFMA_F32_4X4X1F32_e64:3
            OPERAND_REG_INLINE_AC_FP64          V_MFMA_F64_4X4X4F64_e64:3
        """,
    },
    "riscv": {
        ("opcodes", "target_flags"): "UsesVXRM  PseudoVAADD_VV_M1 - PseudoVFCVT_X_F_V_M1",
        ("opcodes", "operands"): """
            OPERAND_UIMM1                   SF_VC_FV:0
            OPERAND_UIMM2                   C_SB:2
            OPERAND_UIMM2_LSB0              C_LH:2
            OPERAND_UIMM3                   InsnB:1
            OPERAND_UIMM4                   FENCE:0
            OPERAND_UIMM5                   FLI_D:1
            OPERAND_UIMM5_NONZERO           QC_LWMI:2
            OPERAND_UIMM5_GT3               QC_SHLADD:3
            OPERAND_UIMM5_PLUS1             QC_EXT:2
            OPERAND_UIMM5_GE6_PLUS1         QC_C_EXTU:2
            OPERAND_UIMM5_LSB0              QK_C_SHSP:2
            OPERAND_UIMM5_SLIST             QC_C_SYNC:0
            OPERAND_UIMM6                   NSRAI:2
            OPERAND_UIMM6_LSB0              QK_C_SH:2
            OPERAND_UIMM7                   InsnB:0
            OPERAND_UIMM7_LSB00             C_LW:2
            OPERAND_UIMM7_LSB000            MIPS_LDP:3
            OPERAND_UIMM8_LSB00             C_LWSP:2
            OPERAND_UIMM8                   InsnCIW:3
            OPERAND_UIMM8_LSB000            C_LD:2
            OPERAND_UIMM8_GE32              CM_JALT:0
            OPERAND_UIMM9_LSB000            C_LDSP:2
            OPERAND_UIMM9                   MIPS_PREF:1
            OPERAND_UIMM10                  QC_CLRINTI:0
            OPERAND_UIMM10_LSB00_NONZERO    C_ADDI4SPN:2
            OPERAND_UIMM11                  QC_WRAPI:2
            OPERAND_UIMM12                  CSRRW:1
            OPERAND_UIMM14_LSB00            QC_INW:2
            OPERAND_UIMM16                  Insn16:0
            OPERAND_UIMM16_NONZERO          QC_E_BGEUI:1
            OPERAND_UIMMLOG2XLEN            SLLI:2
            OPERAND_UIMMLOG2XLEN_NONZERO    QC_C_BEXTI:2
            OPERAND_UIMM32                  Insn32:0
            OPERAND_UIMM48                  Insn48:0
            OPERAND_UIMM64                  Insn64:0
            OPERAND_THREE                   TH_LWD:4
            OPERAND_FOUR                    TH_LDD:4
            OPERAND_IMM5_ZIBI               BEQI:1
            OPERAND_SIMM5                   VOR_VI:2
            OPERAND_SIMM5_NONZERO           QC_BEQI:1
            OPERAND_SIMM5_PLUS1             PseudoVMSGE_VI:2
            OPERAND_SIMM6                   C_LI:1
            OPERAND_SIMM6_NONZERO           C_NOP_HINT:0
            OPERAND_SIMM8_UNSIGNED          PLI_B:1
            OPERAND_SIMM10                  PLI_H:1
            OPERAND_SIMM10_LSB0000_NONZERO  C_ADDI16SP:2
            OPERAND_SIMM10_UNSIGNED         PLUI_H:1
            OPERAND_SIMM11                  QC_INSBRI:3
            OPERAND_SIMM12_LSB00000         PREFETCH_I:1
            OPERAND_SIMM16                  InsnQC_EB:4
            OPERAND_SIMM16_NONZERO          QC_E_BEQI:1
            OPERAND_SIMM20_LI               QC_LI:1
            OPERAND_SIMM26                  QC_E_LB:2
            OPERAND_CLUI_IMM                C_LUI:1
            OPERAND_VTYPEI10                VSETIVLI:2
            OPERAND_VTYPEI11                VSETVLI:2
            OPERAND_RVKRNUM                 AES64KS1I:2
            OPERAND_RLIST                   CM_POP:0
            OPERAND_RLIST_S0                QC_CM_PUSHFP:0
            OPERAND_STACKADJ                CM_POP:1
            OPERAND_FRMARG                  FADD_D:3
            OPERAND_RTZARG                  FCVTMOD_W_D:2
            OPERAND_COND_CODE               PseudoCCLB:3
            OPERAND_ATOMIC_ORDERING         PseudoCmpXchg32:5
            OPERAND_VEC_POLICY              PseudoVID_V_M1:4
            OPERAND_SEW                     PseudoVMV_S_X:4
            OPERAND_SEW_MASK                PseudoVLM_V_B1:4
            OPERAND_VEC_RM                  PseudoVAADD_VV_M1:4
            OPERAND_XSFMM_VTYPE             PseudoSF_VSETTNT:2
            OPERAND_XSFMM_TWIDEN            PseudoSF_VLTE8:4
            OPERAND_UIMM20_LUI              LUI:1
            OPERAND_UIMM20_AUIPC            AUIPC:1
            OPERAND_SIMM12_LO               ADDI:2
            OPERAND_BARE_SIMM32             QC_E_LI:1
            OPERAND_AVL                     PseudoVMV_S_X:3
        """,
    },
    "aarch64": {
        ("opcodes", "target_flags"): """
            DestructiveInstTypeMask       ASR_ZPmZ_S FMLA_ZPmZZ_S
            DestructiveBinaryImm          ASR_ZPmI_S & DestructiveInstTypeMask
            DestructiveBinary             BIC_ZPmZ_S & DestructiveInstTypeMask
            DestructiveBinaryComm         ADD_ZPmZ_S & DestructiveInstTypeMask
            DestructiveBinaryCommWithRev  ASR_ZPmZ_S & DestructiveInstTypeMask
            DestructiveTernaryCommWithRev FMLA_ZPmZZ_S & DestructiveInstTypeMask
            DestructiveUnaryPassthru      ABS_ZPmZ_S & DestructiveInstTypeMask
        """,
        ("opcodes", "operands"): """
            OPERAND_IMPLICIT_IMM_0  UMOVvi8_idx0:2
            OPERAND_SHIFT_MSL       MOVIv2s_msl:2
        """,
    },
    "x86": {
        ("opcodes", "target_flags"): """
            EVEX_K  VORPDZrmk - VORPDZrm
            EVEX_Z  VORPDZrmkz - VORPDZrmk
        """,
        ("details.fma3", "flags"): "FMA3_Intrinsic  VFMADD132SDr_Int - VFMADD132SDr",
    },
}


def find_constants(tables: Mapping[str, Any], target: str) -> dict[str, int]:
    """`tables` are as `describe_target` gave them."""
    found: dict[str, int] = {}
    for (table, field), lines in EXAMPLES.get(target, {}).items():
        named = tables["classes" if table == "classes" else "opcodes"]
        records = {each["name"]: tables[table].get(number) for number, each in named.items()}
        values = {name: r[field] if field else r for name, r in records.items() if r is not None}
        for name, *examples in map(str.split, lines.strip().splitlines()):
            try:
                found[name] = _value(examples, values.__getitem__, found)
            except (LookupError, ValueError) as error:
                message = f"{target}: {name} needs other examples in {__file__}: {error}"
                raise MirkitError(message) from None
    return found


def _value(examples: list[str], value_of: Callable[[str], Any], known: Mapping[str, int]) -> Any:
    if ":" in examples[0]:
        opcode, index = examples[0].split(":")
        return value_of(opcode)[int(index)]["type"]
    if "&" in examples:
        return value_of(examples[0]) & known[examples[2]]
    if "-" not in examples:
        return reduce(or_, (value_of(each) ^ value_of(examples[0]) for each in examples))
    split = examples.index("-")
    having, lacking = map(value_of, examples[:split]), map(value_of, examples[split + 1 :])
    bits = reduce(and_, having) & ~reduce(or_, lacking)
    if bits.bit_count() != 1:
        raise ValueError(f"they leave the bits {bits:#x}")
    return bits
