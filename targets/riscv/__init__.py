"""RISC-V, 32 and 64 bits."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "riscv",
    "RISC-V, 32 and 64 bits",
    triples=("riscv32", "riscv64"),
    package=__name__,
)
