"""The attributes that choose a MIPS function's instruction set."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks


class MipsSyntax(SyntaxHooks):
    attribute_features: ClassVar = {
        "mips16": "+mips16",
        "nomips16": "-mips16",
        "micromips": "+micromips",
        "nomicromips": "-micromips",
    }
