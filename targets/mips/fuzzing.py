"""What `mirkit fuzz` writes for Mips, beyond what its description gives."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Vocabulary


class MipsVocabulary(Vocabulary):
    triple = "mipsel"
    classes = ("gpr32", "fgr32", "afgr64")
    arguments: ClassVar = {"$a0": "gpr32", "$a1": "gpr32", "$d6": "afgr64"}
    operations = (
        "{=gpr32} = ADDu {gpr32}, {gpr32}",
        "{=gpr32} = ADDiu $zero, {#}",
        "{=gpr32} = MOVN_I_I {gpr32}, {gpr32}, {~gpr32}",
        "{=fgr32} = MTC1 {gpr32}",
        "{=afgr64} = BuildPairF64 {gpr32}, {gpr32}",
    )
    calls = (
        "ADJCALLSTACKDOWN 16, 0, implicit-def dead $sp, implicit $sp\n"
        "$a0 = COPY {gpr32}\n"
        "JAL &callee, csr_o32, implicit-def dead $ra, implicit $a0, implicit-def $sp,"
        " implicit-def $v0\n"
        "ADJCALLSTACKUP 16, 0, implicit-def dead $sp, implicit $sp\n"
        "{=gpr32} = COPY $v0",
    )
    branches = ("BEQ {gpr32}, {gpr32}, {block}, implicit-def dead $at",)
    exit = "$v0 = COPY {gpr32}\nRetRA implicit $v0"
