"""AArch64's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class AArch64Usage(Usage):
    file_classes: ClassVar = {"GPRs": "gpr64common", "FPRs": "fpr128", "predicates": "ppr"}
