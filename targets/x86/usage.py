"""X86's register files."""

from typing import ClassVar

from mirkit.hooks.usage import Usage


class X86Usage(Usage):
    file_classes: ClassVar = {"GPRs": "gr64_nosp", "vectors": "vr512", "masks": "vk64"}
