"""Finds where a wrong value starts: the first of an unbroken line that BEFORE never computes."""

from __future__ import annotations

from collections.abc import Hashable

from mirkit.execute.machine import Watcher, Wave
from mirkit.execute.program import Operation
from mirkit.ir import Instruction
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import Op
from mirkit.verify.refinement.decision import subterms

_WORD = 32


class Values(Watcher):
    """Collects the words that a run writes."""

    def __init__(self) -> None:
        self.words: set[int] = set()
        self._places: dict[Operation, tuple[list[Hashable], list[Storage]]] = {}

    def after(self, wave: Wave, operation: Operation) -> None:
        for storage in self.places(wave, operation)[1]:
            self.words |= self.held(wave, storage)

    def places(self, wave: Wave, operation: Operation) -> tuple[list[Hashable], list[Storage]]:
        """The keys of the storages that it reads, and the storages that it writes."""
        if operation not in self._places:
            instr = operation.instr
            lifter = wave.calls[-1].routine.lifter
            step = lifter.lift(instr, operation.meaning)
            terms = subterms([*step.writes.values(), *(t for s in step.stores for t in s[:2])])
            read = [each.detail.key for each in terms if each.op is Op.STATE]  # type: ignore[attr-defined]
            slices = (lifter.storages.slices(each.reg) for each in instr.uses() if each.reg)
            read += [each.storage.key for found in slices for each in found]
            self._places[operation] = read, [each for each in step.writes if each.width >= _WORD]
        return self._places[operation]

    def held(self, wave: Wave, storage: Storage) -> set[int]:
        bits = (wave.calls[-1].locals if storage.is_local else wave.registers)[storage.key]
        value, unknown = bits[0] if storage.is_per_thread else bits
        mask, starts = (1 << _WORD) - 1, range(0, storage.width, _WORD)
        return {value >> low & mask for low in starts if not unknown >> low & mask}


class Suspects(Values):
    """Follows AFTER, once `right` has followed BEFORE."""

    def __init__(self, right: Values) -> None:
        super().__init__()
        self._right = right
        self._origins: dict[Hashable, Instruction | None] = {}
        self._behind: dict[Instruction, Instruction | None] = {}

    def after(self, wave: Wave, operation: Operation) -> None:
        read, written = self.places(wave, operation)
        origin = next(filter(None, map(self._origins.get, read)), None)
        self._behind[operation.instr] = origin
        for storage in written:
            is_new = self.held(wave, storage) - {0, (1 << _WORD) - 1} - self._right.words
            # A constant is not wrong by itself: BEFORE may have it as an immediate.
            self._origins[storage.key] = origin or operation.instr if is_new and read else None

    def behind(self, instr: Instruction) -> Instruction | None:
        return self._behind.get(instr)
