"""Sparc's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class SparcUsage(Usage):
    file_classes: ClassVar = {"GPRs": "intregs", "FPRs": "dfpregs"}
