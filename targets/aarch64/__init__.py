"""64-bit Arm."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "aarch64",
    "64-bit Arm",
    triples=("aarch64", "arm64", "aarch64_be", "aarch64_32", "arm64_32", "arm64e", "arm64ec"),
    marches={
        "aarch64": "aarch64",
        "arm64": "aarch64",
        "aarch64_be": "aarch64_be",
        "aarch64_32": "aarch64_32",
        "arm64_32": "aarch64_32",
    },
    package=__name__,
    flags={"aarch64-enable-subreg-liveness-tracking": "enable-subreg-liveness"},
)
