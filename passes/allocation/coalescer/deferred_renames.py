"""Puts off renaming a register that has very many operands.

As in llc, a joined register takes the name of the copy's result. For a source that is copied a
thousand times, that would rewrite all its operands a thousand times. So such a source absorbs the
result, and takes the last result's name once, at the end.
"""

from .editor import Editor
from .pair import Pair

_MANY_OPERANDS = 64


class DeferredRenames:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._names: dict[int, int] = {}

    def is_worth_flipping(self, pair: Pair) -> bool:
        registers = self._editor.registers
        gone, kept = len(registers.entries[pair.gone].uses), len(registers.entries[pair.kept].uses)
        return not (pair.gone_index or pair.kept_index) and gone > _MANY_OPERANDS + 4 * kept

    def note_join(self, pair: Pair, was_flipped: bool) -> None:
        name = self._names.pop(pair.gone, pair.gone)
        if was_flipped:
            self._names[pair.kept] = name

    def rename(self) -> None:
        registers, intervals = self._editor.registers, self._editor.intervals
        for reg, name in self._names.items():
            if reg in intervals:
                registers.set_class(name, registers.class_of(reg))
                registers.replace(reg, name)
                old, new = intervals[reg], intervals.create(name)
                new.segments, new.values, new.subranges = old.segments, old.values, old.subranges
                intervals.remove(reg)
