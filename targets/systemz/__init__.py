"""IBM Z."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "systemz", "IBM Z", triples=("s390x", "systemz"), marches={"systemz": "s390x"}, package=__name__
)
