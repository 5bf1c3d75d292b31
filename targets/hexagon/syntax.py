"""Hexagon's function information."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.syntax.schema import Schema


class HexagonSyntax(SyntaxHooks):
    info_schema: ClassVar[Schema] = {"stackAlignBaseReg": ""}
