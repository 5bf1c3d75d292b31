"""SPARC."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "sparc",
    "SPARC",
    triples=("sparc", "sparcv9", "sparc64", "sparcel"),
    marches={name: name for name in ("sparc", "sparcv9", "sparcel")},
    package=__name__,
)
