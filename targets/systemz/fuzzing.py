"""What `mirkit fuzz` writes for SystemZ, beyond what its description gives."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Vocabulary


class SystemZVocabulary(Vocabulary):
    triple = "s390x-linux-gnu"
    classes = ("gr32bit", "gr64bit", "gr128bit", "fp64bit")
    arguments: ClassVar = {"$r2d": "gr64bit", "$r3l": "gr32bit", "$f0d": "fp64bit"}
    operations = (
        "{=gr64bit} = AGR {~gr64bit}, {gr64bit}, implicit-def dead $cc",
        "{=gr64bit} = AGHI {~gr64bit}, {#}, implicit-def dead $cc",
        "{=gr64bit} = LGHI {#}",
        "{=gr64bit} = LGFR {gr32bit}",
        "{=gr32bit} = SR {~gr32bit}, {gr32bit}, implicit-def dead $cc",
        "{=gr128bit} = MLGR {~gr128bit}, {gr64bit}",
        "{=fp64bit} = LDGR {gr64bit}",
        "{=fp64bit} = nofpexcept MDBR {~fp64bit}, {fp64bit}, implicit $fpc",
    )
    calls = (
        "ADJCALLSTACKDOWN 0, 0\n"
        "$r2d = COPY {gr64bit}\n"
        "CallBRASL &callee, $r2d, csr_systemz_elf, implicit-def dead $r14d, implicit-def dead $cc,"
        " implicit $fpc, implicit-def $r2d\n"
        "ADJCALLSTACKUP 0, 0\n"
        "{=gr64bit} = COPY $r2d",
    )
    branches = ("CGHI {gr64bit}, {#}, implicit-def $cc\nBRC 14, 4, {block}, implicit $cc",)
    exit = "$r2d = COPY {gr64bit}\nReturn implicit $r2d"
