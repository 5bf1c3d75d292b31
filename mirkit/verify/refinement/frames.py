"""Where each side's stack objects are, as offsets from the caller's stack pointer.

An object with no place yet gets its counterpart's, or else one far from the real frame.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from mirkit.ir import MachineFunction, StackObject
from mirkit.meaning.convention import Convention
from mirkit.verify.validator.verdict import Note, undecided

FAR = 1 << 24
_GAP = 256


class Layout:
    """Any pointer may reach the `public` bytes. All others are reached only by constant offsets."""

    def __init__(self, function: MachineFunction, model: Layout | None = None) -> None:
        convention, frame = function.target.hooks(Convention), function.frame
        self.is_lowered = convention.is_frame_lowered(function)
        self.direction = 1 if convention.stack_grows_up else -1
        self.offsets = {each: each.offset for each in frame.fixed_objects}
        self._reach: int = model._reach if model else FAR
        objects = [each for each in frame.objects if not each.is_dead]
        if any(each.kind == "variable-sized" or "scalable" in each.stack_id for each in objects):
            raise undecided(Note("the size of the frame is not a constant"))
        self._named = _by_name([each for each in objects if each.kind == "default"])
        if self.is_lowered:
            self.offsets |= {each: each.offset for each in objects}
        else:
            self._place(objects, model)
        exposed = [e for e in frame.fixed_objects if e.kind == "default" and not e.is_immutable]
        self.objects = [*map(self.bytes_of, self._named.values())]
        self.public = [*self.objects, *map(self.bytes_of, exposed)]
        self.arguments = [self.bytes_of(each) for each in frame.fixed_objects]
        spans = sorted((each.start, each.stop) for each in self.objects)
        if any(first[1] > second[0] for first, second in pairwise(spans)):
            raise undecided(Note("two stack objects overlap"))

    def bytes_of(self, item: StackObject) -> range:
        return range(self.offsets[item], self.offsets[item] + item.size)

    def is_own(self, span: range) -> bool:
        is_frame = span.start >= 0 if self.direction > 0 else span.stop <= 0
        return is_frame or any(span[0] in each and span[-1] in each for each in self.arguments)

    def _place(self, objects: list[StackObject], model: Layout | None) -> None:
        for name, item in self._named.items():
            if model and name in model._named:
                self.offsets[item] = model.offsets[model._named[name]]
        # Code may reach one object of the local block from the address of another.
        block = {each: each.local_offset for each in objects if each.local_offset is not None}
        if block and not block.keys() <= self.offsets.keys():
            start = self._take(
                2 * max(abs(at) + each.size for each, at in block.items()), _GAP, True
            )
            self.offsets |= {each: start + at for each, at in block.items()}
        for item in objects:
            if item not in self.offsets:
                self.offsets[item] = self._take(item.size, item.alignment, False)

    def _take(self, size: int, alignment: int, gives_middle: bool) -> int:
        """It is no more aligned than was asked for."""
        room = (size // _GAP + 2) * 2 * _GAP
        self._reach += room
        start = self._reach - room if self.direction > 0 else -self._reach
        return start + (room // 2 if gives_middle else min(alignment, _GAP))


def _by_name(objects: list[StackObject]) -> dict[tuple[str, int, int], StackObject]:
    seen: Counter[tuple[str, int]] = Counter()
    found = {}
    for item in objects:
        found[item.name, item.size, seen[item.name, item.size]] = item
        seen[item.name, item.size] += 1
    return found
