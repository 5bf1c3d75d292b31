"""SystemZ's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class SystemZUsage(Usage):
    file_classes: ClassVar = {"GPRs": "gr64bit", "FPRs": "vr128bit"}
