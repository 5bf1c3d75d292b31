"""What `mirkit fuzz` writes for AArch64."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Kind, Vocabulary

_HALVES = ("qsub0", "qsub1")
_STORE = "STR%sui {%s}, %%stack.0, 1 :: (store (s%d))"


class AArch64Vocabulary(Vocabulary):
    triple = "aarch64"
    kinds: ClassVar = {
        "gpr32common": Kind("{=gpr32common} = MOVi32imm {#}", _STORE % ("W", "gpr32common", 32)),
        "gpr64common": Kind(
            "{=gpr64common} = MOVi64imm {#}",
            _STORE % ("X", "gpr64common", 64),
            {"sub_32": "gpr32common"},
            extends="sub_32",
        ),
        "fpr64": Kind("{=fpr64} = MOVID {#}", _STORE % ("D", "fpr64", 64)),
        "fpr128": Kind(
            "{=fpr128} = MOVIv2d_ns {#}", _STORE % ("Q", "fpr128", 128), {"dsub": "fpr64"}
        ),
        "qq": Kind(
            "{=qq} = LD1Twov2d {gpr64common} :: (load (s256))",
            "ST1Twov2d {qq}, {gpr64common} :: (store (s256))",
            dict.fromkeys(_HALVES, "fpr128"),
            _HALVES,
        ),
    }
    arguments: ClassVar = {"$x0": "gpr64common", "$w1": "gpr32common", "$q0": "fpr128"}
    operations = (
        "{=gpr32common} = ADDWrr {gpr32common}, {gpr32common}",
        "{=gpr32common} = SUBWrr {gpr32common}, {gpr32common}",
        "{=gpr32common} = BFMWri {~gpr32common}, {gpr32common}, {#}, 7",
        "{=gpr64common} = EORXrr {gpr64common}, {gpr64common}",
        "{=gpr64common} = MOVKXi {~gpr64common}, {#}, 16",
        "{=gpr64common} = LDRXui {gpr64common}, {#} :: (load (s64))",
        "early-clobber {=gpr64common} = LSLVXr {gpr64common}, {gpr64common}",
        "dead $xzr = SUBSXrr {gpr64common}, {gpr64common}, implicit-def $nzcv\n"
        "{=gpr64common} = CSELXr {gpr64common}, {gpr64common}, 11, implicit $nzcv",
        "{=gpr64common} = COPY {fpr64}",
        "{=fpr64} = COPY {gpr64common}",
        "{=fpr64} = nofpexcept FADDDrr {fpr64}, {fpr64}, implicit $fpcr",
        "{=fpr128} = MLAv4i32 {~fpr128}, {fpr128}, {fpr128}",
        "{=fpr128} = TBLv16i8Two {qq}, {fpr128}",
    )
    calls = (
        "ADJCALLSTACKDOWN 0, 0, implicit-def dead $sp, implicit $sp\n"
        "$x0 = COPY {gpr64common}\n"
        "$w1 = COPY {gpr32common}\n"
        "BL &callee, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp,"
        " implicit $x0, implicit $w1, implicit-def $sp, implicit-def $x0\n"
        "ADJCALLSTACKUP 0, 0, implicit-def dead $sp, implicit $sp\n"
        "{=gpr64common} = COPY $x0",
    )
    branches = (
        "CBZW {gpr32common}, {block}",
        "dead $xzr = SUBSXrr {gpr64common}, {gpr64common}, implicit-def $nzcv\n"
        "Bcc 11, {block}, implicit $nzcv",
    )
    jump = "B {block}"
    exit = "$x0 = COPY {gpr64common}\nRET_ReallyLR implicit $x0"
    integers = "$x0", "$x1", "$x2"
    bare_return = "RET_ReallyLR implicit {}"
