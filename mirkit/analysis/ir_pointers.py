"""What the function's IR says of the pointers that its memory operands name."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from typing import Final

from mirkit.ir import MachineFunction, MemoryOperand
from mirkit.syntax.ir_module import NAME, IRModule
from mirkit.syntax.names import unquote

_TYPE: Final = r"<[^>]*>|\w+|[%{\[]"
_ACCESS: Final = (
    rf"(?:= load|^\s*store) (?:atomic )?(?:volatile )?({_TYPE}).*?,"
    rf" (?:ptr|[^,]*\*) (?:addrspace\(\d+\) )?%({NAME})\s*(?:,|$|[a-z])"
)


@lru_cache(maxsize=1)
def _scanned(ir_text: str) -> IRModule:
    return IRModule(ir_text)


def _name(access: MemoryOperand) -> str | None:
    is_value = isinstance(access.base, str) and access.base.startswith("%ir.")
    return unquote(str(access.base).removeprefix("%ir.")) if is_value else None


class IRPointers:
    def __init__(self, function: MachineFunction) -> None:
        self._module = _scanned(function.module.ir_text)
        self._function_name = function.name

    def definition(self, access: MemoryOperand) -> str | None:
        """The text of the argument or instruction that it goes through, if it names one."""
        name = _name(access)
        return None if name is None else self._values.get(name)

    def accessed_type(self, access: MemoryOperand) -> str:
        """The type of the IR's last load or store through that value, or nothing."""
        return self._accessed_types.get(_name(access), "")

    @cached_property
    def _values(self) -> dict[str, str]:
        return self._module.body(self._function_name).values

    @cached_property
    def _accessed_types(self) -> dict[str | None, str]:
        text = self._module.body(self._function_name)._text
        return {unquote(name): kind for kind, name in re.findall(_ACCESS, text, re.MULTILINE)}
