"""What `mirkit fuzz` writes for ARM, beyond what its description gives."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Vocabulary

_COMPARE = "CMPrr {rgpr}, {rgpr}, 14, $noreg, implicit-def $cpsr\n"


class ARMVocabulary(Vocabulary):
    triple = "armv7-none-eabihf"
    classes = ("rgpr", "spr", "dpr_vfp2", "qpr_vfp2")
    arguments: ClassVar = {"$r0": "rgpr", "$r1": "rgpr", "$d0": "dpr_vfp2"}
    operations = (
        "{=rgpr} = ADDrr {rgpr}, {rgpr}, 14, $noreg, $noreg",
        "{=rgpr} = SUBrr {rgpr}, {rgpr}, 14, $noreg, $noreg",
        "{=rgpr} = MOVi {#}, 14, $noreg, $noreg",
        "{=rgpr}, {=rgpr} = UMULL {rgpr}, {rgpr}, 14, $noreg, $noreg",
        f"{_COMPARE}{{=rgpr}} = MOVCCr {{~rgpr}}, {{rgpr}}, 11, $cpsr",
        "{=spr} = VMOVSR {rgpr}, 14, $noreg",
        "{=dpr_vfp2} = VADDv2i32 {dpr_vfp2}, {dpr_vfp2}, 14, $noreg",
        "{=qpr_vfp2} = VMLAv4i32 {~qpr_vfp2}, {qpr_vfp2}, {qpr_vfp2}, 14, $noreg",
    )
    calls = (
        "ADJCALLSTACKDOWN 0, 0, 14, $noreg, implicit-def dead $sp, implicit $sp\n"
        "$r0 = COPY {rgpr}\n"
        "BL &callee, csr_aapcs, implicit-def dead $lr, implicit $sp, implicit $r0,"
        " implicit-def $sp, implicit-def $r0\n"
        "ADJCALLSTACKUP 0, 0, 14, $noreg, implicit-def dead $sp, implicit $sp\n"
        "{=rgpr} = COPY $r0",
    )
    branches = (f"{_COMPARE}Bcc {{block}}, 11, $cpsr",)
    exit = "$r0 = COPY {rgpr}\nBX_RET 14, $noreg, implicit $r0"
