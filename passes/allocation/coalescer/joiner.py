"""Tries every way to get rid of one copy, and says what came of it."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description import RegisterClass
from mirkit.hooks.coalescing import Coalescing
from mirkit.hooks.constraints import widen_class
from mirkit.ir import Instruction, is_virtual
from mirkit.pipeline import Pass

from . import rescues, trivial
from .conflicts import Interference
from .deferred_renames import DeferredRenames
from .editor import Editor
from .merging import join_virtual
from .pair import Pair, is_move, pair_of
from .remat import Rematerializer
from .reserved import join_reserved
from .settling import settle


class Outcome(NamedTuple):
    """`kind` and `reason` are those of the decision. `may_change` asks for another try later."""

    kind: str
    reason: str
    is_progress: bool = True
    may_change: bool = False


def _kept(reason: str, may_change: bool = False) -> Outcome:
    return Outcome("kept", reason, False, may_change)


class Joiner:
    def __init__(self, editor: Editor, step: Pass) -> None:
        self._editor = editor
        self._step = step
        self._hooks = editor.target.hooks(Coalescing)
        self._orders = AllocationOrders(editor.function)
        self._remat = Rematerializer(
            editor, step.context.option("late-remat-update-threshold", 100)
        )
        self._large = step.context.option("large-interval-size-threshold", 100)
        self._tries_of_large = step.context.option("large-interval-freq-threshold", 256)
        self._tries: Counter[int] = Counter()
        self._renames = DeferredRenames(editor)
        self._usable: dict[RegisterClass, bool] = {}
        self._narrow: dict[RegisterClass, bool] = {}
        self._narrowed: set[int] = set()
        self._changed: set[int] = set()
        self._dropped: set[int] = set()

    def join(self, copy: Instruction) -> Outcome:
        if not self._step.is_traced:
            return self._join(copy)
        text, registers = str(copy), [operand.reg for operand in copy.reg_operands[:2]]
        outcome = self._join(copy)
        reason = outcome.reason if copy.is_placed else f"{outcome.reason}: {text}"
        self._step.decide(self._editor.function, outcome.kind, reason, *registers, at=copy)
        return outcome

    def finish(self) -> None:
        """Leave the code well formed, and widen the classes that only copies had made narrow."""
        editor = self._editor
        settle(editor, self._changed, self._dropped)
        for reg in sorted(self._narrowed):
            is_widened = not editor.registers.is_unreferenced(reg) and widen_class(
                editor.function, reg
            )
            if is_widened and not editor.registers.tracks_lanes(reg):
                editor.intervals[reg].subranges = []
        self._renames.rename()

    def _join(self, copy: Instruction) -> Outcome:
        editor, pair = self._editor, pair_of(copy)
        if copy.is_bundled:
            return _kept("it is in a bundle")
        if pair is None:
            return _kept("no register class fits both sides")
        if pair.joined_class is None:
            return self._join_physical(pair)
        if not self._is_usable(pair.joined_class):
            return _kept(f"all of {pair.joined_class.name} is reserved")
        if objection := self._hooks.objection(copy, pair.joined_class):
            return _kept(objection)
        if copy.reg_operands[0].is_dead and all(operand.is_dead for operand in copy.defs()):
            editor.run([copy])
            return Outcome("erased", "nothing reads its result")
        slot = editor.indexes[copy]
        if trivial.remove_undefined_copy(editor, copy):
            self._dropped.add(slot)
            self._changed |= {pair.kept, pair.gone}
            return Outcome("erased", "it copies an undefined value", is_progress=False)
        if pair.kept == pair.gone:
            trivial.remove_identity_copy(editor, copy)
            self._dropped.add(slot)
            self._changed.add(pair.kept)
            return Outcome("erased", "it copies a register to itself")
        return self._join_virtual(pair)

    def _join_physical(self, pair: Pair) -> Outcome:
        editor = self._editor
        is_reserved = pair.kept in self._orders.reserved
        is_joinable = is_reserved and len(editor.intervals[pair.gone].values) == 1
        if is_joinable and join_reserved(editor, pair):
            return Outcome("joined", f"{editor.name(pair.kept)} is reserved and does not change")
        if self._remat.replace(pair):
            return _REMATERIALIZED
        if is_joinable:
            return _kept(f"{editor.name(pair.kept)} changes while the value is needed", True)
        # Once the copy before it is joined, the value may turn out to be cheap.
        origin = (
            self._remat.origin(pair.copy) if is_virtual(pair.copy.reg_operands[1].reg) else None
        )
        reason = f"{editor.name(pair.kept)} is physical, so the copy is the allocator's to remove"
        return _kept(reason, origin is not None and is_move(origin))

    def _join_virtual(self, pair: Pair) -> Outcome:
        editor, intervals = self._editor, self._editor.intervals
        is_gone_longer = len(intervals[pair.gone].segments) > len(intervals[pair.kept].segments)
        if is_gone_longer and not pair.is_partial:
            pair.flip()
        if self._is_worn_out(pair.kept) or self._is_worn_out(pair.gone):
            return self._rescue(pair, "one interval is large, and has been tried too often")
        is_flipped = self._renames.is_worth_flipping(pair)
        if is_flipped:
            pair.flip()
        try:
            join_virtual(editor, pair)
        except Interference as conflict:
            return self._rescue(pair, conflict.describe(editor) if self._step.is_traced else "")
        self._renames.note_join(pair, is_flipped)
        self._changed.add(pair.kept)
        if self._is_narrow(editor.registers.class_of(pair.kept)):
            self._narrowed.add(pair.kept)
        if not self._step.is_traced:
            return _JOINED
        joined = editor.registers.name(pair.kept, pair.gone_index)
        return Outcome("joined", f"{editor.name(pair.gone)} became {joined}")

    def _is_usable(self, rc: RegisterClass) -> bool:
        if rc not in self._usable:
            self._usable[rc] = self._orders.has_any(rc)
        return self._usable[rc]

    def _is_narrow(self, rc: RegisterClass) -> bool:
        if rc not in self._narrow:
            self._narrow[rc] = self._orders.is_proper_subclass(rc)
        return self._narrow[rc]

    def _is_worn_out(self, reg: int) -> bool:
        """llc gives up here, since each of its tries walks all the values."""
        if len(self._editor.intervals[reg].values) < self._large:
            return False
        self._tries[reg] += 1
        return self._tries[reg] > self._tries_of_large

    def _rescue(self, pair: Pair, obstacle: str) -> Outcome:
        if self._remat.replace(pair):
            return _REMATERIALIZED
        if not pair.is_partial:
            if rescues.remove_copy_back(self._editor, pair):
                return Outcome("erased", "its result already holds that value")
            if rescues.commute_source(self._editor, pair.copy):
                return Outcome("commuted", "its source is now computed in its result")
            if rescues.hoist_from_join(self._editor, pair.copy):
                return Outcome("hoisted", "a path into its block has just made the reverse copy")
        return _kept(obstacle, may_change=True)


_JOINED = Outcome("joined", "")
_REMATERIALIZED = Outcome("rematerialized", "its value is as cheap to compute as to copy")
