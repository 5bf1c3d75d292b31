"""A target's say in coalescing."""

from typing import ClassVar

from mirkit.description import RegisterClass
from mirkit.ir import Instruction
from mirkit.target import Hooks


class Coalescing(Hooks):
    module: ClassVar[str] = "coalescing"

    def objection(self, copy: Instruction, joined: RegisterClass) -> str:
        """Why the copy's virtual registers must not become one of that class, if they must not."""
        return ""
