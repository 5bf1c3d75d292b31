"""Random AArch64 processors, and writers that know its registers."""

import random
import re

from functions import IRWriter, MIRWriter, Processor, Type

TRIPLES = "aarch64 aarch64 aarch64-linux-gnu aarch64-linux-gnu arm64-apple-ios aarch64-windows-msvc"
CORES = "cortex-a53 cortex-a57 cortex-a78 neoverse-n1 neoverse-v2 apple-m1 exynos-m5 falkor ampere1"
# Each with the chance that a processor has it.
FEATURES = {
    **dict.fromkeys(["fullfp16", "lse"], 0.4),
    **dict.fromkeys(["cssc", "rcpc", "rcpc-immo", "aes", "sha3", "dotprod", "rdm", "crc"], 0.2),
    **dict.fromkeys(["mops", "pauth", "addr-lsl-slow-14", "slow-strqro-store", "lse2"], 0.1),
    **dict.fromkeys(["fprcvt", "rcpc3", "fuse-aes", "sve", "i8mm"], 0.05),
}


def random_processor(rng: random.Random) -> Processor:
    chosen = [f"+{name}" for name, chance in FEATURES.items() if rng.random() < chance]
    core = rng.choice(CORES.split()) if rng.random() < 0.25 else ""
    return Processor(rng.choice(TRIPLES.split()), core, ",".join(chosen))


class AArch64IR(IRWriter):
    file = "ir.txt aarch64_ir.txt"
    section = "aarch64"

    def function(self, name: str) -> str:
        attribute = self.rng.choice([""] * 6 + ["optsize ", "minsize ", "noinline optnone "])
        return super().function(name).replace(" {\n", f" {attribute}{{\n", 1)


class AArch64MIR(MIRWriter):
    file = "aarch64_mir.txt"
    section = "aarch64"
    returns = "RET_ReallyLR"

    def move_to_other_bank(self) -> None:
        index = self.rng.randrange(len(self.lines))
        self.lines[index] = re.sub(r"(?<=:)[gf](?=pr\()", self._other, self.lines[index])

    def _other(self, letter: re.Match[str]) -> str:
        return "f" if letter[0] == "g" else "g"

    def bank(self, of: Type) -> str:
        return "fpr" if of.lanes or of.kind == "f" else "gpr"

    def whole_register(self, of: Type) -> Type:
        return of._replace(number=32) if self.bank(of) == "gpr" and self.size(of) < 32 else of

    def register(self, of: Type, bank: str, index: int) -> str:
        letters = {32: "w", 64: "x"} if bank == "gpr" else {8: "b", 16: "h", 32: "s", 64: "d"}
        return f"${letters.get(self.size(of), 'q')}{index % 8}"

    def constant(self, of: Type, written: str) -> str:
        return self.input(of) if of[2:] == ("f", 8) else super().constant(of, written)


WRITERS = {"ir": AArch64IR, "mir": AArch64MIR}
