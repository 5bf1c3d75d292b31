"""What `mirkit fuzz` writes for RISC-V. The tuples are groups of vector registers."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Kind, Vocabulary

_HALVES = ("sub_vrm1_0", "sub_vrm1_1")


def _vectors(rc: str, count: int) -> Kind:
    kind = Kind(f"{{={rc}}} = VL{count}RE8_V {{gpr}}", f"VS{count}R_V {{{rc}}}, {{gpr}}")
    return (
        kind._replace(parts=dict.fromkeys(_HALVES, "vr"), elements=_HALVES) if count > 1 else kind
    )


class RISCVVocabulary(Vocabulary):
    triple = "riscv64"
    features = "+m,+d,+v"
    kinds: ClassVar = {
        "gpr": Kind("{=gpr} = ADDI $x0, {#}", "SD {gpr}, %stack.0, 8 :: (store (s64))"),
        "fpr64": Kind(
            "{=fpr64} = FLD %stack.0, 16 :: (load (s64))",
            "FSD {fpr64}, %stack.0, 16 :: (store (s64))",
        ),
        "vr": _vectors("vr", 1),
        "vrm2": _vectors("vrm2", 2),
    }
    arguments: ClassVar = {"$x10": "gpr", "$x11": "gpr", "$f10_d": "fpr64", "$v8": "vr"}
    operations = (
        "{=gpr} = ADD {gpr}, {gpr}",
        "{=gpr} = SUB {gpr}, {gpr}",
        "{=gpr} = MUL {gpr}, {gpr}",
        "{=gpr} = SLLI {gpr}, {#}",
        "{=gpr} = LUI {#}",
        "{=gpr} = COPY $x0",
        "{=gpr} = LD {gpr}, {#} :: (load (s64))",
        "early-clobber {=gpr} = SLT {gpr}, {gpr}",
        "{=gpr} = FMV_X_D {fpr64}",
        "{=fpr64} = FMV_D_X {gpr}",
        "{=fpr64} = nofpexcept FMADD_D {fpr64}, {fpr64}, {fpr64}, 0",
        "{=vr} = PseudoVADD_VV_M1 {~vr}, {vr}, {vr}, 4, 5, 0",
        "{=vr} = PseudoVMACC_VV_M1 {~vr}, {vr}, {vr}, 4, 5, 1",
        "{=vrm2} = PseudoVSUB_VX_M2 {~vrm2}, {vrm2}, {gpr}, 4, 5, 0",
        "early-clobber {=vrm2} = PseudoVWADD_VV_M1 {~vrm2}, {vr}, {vr}, 4, 5, 0",
    )
    calls = (
        "ADJCALLSTACKDOWN 0, 0, implicit-def dead $x2, implicit $x2\n"
        "$x10 = COPY {gpr}\n"
        "$x11 = COPY {gpr}\n"
        "PseudoCALL target-flags(riscv-call) &callee, csr_ilp32d_lp64d, implicit-def dead $x1,"
        " implicit $x10, implicit $x11, implicit-def $x2, implicit-def $x10\n"
        "ADJCALLSTACKUP 0, 0, implicit-def dead $x2, implicit $x2\n"
        "{=gpr} = COPY $x10",
    )
    branches = ("BLT {gpr}, {gpr}, {block}", "BNE {gpr}, $x0, {block}")
    jump = "PseudoBR {block}"
    exit = "$x10 = COPY {gpr}\nPseudoRET implicit $x10"
    integers = "$x10", "$x11", "$x12"
    bare_return = "PseudoRET implicit {}"
    bank, other_banks, truth = "gprb", ("fprb",), "gprb(s{})"
