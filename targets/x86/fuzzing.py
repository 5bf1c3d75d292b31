"""What `mirkit fuzz` writes for X86."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Kind, Vocabulary

_WIDE = "gr64_with_sub_8bit"
_FLAGS = "implicit-def dead $eflags"
_STORE = "%smr %%stack.0, 1, $noreg, 0, $noreg, {%s} :: (store (s%d))"
_FRAME = (
    "implicit-def dead $rsp, implicit-def dead $eflags, implicit-def dead $ssp,"
    " implicit $rsp, implicit $ssp"
)


class X86Vocabulary(Vocabulary):
    triple = "x86_64-unknown-linux-gnu"
    kinds: ClassVar = {
        "gr8": Kind("{=gr8} = MOV8ri {#}", _STORE % ("MOV8", "gr8", 8)),
        "gr32": Kind("{=gr32} = MOV32ri {#}", _STORE % ("MOV32", "gr32", 32), {"sub_8bit": "gr8"}),
        _WIDE: Kind(
            f"{{={_WIDE}}} = MOV64ri32 {{#}}",
            _STORE % ("MOV64", _WIDE, 64),
            {"sub_32bit": "gr32", "sub_8bit": "gr8"},
            extends="sub_32bit",
        ),
        "vr128": Kind(
            "{=vr128} = MOVAPSrm %stack.0, 1, $noreg, 16, $noreg :: (load (s128))",
            _STORE % ("MOVAPS", "vr128", 128),
        ),
    }
    arguments: ClassVar = {"$rdi": _WIDE, "$esi": "gr32", "$edx": "gr32", "$xmm0": "vr128"}
    operations = (
        f"{{=gr32}} = ADD32rr {{~gr32}}, {{gr32}}, {_FLAGS}",
        f"{{=gr32}} = AND32rr {{~gr32}}, {{gr32}}, {_FLAGS}",
        f"{{=gr32}} = SUB32rr {{~gr32}}, {{gr32}}, {_FLAGS}",
        f"{{=gr32}} = SHL32ri {{~gr32}}, {{#}}, {_FLAGS}",
        f"{{=gr32}} = MOV32r0 {_FLAGS}",
        "{=gr32} = MOVZX32rr8 {gr8}",
        f"early-clobber {{=gr32}} = IMUL32rri {{gr32}}, {{#}}, {_FLAGS}",
        f"{{=gr32}} = MOV32rm {{{_WIDE}}}, 1, $noreg, {{#}}, $noreg :: (load (s32))",
        f"$cl = COPY {{gr8}}\n{{=gr32}} = SAR32rCL {{~gr32}}, {_FLAGS}, implicit $cl",
        "CMP32rr {gr32}, {gr32}, implicit-def $eflags\n"
        "{=gr32} = CMOV32rr {~gr32}, {gr32}, 12, implicit $eflags",
        "CMP32ri {gr32}, {#}, implicit-def $eflags\n{=gr8} = SETCCr 4, implicit $eflags",
        f"{{={_WIDE}}} = ADD64ri32 {{~{_WIDE}}}, {{#}}, {_FLAGS}",
        f"{{={_WIDE}}} = XOR64rr {{~{_WIDE}}}, {{{_WIDE}}}, {_FLAGS}",
        "{=vr128} = PADDDrr {~vr128}, {vr128}",
        "{=vr128} = MOVDI2PDIrr {gr32}",
    )
    calls = (
        f"ADJCALLSTACKDOWN64 0, 0, 0, {_FRAME}\n"
        f"$rdi = COPY {{{_WIDE}}}\n"
        "$esi = COPY {gr32}\n"
        "CALL64pcrel32 &callee, csr_64, implicit $rsp, implicit $ssp, implicit $rdi, implicit $esi,"
        " implicit-def $rsp, implicit-def $ssp, implicit-def $eax\n"
        f"ADJCALLSTACKUP64 0, 0, {_FRAME}\n"
        "{=gr32} = COPY $eax",
    )
    branches = (
        "CMP32rr {gr32}, {gr32}, implicit-def $eflags\nJCC_1 {block}, 12, implicit $eflags",
        "CMP8ri {gr8}, {#}, implicit-def $eflags\nJCC_1 {block}, 5, implicit $eflags",
    )
    jump = "JMP_1 {block}"
    exit = f"$rax = COPY {{{_WIDE}}}\nRET 0, $rax"
    integers = "$rax", "$rdi", "$rsi"
    bare_return = "RET 0, implicit {}"
