"""A call of a library function: the part of LLVM's `CallLowering` that the legaliser needs.

All arguments are scalars or pointers. A target's subclass says where each goes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mirkit.ir import (
    ImmOperand,
    Instruction,
    LowLevelType,
    MaskOperand,
    Operand,
    RegOperand,
    SymbolOperand,
    is_physical,
)
from mirkit.legalize.editor import Editor
from mirkit.legalize.parts import split_evenly


class Value(NamedTuple):
    """An argument or a result. `extension` is what its C type asks for in a wider register."""

    reg: int
    is_float: bool = False
    extension: str = "G_ANYEXT"


class Place(NamedTuple):
    """Where a value, or a part of it, is passed: in a register, or else `offset` up the stack."""

    type: LowLevelType
    register: str = ""
    offset: int = 0


class Caller:
    """It builds one call."""

    extends_early = False
    """Whether arguments are extended before any is copied to its register."""
    quad_suffix = "l"
    """What follows `sin` in the name of the function for 128 bits."""
    reads_results_inside = False
    """Whether results are copied before the call frame ends."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.target = editor.target
        self.stack_size = 0

    # What a target says

    def place_argument(self, value: Value) -> list[Place]:
        """For each in turn. One that goes on the stack adds to `stack_size`."""
        raise NotImplementedError

    def place_result(self, value: Value) -> list[Place]:
        raise NotImplementedError

    def instruction(
        self, symbol: str, is_tail: bool, returns_first: bool
    ) -> tuple[str, list[Operand]]:
        """The opcode and its operands. `returns_first` is for a function like `memcpy`."""
        raise NotImplementedError

    def has_function(self, symbol: str) -> bool:
        return True

    def may_jump(self) -> bool:
        """Whether a call that is followed by a return may replace it."""
        return False

    def store_argument(self, value: Value, place: Place) -> None:
        raise NotImplementedError

    def frame_operands(self, is_start: bool) -> list[int]:
        return [self.stack_size, 0]

    # Building

    def symbol(self, name: str, flag: str = "") -> Operand:
        return SymbolOperand(
            "external", f"&{name}", 0, self.target.direct_operand_flags.get(flag, 0)
        )

    def mask(self, name: str) -> Operand:
        return MaskOperand(self.target.register_mask(name))

    def call(
        self,
        symbol: str,
        result: Value | None,
        arguments: Sequence[Value],
        is_last: bool = False,
        returns_first: bool = False,
    ) -> None:
        """With `is_last`, nothing follows the editor's place but the return of the result."""
        e, is_tail = self.editor, is_last and self.may_jump()
        placed = [(value, self.place_argument(value)) for value in arguments]
        e.function.frame.has_tail_call |= is_tail
        if not is_tail:
            self._mark_frame(True)
        pending = [each for value, places in placed for each in self._prepare(value, places)]
        opcode, operands = self.instruction(symbol, is_tail, returns_first)
        for value, place in pending:
            e.copy(self.target.register(place.register), self._extended(value, place))
            operands.append(RegOperand(self.target.register(place.register), is_implicit=True))
        homes = self.place_result(result) if result and not is_tail else []
        operands += [RegOperand(self.target.register(h.register), 0, True, True) for h in homes]
        e.emit(opcode, (), operands)
        if is_tail:
            while e.next is not None and (following := e.next.next) is not None:
                e.erase(following)
            return
        if not self.reads_results_inside:
            self._mark_frame(False)
        if result:
            self._receive(result.reg, homes)
        if self.reads_results_inside:
            self._mark_frame(False)

    def _mark_frame(self, is_start: bool) -> None:
        target = self.target
        opcode = target.call_frame_setup_opcode if is_start else target.call_frame_destroy_opcode
        assert opcode is not None
        self.editor.emit(opcode.name, (), [*map(ImmOperand, self.frame_operands(is_start))])

    def _prepare(self, value: Value, places: list[Place]) -> list[tuple[Value, Place]]:
        """Split it and store what goes on the stack. The rest is still to be copied."""
        e, parts = self.editor, [value]
        if len(places) > 1:
            parts = [Value(each) for each in split_evenly(e, value.reg, places[0].type)]
        elif self.extends_early and e.size(value.reg) < places[0].type.size:
            parts = [Value(e.op(value.extension, e.new(places[0].type), value.reg))]
        for part, place in zip(parts, places, strict=True):
            if not place.register:
                self.store_argument(part, place)
        return [(part, place) for part, place in zip(parts, places, strict=True) if place.register]

    def _extended(self, value: Value, place: Place) -> int:
        e = self.editor
        is_narrow = e.size(value.reg) < place.type.size
        return e.op(value.extension, place.type, value.reg) if is_narrow else value.reg

    def _receive(self, result: int, homes: list[Place]) -> None:
        e = self.editor
        is_whole = len(homes) == 1 and homes[0].type.size == e.size(result)
        parts = [result] if is_whole else [e.new(home.type) for home in homes]
        for part, home in zip(parts, homes, strict=True):
            e.copy(part, self.target.register(home.register))
        if len(parts) > 1:
            e.merge(result, parts)
        elif not is_whole:
            e.trunc(result, parts[0])


def is_followed_by_return(instr: Instruction) -> bool:
    """Whether the function does no more than return its first operand, or nothing."""
    after = _next(instr)
    if after is not None and after.opcode.is_copy and instr.opcode.name != "G_BZERO":
        copy, after = after, _next(after)
        if copy.reg(1) != instr.reg(0) or not is_physical(copy.reg(0)) or after is None:
            return False
        if [each.reg for each in after.reg_operands] != [copy.reg(0)]:
            return False
    return after is not None and after.opcode.is_return and not after.opcode.is_call


def _next(instr: Instruction) -> Instruction | None:
    after = instr.next
    while after is not None and after.opcode.is_debug:
        after = after.next
    return after
