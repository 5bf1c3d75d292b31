"""The built-in targets. The registry loads each by name, like a user's own."""

# Each package, with how its triples, its names for -march and its flags begin.
TARGETS = {
    "aarch64": ("aarch64", "arm64"),
    "amdgpu": ("amdgcn", "amdgpu"),
    "amdil": ("amdil",),
    "arm": ("arm", "thumb", "xscale"),
    "avr": ("avr",),
    "hexagon": ("hexagon",),
    "loongarch": ("loongarch",),
    "m68k": ("m68k",),
    "mips": ("mips",),
    "powerpc": ("powerpc", "ppc"),
    "riscv": ("riscv",),
    "sparc": ("sparc",),
    "systemz": ("s390x", "systemz"),
    "webassembly": ("wasm",),
    "x86": ("x86", "i", "amd64"),
}
