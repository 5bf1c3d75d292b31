"""RISC-V's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class RISCVUsage(Usage):
    file_classes: ClassVar = {"GPRs": "gpr", "FPRs": "fpr64", "VRs": "vr"}
