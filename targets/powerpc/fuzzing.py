"""What `mirkit fuzz` writes for PowerPC, beyond what its description gives."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Vocabulary


class PowerPCVocabulary(Vocabulary):
    triple = "powerpc64le-unknown-linux-gnu"
    classes = ("gprc", "g8rc", "f8rc", "vsrc", "crrc")
    arguments: ClassVar = {"$x3": "g8rc", "$x4": "g8rc", "$f1": "f8rc"}
    operations = (
        "{=g8rc} = ADD8 {g8rc}, {g8rc}",
        "{=g8rc} = LI8 {#}",
        "{=g8rc} = RLDIMI {~g8rc}, {g8rc}, {#}, 8",
        "{=gprc} = SUBF {gprc}, {gprc}",
        "{=gprc} = RLWIMI {~gprc}, {gprc}, 0, {#}, 20",
        "{=crrc} = CMPD {g8rc}, {g8rc}",
        "{=f8rc} = nofpexcept FADD {f8rc}, {f8rc}, implicit $rm",
        "{=vsrc} = nofpexcept XVMADDADP {~vsrc}, {vsrc}, {vsrc}, implicit $rm",
    )
    calls = (
        "ADJCALLSTACKDOWN 32, 0, implicit-def dead $r1, implicit $r1\n"
        "$x3 = COPY {g8rc}\n"
        "BL8 &callee, csr_ppc64_altivec, implicit-def dead $lr8, implicit $rm, implicit $x3,"
        " implicit-def $r1, implicit-def $x3\n"
        "ADJCALLSTACKUP 32, 0, implicit-def dead $r1, implicit $r1\n"
        "{=g8rc} = COPY $x3",
    )
    branches = ("BCC 12, {crrc}, {block}",)
    exit = "$x3 = COPY {g8rc}\nBLR8 implicit $lr8, implicit $rm, implicit $x3"
