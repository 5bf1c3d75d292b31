"""MIPS."""

from mirkit.target import Architecture

_MARCHES = ("mips", "mipsel", "mips64", "mips64el")
_OTHERS = (
    "mipseb mips64eb mipsn32 mipsn32el mipsr6 mipsr6el mipsisa32r6 mipsisa32r6el mips64r6"
    " mips64r6el mipsisa64r6 mipsisa64r6el mipsn32r6 mipsn32r6el"
)

ARCHITECTURE = Architecture(
    "mips",
    "MIPS",
    triples=(*_MARCHES, *_OTHERS.split()),
    marches={name: name for name in _MARCHES},
    package=__name__,
)
