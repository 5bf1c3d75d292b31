"""What the combines of artifacts share: replacing a value, and telling its users."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.analysis.generic_values import HINTS
from mirkit.analysis.known_bits import MAX_DEPTH
from mirkit.ir import Instruction, Listener, RegOperand, effects, is_virtual
from mirkit.legalize import Editor

EXTENSIONS: Final = ("G_ANYEXT", "G_ZEXT", "G_SEXT")
CASTS: Final = (*EXTENSIONS, "G_TRUNC")
MERGES: Final = ("G_MERGE_VALUES", "G_BUILD_VECTOR", "G_CONCAT_VECTORS")
ARTIFACTS: Final = frozenset({*CASTS, *MERGES, "G_UNMERGE_VALUES", "G_EXTRACT"})
# Those that may combine once their input has a new definition.
_READERS: Final = ARTIFACTS - {"G_MERGE_VALUES", "G_CONCAT_VECTORS"}
_TOLD: Final = _READERS | HINTS | {"COPY"}
_MANY_USES: Final = 32


def is_dead(instr: Instruction) -> bool:
    entries = instr.block.function.registers.entries
    for operand in instr.reg_operands:
        if operand.is_def and (entries[operand.reg].uses or not is_virtual(operand.reg)):
            return False
    return effects.is_removable(instr)


class Artifacts(Listener):
    """`renewed` holds the registers that the current combine has given a new definition.

    It must be listening, so as to know when a register with many uses gains one that may combine.
    """

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.legality = editor.legality
        self.renewed: list[int] = []
        self.depth = MAX_DEPTH - 2 if editor.context.option("O", "2") == "0" else 0
        """Where questions about known bits start. At -O0 llc looks only two instructions up."""
        self._to_tell: dict[int, list[RegOperand]] = {}
        self._changed: list[Instruction] = []

    def changing(self, instr: Instruction) -> None:
        if self._to_tell:
            self._changed.append(instr)

    def inserted(self, instr: Instruction) -> None:
        self.changing(instr)

    def attempt(
        self, combine: Callable[[Artifacts, Instruction], bool], instr: Instruction
    ) -> bool:
        """A combine that succeeds leaves `instr` to be erased, unless it has changed its input."""
        self.editor.at(instr)
        last = instr.reg_operands[-1]
        read = last.reg
        is_combined = combine(self, instr)
        self._tell_users()
        if is_combined and last.reg == read:
            self.erase(instr)
        elif is_combined and (former := self.editor.definition(read)) and is_dead(former):
            self.erase(former)
        return is_combined

    def _tell_users(self) -> None:
        for instr in self._changed:
            for operand in instr.reg_operands if instr.opcode.name in _TOLD else ():
                self._to_tell.pop(operand.reg, None)
        while self.renewed:
            for instr in self._users_to_tell(self.renewed.pop()):
                if instr.opcode.name in _READERS:
                    instr.will_change()
                    self.editor.revisit(instr)
                elif is_virtual(instr.reg(0)):
                    self.renewed.append(instr.reg(0))
        self._changed.clear()

    def _users_to_tell(self, reg: int) -> list[Instruction]:
        uses = self.editor.registers[reg].uses
        known = self._to_tell.get(reg, uses)
        found = [each for each in known if each in uses and each.instr.opcode.name in _TOLD]
        if len(uses) > _MANY_USES:
            self._to_tell[reg] = found
        return [each.instr for each in found]

    def replace(self, old: int, new: int) -> None:
        """By a copy, if `old` has a class or a bank that `new` has not."""
        editor = self.editor
        was, now = editor.registers[old], editor.registers[new]
        constraint = was.reg_class or was.bank
        suits = constraint is None or constraint is (now.reg_class or now.bank)
        if was.bank is not None and now.reg_class is not None:
            suits = was.bank.covers(now.reg_class)
        if suits and was.type is now.type:
            editor.replace_register(old, new)
            self.renewed.append(new)
        else:
            self.renewed.append(editor.copy(old, new))

    def erase(self, instr: Instruction) -> None:
        """With the definitions that only it kept alive."""
        editor = self.editor
        pending = {instr: None}
        while pending:
            each, _ = pending.popitem()
            if each is instr or is_dead(each):
                for operand in each.reg_operands:
                    if not operand.is_def and (source := editor.definition(operand.reg)):
                        pending[source] = None
                pending.pop(each, None)
                editor.erase(each)
