"""Mips's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class MipsUsage(Usage):
    file_classes: ClassVar = {"GPRs": "gpr64", "FPRs": "msa128b"}
