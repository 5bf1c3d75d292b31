"""PowerPC's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class PowerPCUsage(Usage):
    file_classes: ClassVar = {"GPRs": "g8rc", "VSRs": "vsrc", "CRs": "crrc"}
