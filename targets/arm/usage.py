"""ARM's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class ARMUsage(Usage):
    file_classes: ClassVar = {"GPRs": "gpr", "FPRs": "dpr"}
