"""Motorola 68000."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture("m68k", "Motorola 68000", triples=("m68k",), package=__name__)
