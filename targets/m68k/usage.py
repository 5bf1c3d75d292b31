"""M68k's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class M68kUsage(Usage):
    file_classes: ClassVar = {"data": "dr32", "address": "ar32", "FPRs": "fpdr80"}
