"""What `mirkit fuzz` writes for AMDGPU. All branches are uniform."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Kind, Vocabulary

_LOAD = "{vreg_64}, {#}, 0, implicit $exec :: (%s load (s%d), addrspace 1)"
_STORE = "GLOBAL_STORE_%s {vreg_64}, {%s}, {#}, 0, implicit $exec :: (store (s%d), addrspace 1)"
_FOUR = ("sub0", "sub1", "sub2", "sub3")


def _parts(word: str, words: int, pair: str = "") -> dict[str, str]:
    pairs = {"sub0_sub1": pair, "sub2_sub3": pair} if pair else {}
    return dict.fromkeys(_FOUR[:words], word) | pairs


class AMDGPUVocabulary(Vocabulary):
    triple = "amdgcn-amd-amdhsa"
    cpu = "gfx900"
    features = "+wavefrontsize64"
    header = """machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
"""
    kinds: ClassVar = {
        "vgpr_32": Kind(
            "{=vgpr_32} = V_MOV_B32_e32 {#}, implicit $exec", _STORE % ("DWORD", "vgpr_32", 32)
        ),
        "vreg_64": Kind(
            "{=vreg_64} = V_MOV_B64_PSEUDO {#}, implicit $exec",
            _STORE % ("DWORDX2", "vreg_64", 64),
            _parts("vgpr_32", 2),
            _FOUR[:2],
        ),
        "vreg_128": Kind(
            "{=vreg_128} = GLOBAL_LOAD_DWORDX4 " + _LOAD % ("volatile", 128),
            _STORE % ("DWORDX4", "vreg_128", 128),
            _parts("vgpr_32", 4, "vreg_64") | {"sub1_sub2": "vreg_64"},
            _FOUR,
        ),
        "sgpr_32": Kind("{=sgpr_32} = S_MOV_B32 {#}", "S_NOP 0, implicit {sgpr_32}"),
        "sgpr_64": Kind(
            "{=sgpr_64} = S_MOV_B64 {#}",
            "S_NOP 0, implicit {sgpr_64}",
            _parts("sgpr_32", 2),
            _FOUR[:2],
        ),
        "sgpr_128": Kind(
            "{=sgpr_128} = S_LOAD_DWORDX4_IMM {sgpr_64}, 16, 0"
            " :: (dereferenceable invariant load (s128), addrspace 4)",
            "S_NOP 0, implicit {sgpr_128}",
            _parts("sgpr_32", 4, "sgpr_64"),
            _FOUR,
        ),
    }
    arguments: ClassVar = {
        "$vgpr0": "vgpr_32",
        "$vgpr1": "vgpr_32",
        "$vgpr2_vgpr3": "vreg_64",
        "$sgpr4_sgpr5": "sgpr_64",
        "$sgpr6": "sgpr_32",
    }
    operations = (
        "{=vgpr_32} = V_ADD_U32_e32 {vgpr_32}, {vgpr_32}, implicit $exec",
        "{=vgpr_32} = V_SUB_U32_e32 {vgpr_32}, {vgpr_32}, implicit $exec",
        "{=vgpr_32} = V_XOR_B32_e32 {sgpr_32}, {vgpr_32}, implicit $exec",
        "{=vgpr_32} = V_NOT_B32_e32 {vgpr_32}, implicit $exec",
        "{=vgpr_32} = nofpexcept V_MAC_F32_e32 {vgpr_32}, {vgpr_32}, {~vgpr_32},"
        " implicit $mode, implicit $exec",
        "{=vgpr_32} = COPY {sgpr_32}, implicit $exec",
        "{=vgpr_32} = GLOBAL_LOAD_DWORD " + _LOAD % ("non-temporal", 32),
        "{=vreg_64} = V_LSHLREV_B64_e64 {vgpr_32}, {vreg_64}, implicit $exec",
        "early-clobber {=vreg_64}, {=sgpr_64} = V_MAD_U64_U32_e64"
        " {vgpr_32}, {vgpr_32}, {vreg_64}, 0, implicit $exec",
        "{=sgpr_32} = V_READFIRSTLANE_B32 {vgpr_32}, implicit $exec",
        "{=sgpr_32} = S_SUB_I32 {sgpr_32}, {sgpr_32}, implicit-def dead $scc",
        "{=sgpr_32} = S_MULK_I32 {~sgpr_32}, {#}",
        "{=sgpr_64} = S_AND_B64 {sgpr_64}, {sgpr_64}, implicit-def dead $scc",
        "S_CMP_LT_U32 {sgpr_32}, {sgpr_32}, implicit-def $scc\n"
        "{=sgpr_64} = S_CSELECT_B64 {sgpr_64}, {sgpr_64}, implicit $scc",
    )
    calls = (
        "ADJCALLSTACKUP 0, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32\n"
        "$vgpr0 = COPY {vgpr_32}\n"
        "$vgpr1 = COPY {vgpr_32}\n"
        "dead $sgpr30_sgpr31 = SI_CALL {sgpr_64}, 0, csr_amdgpu,"
        " implicit $vgpr0, implicit $vgpr1, implicit-def $vgpr0\n"
        "ADJCALLSTACKDOWN 0, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32\n"
        "{=vgpr_32} = COPY $vgpr0",
    )
    branches = (
        "S_CMP_LT_U32 {sgpr_32}, {sgpr_32}, implicit-def $scc\n"
        "S_CBRANCH_SCC1 {block}, implicit $scc",
        "S_CMP_EQ_U32 {sgpr_32}, {#}, implicit-def $scc\nS_CBRANCH_SCC0 {block}, implicit $scc",
    )
    jump = "S_BRANCH {block}"
    exit = "$vgpr0 = COPY {vgpr_32}\nSI_RETURN implicit $vgpr0"
    integers = "$vgpr0", "$vgpr1", "$vgpr2"
    bare_return = "SI_RETURN implicit {}"
    bank, other_banks, truth = "vgpr", ("sgpr",), "vcc(s1)"
