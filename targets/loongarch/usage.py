"""LoongArch's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class LoongArchUsage(Usage):
    file_classes: ClassVar = {"GPRs": "gpr", "FPRs": "lasx256", "flags": "cfr"}
