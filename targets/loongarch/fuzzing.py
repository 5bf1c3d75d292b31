"""What `mirkit fuzz` writes for LoongArch, beyond what its description gives."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Vocabulary


class LoongArchVocabulary(Vocabulary):
    triple = "loongarch64"
    features = "+d,+lsx"
    classes = ("gpr", "fpr64", "lsx128")
    arguments: ClassVar = {"$r4": "gpr", "$r5": "gpr", "$f0_64": "fpr64"}
    operations = (
        "{=gpr} = ADD_D {gpr}, {gpr}",
        "{=gpr} = ORI $r0, {#}",
        "{=gpr} = BSTRINS_D {~gpr}, {gpr}, 9, {#}",
        "{=fpr64} = MOVGR2FR_D {gpr}",
        "{=fpr64} = FSUB_D {fpr64}, {fpr64}",
        "{=lsx128} = VMADD_W {~lsx128}, {lsx128}, {lsx128}",
    )
    calls = (
        "ADJCALLSTACKDOWN 0, 0, implicit-def dead $r3, implicit $r3\n"
        "$r4 = COPY {gpr}\n"
        "PseudoCALL &callee, csr_ilp32d_lp64d, implicit-def dead $r1, implicit $r4,"
        " implicit-def $r3, implicit-def $r4\n"
        "ADJCALLSTACKUP 0, 0, implicit-def dead $r3, implicit $r3\n"
        "{=gpr} = COPY $r4",
    )
    exit = "$r4 = COPY {gpr}\nPseudoRET implicit $r4"
