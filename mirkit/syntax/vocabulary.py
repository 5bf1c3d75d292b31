"""Looks up a target's names and a module's types for the reader, with llc's words on a miss.

In a lenient reading a miss is no fault: the name joins the function's `opaque_names`, and something
stands for it that has nothing but that name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from mirkit.description import Opcode, RegisterBank, RegisterClass, RegisterMask
from mirkit.errors import did_you_mean
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import LowLevelType
from mirkit.ir.operands import FIRST_OPAQUE
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault
from mirkit.syntax.type_reader import TypeReader
from mirkit.target import Target


class Vocabulary:
    """It is lenient if it is given a list for the opaque names. `is_older` allows former names."""

    def __init__(
        self,
        target: Target,
        data_layout: str,
        opaque_names: list[str] | None = None,
        is_older: bool = False,
    ) -> None:
        self.target = target
        self.is_older = is_older
        self._former_flags = target.hooks(SyntaxHooks).former_flags if is_older else {}
        sizes = re.findall(r"(?:^|-)p(\d{0,8}):(\d{1,8})", data_layout)
        self._pointer_sizes = {int(space or 0): int(size) for space, size in sizes}
        self.kinds: dict[str, RegisterClass | RegisterBank] = {}
        self._opaque_names = opaque_names
        self._opaque_numbers = {name: FIRST_OPAQUE + n for n, name in enumerate(opaque_names or ())}

    @property
    def is_lenient(self) -> bool:
        return self._opaque_names is not None

    def excuses(self, spelling: str) -> int:
        """The number that stands for this unknown name from now on; 0 in a strict reading."""
        names = self._opaque_names
        if names is not None and spelling not in self._opaque_numbers:
            if len(names) >= FIRST_OPAQUE:
                return 0
            self._opaque_numbers[spelling] = FIRST_OPAQUE + len(names)
            names.append(spelling)
        return self._opaque_numbers.get(spelling, 0)

    def opcode(self, name: str, at: int) -> Opcode:
        found = self.target.find_opcode(name) or self.opaque_opcode(name)
        if found is None:
            raise _unknown("unknown machine instruction name", name, self.target.opcode_names, at)
        return found

    def opaque_opcode(self, name: str) -> Opcode | None:
        """One that takes any operands. None in a strict reading."""
        record = {"name": name, "flags": "is_variadic has_side_effects"}
        return Opcode(-1, record, ()) if self.excuses(name) else None

    def register(self, name: str, at: int) -> int:
        """By its name without the `$`."""
        found = self.target.find_register(name) or (name != "noreg" and self.excuses(f"${name}"))
        if not found and name != "noreg":
            raise _unknown("unknown register name", name, self.target.register_names, at)
        return int(found)

    def subreg(self, name: str, at: int, complaint: str) -> int:
        found = self.target.find_subreg_index(name) or self.excuses(name)
        if not found:
            raise _unknown(complaint, name, self.target.subreg_names, at)
        return found

    def class_or_bank(
        self, name: str, at: int, complaint: str
    ) -> RegisterClass | RegisterBank | None:
        """None for `_`."""
        found = self.kinds.get(name)
        if found is None and name != "_":
            target = self.target
            found = target.find_register_class(name) or target.find_register_bank(name)
            if found is None and self.excuses(name):
                record = {"name": name, "registers": (), "allocatable": True}
                found = RegisterClass(0, record, (0, 0, 0))
            if found is None:
                raise _unknown(complaint, name, target.register_class_names, at)
            self.kinds[name] = found
        return found

    def mask(self, name: str) -> RegisterMask | None:
        found = self.target.find_register_mask(name)
        return found or (RegisterMask((), name) if self.excuses(name) else None)

    def intrinsic(self, name: str, at: int) -> str:
        found = self.target.find_intrinsic(name)
        if found is None and not self.excuses(name):
            hint = did_you_mean(name, self.target.intrinsic_names())
            raise Fault(f"unknown intrinsic name{hint}", at)
        return name if found is None else found.name

    def target_flags(self, names: list[Node]) -> int:
        """Only the first may be a direct flag. If one is opaque, all of them together are."""
        value = 0
        for name in names:
            known = self.target.bitmask_operand_flags
            if name is names[0]:
                known |= self.target.direct_operand_flags
            text = self._former_flags.get(name.text, name.text)
            if text not in known:
                if number := self.excuses(", ".join(each.text for each in names)):
                    return number
                raise _unknown("use of undefined target flag", name.text, known.keys, name.at)
            value |= known[text]
        return value

    def type(self, node: Node, is_of_use: bool = False) -> LowLevelType:
        return TypeReader(node.children, self._pointer_size, is_of_use).read()

    def _pointer_size(self, space: int) -> int:
        return self._pointer_sizes.get(space) or self.target.pointer_size(space)


def _unknown(complaint: str, name: str, known: Callable[[], Iterable[str]], at: int) -> Fault:
    return Fault(f"{complaint} '{name}'{did_you_mean(name, known())}", at)
