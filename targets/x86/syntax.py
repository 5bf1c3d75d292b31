"""X86's function information."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.syntax.schema import Plain, Schema


class X86Syntax(SyntaxHooks):
    info_schema: ClassVar[Schema] = {"amxProgModel": Plain("None")}
    optional_implicits = ("$st0",)

    def function_alignment(self) -> int:
        return 16
