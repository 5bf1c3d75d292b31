"""AVR's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class AVRUsage(Usage):
    file_classes: ClassVar = {"GPRs": "gpr8"}
