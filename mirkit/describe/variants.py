"""The processors and functions that LLVM is asked about, for the facts that depend on them."""

from itertools import product
from typing import NamedTuple

Choice = tuple[str, str, str]
"""A triple, a processor and features."""

# The targets for which `describe_opcodes.cpp` has more to tell.
WITH_EXTRAS = ("amdgpu", "riscv", "x86")

# The modes that a target's `choose_mode` can name. What holds for all is asked of the first.
MODES: dict[str, dict[str, Choice]] = {
    "amdgpu": {
        "wave64": ("amdgcn", "gfx900", ""),
        "wave32": ("amdgcn", "gfx1010", ""),
        "wave64-agpr": ("amdgcn", "gfx908", ""),
        "wave64-aligned-agpr": ("amdgcn", "gfx90a", ""),
        "wave32-aligned": ("amdgcn", "gfx1250", ""),
    },
    "riscv": {
        "rv64": ("riscv64", "", ""),
        "rv64c": ("riscv64", "", "+zca"),
        "rv32": ("riscv32", "", ""),
        "rv32c": ("riscv32", "", "+zca"),
    },
    "aarch64": {"default": ("aarch64", "", "")},
    "x86": {
        "64": ("x86_64-linux", "", ""),
        "x32": ("x86_64-linux-gnux32", "", ""),
        "32": ("i386-linux", "", ""),
        "32-darwin": ("i386-darwin", "", ""),
    },
}

_X86_SYSTEMS = {"64": "x86_64-linux", "win64": "x86_64-windows", "32": "i386-linux"}
_X86_VECTORS = ("-sse", "+sse", "+avx", "+avx512f", "+avx512vl")
_RISCV_EXTENSIONS = {"i": "", "f": "+f", "d": "+d", "iv": "+zve32x", "fv": "+zve32f", "dv": "+v"}

# The names that a target's `RegisterHooks.variant` can give, each with a choice and an ABI.
VARIANTS: dict[str, dict[str, tuple[str, str, str, str]]] = {
    "amdgpu": {name: (*choice, "") for name, choice in MODES["amdgpu"].items()},
    "riscv": {
        f"{base}{abi} {name}": (triple, "", features + ",+e" * (abi == "e"), base + abi)
        for base, triple in (("lp64", "riscv64"), ("ilp32", "riscv32"))
        for abi, (name, features) in product(("", "e", "f", "d"), _RISCV_EXTENSIONS.items())
        if (base + abi, name[0]) != ("ilp32e", "d")
    },
    "aarch64": {name: (f"aarch64-{name}", "", "", "") for name in ("linux", "darwin", "windows")},
    "x86": {
        f"{name} {vectors}": (triple, "", vectors, "")
        for (name, triple), vectors in product(_X86_SYSTEMS.items(), _X86_VECTORS)
    },
}


def _functions(keywords: str) -> dict[str, str]:
    return {word: f"define {word} void @f() {{ unreachable }}" for word in keywords.split()}


_SHARED = "ccc fastcc coldcc ghccc anyregcc preserve_mostcc preserve_allcc preserve_nonecc"
_SWIFT = _functions("swiftcc swifttailcc cxx_fast_tlscc") | {
    "swifterror": "define swiftcc void @f(ptr swifterror %e) { unreachable }"
}

# The names that a target's `RegisterHooks.convention` can give, each with a function in IR.
# Any other convention saves the registers that `ccc` does.
CONVENTIONS = {
    "amdgpu": _functions(
        "ccc amdgpu_gfx amdgpu_gfx_whole_wave amdgpu_cs_chain_preserve amdgpu_kernel"
    ),
    "riscv": _functions("ccc ghccc preserve_mostcc riscv_vector_cc")
    | {"interrupt": 'define void @f() "interrupt"="machine" { unreachable }'},
    "aarch64": _functions(f"{_SHARED} win64cc aarch64_vector_pcs")
    | _SWIFT
    | {"aarch64_sve_vector_pcs": "define void @f(<vscale x 4 x i32> %v) { unreachable }"},
    "x86": _functions(f"{_SHARED} win64cc x86_64_sysvcc x86_regcallcc x86_intrcc intel_ocl_bicc")
    | _SWIFT,
}


class Sampling(NamedTuple):
    """What to draw from for a target whose hooks are sampled. Its facts are asked of `triple`.

    `systems` are the endings of triples. `words` are the first words that are drawn most often, if
    not all are. `traits` are the conventions and attributes that only this target heeds. One with
    `MODES` is sampled for its spills alone, and names the `features` that may bear on them.
    """

    triple: str
    systems: tuple[str, ...] = ("", "unknown-linux-gnu", "unknown-elf")
    abis: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    features: tuple[str, ...] | None = None


def _split(text: str, prefix: str = "") -> tuple[str, ...]:
    return tuple(prefix + word for word in text.split())


_UNIXES = ("", *_split("linux-gnu linux-musl freebsd netbsd openbsd elf", "unknown-"))
_INTERRUPTS = _split("interrupt signal", "attribute:")
_ARM_ENVIRONMENTS = "gnueabi gnueabihf musleabi musleabihf android androideabi"

# LLVM 22 says that these commute, but they compare or select.
FALSELY_COMMUTABLE = {"mips": r"FCUL[ET]_[WD]", "systemz": r"(LOC|SEL)\w*RAsm\w*"}

SAMPLINGS = {
    "aarch64": Sampling("aarch64", ("", "apple-darwin"), features=_split("sve sme2 sve2p1")),
    "riscv": Sampling(
        "riscv64", ("",), features=_split("v e zdinx zilsd zilsd-4byte-align unaligned-scalar-mem")
    ),
    "arm": Sampling(
        "thumbv7",
        (
            *_UNIXES,
            *_split(_ARM_ENVIRONMENTS, "unknown-linux-"),
            *_split("none-eabi none-eabihf none-macho unknown-windows-msvc unknown-windows-gnu"),
            *_split("ios darwin watchos", "apple-"),
        ),
        _split("aapcs apcs-gnu aapcs16"),
        _split("interrupt interrupt=IRQ interrupt=FIQ", "attribute:")
        + _split("cxx_fast_tlscc cfguard_checkcc arm_aapcs_vfpcc", "convention:"),
        _split("arm thumb armv7 thumbv7 thumbv6m thumbv7m thumbv7k thumbv8.1m.main armv6"),
    ),
    "avr": Sampling(
        "avr", ("",), (), _INTERRUPTS + _split("avr_intrcc avr_signalcc", "convention:")
    ),
    "hexagon": Sampling("hexagon", ("", "unknown-linux-musl", "unknown-elf")),
    "loongarch": Sampling(
        "loongarch64",
        ("", *_split("gnu gnusf gnuf32 musl", "unknown-linux-")),
        _split("ilp32s ilp32f ilp32d lp64s lp64f lp64d"),
    ),
    "m68k": Sampling("m68k"),
    "mips": Sampling(
        "mips",
        (*_UNIXES, "unknown-linux-gnuabi64", "unknown-linux-gnuabin32"),
        _split("o32 n32 n64"),
        _split("interrupt interrupt=sw0 saveS2", "attribute:"),
        _split("mips mipsel mips64 mips64el"),
    ),
    "powerpc": Sampling(
        "powerpc64le",
        (*_UNIXES, "ibm-aix-xcoff", "ibm-aix"),
        _split("elfv1 elfv2"),
        words=_split("powerpc powerpc64 powerpc64le ppc32 ppc64 ppc64le"),
    ),
    "sparc": Sampling("sparc", _UNIXES),
    "systemz": Sampling(
        "s390x", ("", "unknown-linux-gnu", "ibm-zos"), (), ("attribute:backchain",)
    ),
    "webassembly": Sampling("wasm32", ("", "unknown-wasi", "unknown-emscripten")),
}
