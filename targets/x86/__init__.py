"""X86, 32 and 64 bits."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "x86",
    "X86, 32 and 64 bits",
    triples=("x86_64", "x86_64h", "amd64", "i386", "i486", "i586", "i686", "i786"),
    marches={"x86": "i386", "x86-64": "x86_64"},
    package=__name__,
)
