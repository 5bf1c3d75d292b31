"""The search for a smaller file.

Each kind of change lists the places where it could be made. It is tried at all of them at once,
then at each half, and so on down to single places. A candidate is read back and verified before the
test sees it. The kinds take turns until a whole round changes nothing.

Each try reads the whole text, so going down to single places is quadratic. While the text is large,
a kind therefore gives way to the next as soon as it stops shrinking it. Only after a round that has
gained little do the kinds get more patience.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from mirkit.analysis import LiveIntervals
from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Module, Property
from mirkit.ir.clone import clone
from mirkit.syntax import print_function
from mirkit.testing.reduce import code, control_flow, header
from mirkit.verify.machine import verify

Changes = Callable[[MachineFunction], Iterator[code.Change]]

_SMALL = 8_000
"""In a text of so many characters, every place is tried."""
_GAIN = 0.8
"""Shrinking to this share of the length is progress."""


def _functions(function: MachineFunction) -> Iterator[code.Change]:
    if len(function.module.functions) > 1:
        yield partial(function.module.functions.remove, function)


_KINDS: dict[str, Changes] = {
    "functions": _functions,
    "cases": control_flow.drop_cases,
    "exits": control_flow.end_early,
    "first edges": partial(control_flow.keep_one_edge, 0),
    "last edges": partial(control_flow.keep_one_edge, -1),
    "blocks": control_flow.merge_blocks,
    "instructions": code.erase_instructions,
    "chains": code.bypass_instructions,
    "operands": code.drop_operands,
    "lanes": code.narrow_lanes,
    "annotations": code.drop_annotations,
    "declarations": code.drop_declarations,
}


def text_of(module: Module, model: str) -> str:
    """The module with only the keys that `model` has: an older llc may not know the others."""
    keys = header.keys_of(model)
    documents = [print_function(each, simplify=True) for each in module if each.blocks]
    ir = header.ir_document(module.ir_text.splitlines())
    return ir + "".join(header.with_only(keys, document) for document in documents)


class Reducer:
    """`best` is the smallest interesting text so far. `kept` hears of each new one."""

    def __init__(
        self,
        text: str,
        read: Callable[[str], Module],
        is_interesting: Callable[[str, Module], bool],
        kept: Callable[[str, str, Module], None],
    ) -> None:
        self.best = text
        self.tests = 0
        self._read = read
        self._is_interesting = is_interesting
        self._kept = kept
        self._refused: set[int] = set()
        self._unchanged: tuple[str, Module] | None = None
        self._checks_lanes = all(map(_has_sound_lanes, self._module_of(text)))
        self._patience = 1
        self._has_given_way = False

    def run(self) -> None:
        ends = set()
        while self.best not in ends:
            start, self._has_given_way = self.best, False
            # Printing numbers the registers afresh.
            self._attempt("numbers", text_of(self._module_of(self.best), self.best))
            for name, changes in _KINDS.items():
                self._search(name, partial(self._with_changes, changes))
            for candidate in header.with_less_ir(self.best, self._module_of(self.best)):
                if self._attempt("IR", candidate):
                    break
            for depth in 0, 2:
                self._search("keys", partial(header.without_keys, depth))
            if not self._has_given_way:
                ends.add(start)
            elif len(self.best) > _GAIN * len(start):
                self._patience += 1

    def _module_of(self, text: str) -> Module:
        """It is kept for the next caller. One that changes it must drop `_unchanged`."""
        if self._unchanged is None or self._unchanged[0] != text:
            self._unchanged = text, self._read(text)
        return self._unchanged[1]

    def _search(self, name: str, edit: Callable[[str, slice], tuple[str, int]]) -> None:
        """`edit` makes a change at some of a text's places, and says how many places there were."""
        size = count = edit(self.best, slice(0))[1]
        length, failures = len(self.best), 0
        while size:
            if len(self.best) <= _GAIN * length:
                length, failures = len(self.best), 0
            elif failures > self._patience and len(self.best) > _SMALL:
                self._has_given_way = True
                return
            failures += 1
            # From the end, so that uses go before their definitions.
            end = count
            while end > 0:
                candidate, count = edit(self.best, slice(max(end - size, 0), end))
                self._attempt(name, candidate)
                end = min(end, count) - size
            size = (size + 1) // 2 if size > 1 else 0

    def _with_changes(self, changes: Changes, text: str, chosen: slice) -> tuple[str, int]:
        module = self._module_of(text)
        offered = [(function, change) for function in module for change in changes(function)]
        if not offered[chosen]:
            return text, len(offered)
        self._unchanged = None
        for _, change in offered[chosen]:
            change()
        for function in dict(offered[chosen]):
            control_flow.mend_edges(function)
            code.mend_reads(function)
        return text_of(module, text), len(offered)

    def _attempt(self, name: str, candidate: str) -> bool:
        if candidate == self.best or hash(candidate) in self._refused:
            return False
        module = self._well_formed(candidate)
        self.tests += module is not None
        if module is None or not self._is_interesting(candidate, module):
            self._refused.add(hash(candidate))
            return False
        self.best, self._unchanged = candidate, (candidate, module)
        self._kept(name, candidate, module)
        return True

    def _well_formed(self, text: str) -> Module | None:
        try:
            module = self._read(text)
        except MirkitError:
            return None
        functions = [function for function in module if function.blocks]
        if not functions or any(map(verify, functions)):
            return None
        return module if not self._checks_lanes or all(map(_has_sound_lanes, functions)) else None


def _has_sound_lanes(function: MachineFunction) -> bool:
    """Only live intervals show a read of lanes that nothing defines."""
    if not function.registers.tracks_subregs or Property.TRACKS_LIVENESS not in function.properties:
        return True
    # Computing them changes flags. A register in unconnected parts is fine in a pass's input.
    twin = clone(function)
    try:
        twin.analysis(LiveIntervals)
    except MirkitError:
        return False
    return all(problem.title.startswith("Multiple connected") for problem in verify(twin))
