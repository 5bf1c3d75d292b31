"""PowerPC."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "powerpc",
    "PowerPC",
    triples=(
        "powerpc64le",
        "powerpc64",
        "powerpc",
        "powerpcle",
        "powerpcspe",
        "ppc",
        "ppc32",
        "ppc32le",
        "ppcle",
        "ppc64",
        "ppc64le",
    ),
    marches={
        "ppc32": "powerpc",
        "ppc32le": "powerpcle",
        "ppc64": "powerpc64",
        "ppc64le": "powerpc64le",
    },
    package=__name__,
)
