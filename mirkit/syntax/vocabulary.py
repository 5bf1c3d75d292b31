"""Looks up a target's names and a module's types for the reader, with llc's words on a miss."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from mirkit.description import Opcode, RegisterBank, RegisterClass, RegisterMask
from mirkit.errors import did_you_mean
from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import NOT_A_TYPE, Fault, signed_integer
from mirkit.target import Target

_NOT_A_VECTOR = "expected <M x sN> or <M x pA> for vector type"


class Vocabulary:
    def __init__(self, target: Target, data_layout: str) -> None:
        self.target = target
        sizes = re.findall(r"(?:^|-)p(\d{0,8}):(\d{1,8})", data_layout)
        self._pointer_sizes = {int(space or 0): int(size) for space, size in sizes}

    def opcode(self, name: str, at: int) -> Opcode:
        found = self.target.find_opcode(name)
        if found is None:
            raise _unknown("unknown machine instruction name", name, self.target.opcode_names, at)
        return found

    def register(self, name: str, at: int) -> int:
        """By its name without the `$`."""
        found = 0 if name == "noreg" else self.target.find_register(name)
        if found is None:
            raise _unknown("unknown register name", name, self.target.register_names, at)
        return found

    def subreg(self, name: str, at: int, complaint: str) -> int:
        found = self.target.find_subreg_index(name)
        if found is None:
            raise _unknown(complaint, name, self.target.subreg_names, at)
        return found

    def class_or_bank(self, name: str, at: int) -> RegisterClass | RegisterBank | None:
        """None for `_`."""
        target = self.target
        found = target.find_register_class(name) or target.find_register_bank(name)
        if found is None and name != "_":
            complaint = "use of undefined register class or register bank"
            raise _unknown(complaint, name, target.register_class_names, at)
        return found

    def mask(self, name: str, at: int) -> RegisterMask:
        found = self.target.find_register_mask(name)
        if found is None:
            hint = did_you_mean(name, self.target.register_mask_names())
            raise Fault(f"expected a machine operand{hint}", at)
        return found

    def intrinsic(self, name: str, at: int) -> str:
        found = self.target.find_intrinsic(name)
        if found is None:
            hint = did_you_mean(name, self.target.intrinsic_names())
            raise Fault(f"unknown intrinsic name{hint}", at)
        return found.name

    def target_flags(self, names: list[Node]) -> int:
        """Only the first may be a direct flag."""
        value = 0
        for name in names:
            known = self.target.bitmask_operand_flags
            if name is names[0]:
                known |= self.target.direct_operand_flags
            if name.text not in known:
                raise _unknown("use of undefined target flag", name.text, known.keys, name.at)
            value |= known[name.text]
        return value

    def type(self, node: Node) -> LowLevelType:
        *shape, last = node.children
        if not shape:
            return self._element(last, NOT_A_TYPE, last.at, "scalar type")
        words = [word.text for word in shape[0].children] if len(shape) == 3 else []
        if words not in ([], ["vscale", "x"]) or shape[-1].text != "x":
            raise Fault(_NOT_A_VECTOR, node.at)
        count = signed_integer(shape[-2])
        if not 0 < count < 1 << 16:
            raise Fault("invalid number of vector elements", shape[-2].at)
        element = self._element(last, _NOT_A_VECTOR, node.at, "scalar element in vector")
        return vector(count, element, bool(words))

    def _element(self, token: Node, complaint: str, at: int, role: str) -> LowLevelType:
        kind, digits = token.text[0], token.text[1:]
        if kind not in "sp":
            raise Fault(complaint, at)
        if not digits.isdecimal():
            raise Fault("expected integers after 's'/'p' type character", token.at)
        number = int(digits[:12])
        if kind == "s":
            if number >> 16 or (number == 0 and "vector" in role):
                raise Fault(f"invalid size for {role}", token.at)
            return scalar(number)
        if number >> 24:
            raise Fault("invalid address space number", token.at)
        return pointer(number, self._pointer_sizes.get(number) or self.target.pointer_size(number))


def _unknown(complaint: str, name: str, known: Callable[[], Iterable[str]], at: int) -> Fault:
    return Fault(f"{complaint} '{name}'{did_you_mean(name, known())}", at)
