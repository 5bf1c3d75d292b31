"""What `llc --version` tells of a build, in the words of lit's `REQUIRES`."""

import re
from typing import Final

from mirkit.external.program import Llc

# llc lists architectures. Each starts with its back end's name, unless it starts with one of these.
_BACK_ENDS: Final = {
    "amdgcn": "amdgpu",
    "r600": "amdgpu",
    "arm64": "aarch64",
    "thumb": "arm",
    "ppc": "powerpc",
    "wasm": "webassembly",
    "dxil": "directx",
}
_VARIANT: Final = re.compile(r"(?:(?<!aarch)(?:32|64).*|[-_].*|v9|el|eb|le)$")


def back_ends(llc: Llc) -> set[str]:
    listing = llc.version_text.partition("Registered Targets:")[2]
    return {
        next((to for stem, to in _BACK_ENDS.items() if name.startswith(stem)), "")
        or _VARIANT.sub("", name)
        for name in re.findall(r"^ +(\S+) +- ", listing, re.M)
    }


def default_triple(llc: Llc) -> str:
    return "".join(re.findall(r"Default target: *(\S*)", llc.version_text)[:1])


def features(llc: Llc) -> set[str]:
    found = {"object-emission", *(f"{name}-registered-target" for name in back_ends(llc))}
    return found | ({"asserts"} if "with assertions" in llc.version_text else set())
