"""Compare mirkit's subtargets and register hooks with LLVM's, on seeded random functions.

python tools/compare_registers.py [CASES_PER_TARGET]
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mirkit.describe.program import Program
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import MachineFunction
from mirkit.target import Architecture, architectures

FRAME = ["frame-pointer=all", "frame-pointer=non-leaf", "frame-pointer=reserved", "stackrealign="]
SHARED = "ccc ccc ccc fastcc coldcc ghccc preserve_mostcc graalcc"
# Triples, features, calling conventions and attributes to draw from.
CHOICES = {
    "amdgpu": (
        "amdgcn amdgcn-amd-amdhsa amdgcn-amd-amdpal amdgcn-mesa-mesa3d",
        "-xnack +xnack +cumode +enable-flat-scratch -flat-for-global +wavefrontsize64",
        "ccc fastcc amdgpu_kernel amdgpu_kernel amdgpu_ps amdgpu_cs amdgpu_gfx",
        [f"amdgpu-waves-per-eu={text}" for text in ("1", "2,4", "4,4", "5", "8,8", "10", "16")]
        + [f"amdgpu-flat-work-group-size={text}" for text in ("1,64", "1,256", "320,640")]
        + ["amdgpu-num-vgpr=24", "amdgpu-num-vgpr=70", "amdgpu-num-sgpr=40", "amdgpu-num-sgpr=90"]
        + ["amdgpu-agpr-alloc=0", "amdgpu-agpr-alloc=6,40", "amdgpu-lds-size=20000"]
        + ["amdgpu-no-flat-scratch-init=", "amdgpu-dynamic-vgpr-block-size=16", "stackrealign="],
    ),
    "riscv": (
        "riscv32 riscv64-linux-gnu",
        "+f +d +v +c +m +zve32x +zfh +reserve-x7 +zbb",
        f"{SHARED} riscv_vector_cc",
        [*FRAME, "interrupt=machine"],
    ),
    "aarch64": (
        "aarch64 aarch64-linux-android arm64-apple-ios aarch64-windows aarch64_be arm64e-apple-ios"
        " arm64_32-apple-watchos arm64ec-pc-windows-msvc aarch64-linux-gnu_ilp32",
        "+sve +sme +sme2 -neon -fp-armv8 +reserve-x9 +reserve-x18 +reserve-lr-for-ra",
        f"{SHARED} aarch64_vector_pcs swifttailcc",
        FRAME,
    ),
    "x86": (
        "x86_64-- x86_64-apple-macosx x86_64-pc-win32 x86_64-linux-gnux32 i686-- i386-apple-darwin"
        " i686-pc-windows-msvc i686-w64-mingw32 i386-pc-linux-gnu",
        "+avx +avx512f +avx512vl -sse +egpr +sse4.2",
        f"{SHARED} win64cc x86_regcallcc",
        [*FRAME, "no_caller_saved_registers="],
    ),
}


def random_function(architecture: Architecture, chance: random.Random) -> MachineFunction:
    triples, features, conventions, attributes = CHOICES[architecture.name]
    triple = chance.choice(triples.split())
    table = architecture.description.table("processors")
    width = {"riscv32": "32bit", "riscv64": "64bit", "x86_64": "64bit"}.get(triple.split("-")[0])
    fitting = [cpu for cpu in table if not width or width in table[cpu]["features"]]
    cpu = chance.choice(fitting) if chance.random() < 0.8 else ""
    flags = ",".join(chance.sample(features.split(), chance.randrange(3)))
    function = MachineFunction("f", architecture.target(triple, cpu, flags))
    function.ir.calling_convention = chance.choice(conventions.split())
    chosen = chance.sample(attributes, chance.randrange(4))
    function.ir.attributes = dict(text.split("=") for text in chosen)
    if architecture.name == "amdgpu":
        # LLVM is asked about a new function, which does not have the defaults of a MIR file.
        convention = function.ir.calling_convention
        if convention in ("ccc", "fastcc", "amdgpu_gfx"):
            function.info = {"frameOffsetReg": "$sgpr33", "stackPtrOffsetReg": "$sgpr32"}
            function.info["longBranchReservedReg"] = ""
        else:
            function.info = {"isEntryFunction": True}
    return function


def case_of(function: MachineFunction) -> str:
    target, ir = function.target, function.ir
    attributes = " ".join(f'"{name}"="{value}"' for name, value in ir.attributes.items())
    text = f"define {ir.calling_convention} void @f() {attributes} {{ unreachable }}"
    return "\t".join([target.triple, target.requested_cpu, target.requested_features, "", text])


def differences(function: MachineFunction, answer: dict[str, Any]) -> Iterator[str]:
    target = function.target
    hooks = target.hooks(RegisterHooks)
    if odd := target.features ^ set(answer["features"]):
        yield f"features {sorted(odd)}"
    if target.data_layout != answer["data_layout"]:
        yield f"data layout {target.data_layout}, not {answer['data_layout']}"
    if target.tracks_subregister_liveness != answer["subregister_liveness"]:
        yield "sub-register liveness"
    if list(hooks.callee_saved_registers(function)) != answer["callee_saved"]:
        yield "callee-saved registers"
    widened = [hooks.largest_legal_superclass(function, rc) for rc in target.register_classes()]
    if [rc.number for rc in widened] != answer["superclasses"]:
        yield "legal superclasses"
    ours, theirs = hooks.reserved_registers(function), set(answer["reserved"])
    wrong = [
        f"{'+' if reg in ours else '-'}{target.register_name(reg)}"
        for reg in range(1, target.num_registers)
        if (reg in ours) != (reg in theirs)
    ]
    if wrong:
        yield f"{len(wrong)} reserved registers: {' '.join(wrong[:8])}"


def main() -> int:
    program = Program("llvm-config-22", Path(__file__).parent.parent / "build" / "llvm-config-22")
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    failures = 0
    for architecture in architectures():
        if architecture.name not in CHOICES:
            continue
        chance = random.Random(0)
        functions = [random_function(architecture, chance) for _ in range(count)]
        answers = program.ask("probe", text="\n".join(map(case_of, functions)))["probes"]
        for function in functions:
            for difference in differences(function, answers[case_of(function)]):
                print(f"{case_of(function)}\n    {difference}")
                failures += 1
    print(f"{failures} differences")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
