"""LoongArch."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "loongarch", "LoongArch", triples=("loongarch64", "loongarch32"), package=__name__
)
