"""Random X86 processors, and functions for them."""

import random
import re

from functions import IRWriter, MIRWriter, Processor, Type

TRIPLES = ["x86_64-linux-gnu"] * 5 + ["i686-linux-gnu"] * 3
TRIPLES += ["x86_64-apple-darwin", "x86_64-windows-msvc", "x86_64-linux-gnux32", "i386-darwin"]
CORES = "x86-64-v2 x86-64-v3 x86-64-v4 atom silvermont sandybridge skx bdver2 znver3 diamondrapids"
VECTORS = ["", "", "sse2", "sse4.1", "avx", "avx2", "avx512f", "avx512vl", "avx512vl,+avx512bw"]
VECTORS += ["avx512dq", "avx512fp16"]
# Each with the chance that a processor has it.
EXTENSIONS = {
    **dict.fromkeys(["bmi", "bmi2", "lzcnt", "popcnt", "cmov"], 0.3),
    **dict.fromkeys(["movbe", "tbm", "slow-incdec", "crc32"], 0.15),
}
APX = dict.fromkeys(["ndd", "egpr"], 0.15)
INTEGER_REGISTERS = {
    8: "al cl dl bl",
    16: "ax cx dx bx",
    32: "eax ecx edx esi",
    64: "rax rcx rdx r8",
}
LONG_REALS = ["0xK00000000000000000000", "0xK3FFF8000000000000000", "0xKBFFF8000000000000000"]
LONG_REALS += ["0xK4002A000000000000000"]
REALS = {16: "half", 32: "float", 64: "double", 80: "x86_fp80"}
POINTER = Type(False, 0, "p", 0)


def random_processor(rng: random.Random) -> Processor:
    triple = rng.choice(TRIPLES)
    if rng.random() < 0.2:
        return Processor(triple, rng.choice(CORES.split()[: 9 if triple[0] == "i" else 10]), "")
    chances = EXTENSIONS if triple[0] == "i" else EXTENSIONS | APX
    chosen = [rng.choice(VECTORS), *(name for name, p in chances.items() if rng.random() < p)]
    return Processor(triple, "", ",".join(f"+{name}" for name in chosen if name))


class X86IR(IRWriter):
    file = "x86_ir.txt"
    section = "x86"

    def function(self, name: str) -> str:
        attribute = self.rng.choice(["", "", "", "", "optsize ", "minsize "])
        return super().function(name).replace(" {\n", f" {attribute}{{\n", 1)

    def spell(self, of: Type) -> str:
        return of.vector_of(REALS[of.number]) if of.kind == "f" else super().spell(of)

    def literal(self, of: Type, written: str) -> str:
        return self.rng.choice(LONG_REALS) if of.number == 80 else super().literal(of, written)

    def input(self, of: Type) -> str:
        if self.rng.random() < 0.75:
            return super().input(of)
        name, spelled = f"%v{self.fresh()}", self.spell(of)
        self.lines.insert(0, f"{name} = load {spelled}, ptr {super().input(POINTER)}")
        return name


class X86MIR(MIRWriter):
    file = "x86_mir.txt"
    section = "x86"
    returns = "RET 0,"

    def __init__(self, processor: Processor, rng: random.Random) -> None:
        is_narrow = processor.triple.endswith("x32")
        super().__init__(processor._replace(triple="i686") if is_narrow else processor, rng)
        is_old = processor.triple[0] == "i" and not processor.cpu
        self.lacks_sse = is_old and not re.search("sse|avx", processor.features)

    def function(self, name: str) -> str:
        return super().function(name).replace("RET 0,\n", "RET 0\n")

    def move_to_other_bank(self) -> None:
        """llc's verifier rejects nearly all of what it then selects."""

    def bank(self, of: Type) -> str:
        if of.kind == "f" and not of.lanes and (of.number == 80 or self.lacks_sse):
            return "psr"
        return "vecr" if of.lanes or of.kind == "f" else "gpr"

    def whole_register(self, of: Type) -> Type:
        return of._replace(number=8) if self.size(of) == 1 else of

    def register(self, of: Type, bank: str, index: int) -> str:
        if bank == "gpr":
            return "$" + INTEGER_REGISTERS[self.size(of)].split()[index % 4]
        file = "fp" if bank == "psr" else {256: "ymm", 512: "zmm"}.get(self.size(of), "xmm")
        return f"${file}{index % 4}"

    def input(self, of: Type) -> str:
        if self.rng.random() < 0.75 or self.size(of) == 1:
            return super().input(of)
        name, access = f"%v{self.fresh()}", f"(load ({self.spell(of)}), align 16)"
        self.inputs.append(
            self.definition(name, of, f"G_LOAD {super().input(POINTER)} :: {access}")
        )
        return name

    def constant(self, of: Type, written: str) -> str:
        if of.lanes:
            return self.input(of)
        if of.number == 80:
            return self.define(of, f"G_FCONSTANT x86_fp80 {self.rng.choice(LONG_REALS)}")
        return super().constant(of, written)


WRITERS = {"ir": X86IR, "mir": X86MIR}
