"""Hexagon's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class HexagonUsage(Usage):
    file_classes: ClassVar = {"GPRs": "intregs", "predicates": "predregs", "vectors": "hvxvr"}
