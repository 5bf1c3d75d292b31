"""Qualcomm Hexagon."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture("hexagon", "Qualcomm Hexagon", triples=("hexagon",), package=__name__)
