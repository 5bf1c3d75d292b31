"""X86's function information."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.syntax.header.forms import WORD, Keys
from mirkit.syntax.schema import Plain, Schema

from .info import X86Info


class X86Syntax(SyntaxHooks):
    info_schema: ClassVar[Schema] = {"amxProgModel": Plain("None")}
    info_keys = Keys(X86Info, info_schema, {"amxProgModel": WORD})
    optional_implicits = ("$st0",)

    def function_alignment(self) -> int:
        return 16
