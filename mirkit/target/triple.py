"""The parts of a target triple that change machine code."""

import os
import sys

_VENDORS = (
    "unknown",
    "pc",
    "apple",
    "amd",
    "mesa",
    "scei",
    "sie",
    "suse",
    "w64",
    "redhat",
    "ibm",
    "none",
    "arm",
    "mti",
    "img",
    "fsl",
)
_DARWIN = ("darwin", "macos", "ios", "tvos", "watchos", "xros", "bridgeos", "driverkit")
_WINDOWS = ("windows", "win32", "mingw", "cygwin")
_ENVIRONMENTS = ("gnu", "musl", "android", "msvc", "itanium", "cygnus", "eabi", "ohos", "code16")
_FORMATS = ("elf", "macho", "coff")


class Triple:
    """`x86_64-pc-linux-gnu` and its shorter spellings, such as `x86_64-linux`."""

    __slots__ = ("architecture", "environment", "object_format", "system")

    def __init__(self, text: str) -> None:
        self.architecture, *rest = text.split("-")
        if len(rest) == 3:
            del rest[0]
        rest = [part for part in rest if part and part not in _VENDORS]
        self.environment = next((part for part in rest if part.startswith(_ENVIRONMENTS)), "")
        self.system = next((p for p in rest if p != self.environment and p not in _FORMATS), "")
        usual = "macho" if self.is_darwin else "coff" if self.is_windows_like else "elf"
        self.object_format = next((name for name in _FORMATS if text.endswith(name)), usual)

    @property
    def is_darwin(self) -> bool:
        return self.system.startswith(_DARWIN)

    @property
    def is_windows(self) -> bool:
        return self.system.startswith(_WINDOWS)

    @property
    def is_windows_like(self) -> bool:
        return self.is_windows or self.system == "uefi"

    @property
    def is_android(self) -> bool:
        return self.environment.startswith("android")


def host_triple() -> str:
    """This machine's, which llc takes when nothing names another."""
    system = "apple-darwin" if sys.platform == "darwin" else f"unknown-{sys.platform}-gnu"
    return f"{os.uname().machine}-{system}"
