"""Random RISC-V processors. The writers' defaults serve this target."""

import random

from functions import IRWriter, MIRWriter, Processor

WRITERS = {"ir": IRWriter, "mir": MIRWriter}
CORES = "sifive-e31 sifive-e76 sifive-u74 sifive-x280 sifive-p670 spacemit-x60 veyron-v1"
# Each with the chance that a processor has it.
EXTENSIONS = {
    **dict.fromkeys(["m", "a", "d"], 0.7),
    **dict.fromkeys(["f", "v", "zfh", "c"], 0.4),
    **dict.fromkeys(["zba", "zbb", "zbs", "zbkb", "zfa", "zvfh"], 0.3),
    **dict.fromkeys(["zicond", "zfhmin", "zbc", "zbkx", "zabha", "zacas", "zvbb", "zicbop"], 0.15),
    **dict.fromkeys(["ztso", "zalasr", "zknh", "zksh", "zmmul", "zve32x"], 0.05),
    **dict.fromkeys(["zvfhmin", "zfbfmin", "zkne", "xtheadba", "xtheadbb", "xtheadbs"], 0.03),
    **dict.fromkeys(["xtheadmac", "xtheadcondmov", "xandesperf", "xmipscmov"], 0.03),
}
ONLY_FOR_RV32 = ["xqcia", "xqciac", "xqcibm", "xqcilia", "xcvalu", "xcvbitmanip"]


def random_processor(rng: random.Random) -> Processor:
    if rng.random() < 0.1:
        core = rng.choice(CORES.split())
        return Processor("riscv32" if "-e" in core else "riscv64", core, "")
    chosen = [f"+{name}" for name, chance in EXTENSIONS.items() if rng.random() < chance]
    triple = rng.choice(["riscv32", "riscv64"])
    chosen += [f"+{name}" for name in ONLY_FOR_RV32 if triple == "riscv32" and rng.random() < 0.05]
    return Processor(triple, "", ",".join(chosen))
