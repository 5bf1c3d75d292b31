"""The form in which a target says what is legal: LLVM's `LegalizerInfo`.

Each opcode has a ladder of rungs. The first rung whose condition holds for an instruction's types
gives the next step, and an instruction that no rung takes cannot be legalised:

    table("G_AND G_OR").legal(S32, S64).widen_to_power_of_two(0).clamp(0, S32, S64).scalarize(0)

A number is a type index of the opcode: 0 for the result, and 1 for a shift's amount.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

from mirkit.ir import Instruction, LowLevelType, scalar
from mirkit.legalize import types
from mirkit.legalize.types import is_fixed_vector, is_power_of_two, power_of_two_above, with_bits

if TYPE_CHECKING:
    from mirkit.legalize.editor import Editor


class Action(Enum):
    LEGAL = "legal"
    WIDEN = "widen"
    NARROW = "narrow"
    FEWER = "fewer"
    MORE = "more"
    BITCAST = "bitcast"
    LOWER = "lower"
    LIBCALL = "libcall"
    CUSTOM = "custom"
    UNSUPPORTED = "unsupported"


class Query:
    """`query[1]` is the type of that index. The rest describes the memory operand, if any."""

    __slots__ = ("alignment", "memory", "opcode", "ordering", "types")

    def __init__(
        self,
        opcode: str,
        types: tuple[LowLevelType, ...],
        memory: LowLevelType | None = None,
        alignment: int = 0,
        ordering: str = "",
    ) -> None:
        self.opcode = opcode
        self.types = types
        self.memory = memory or scalar(0)
        self.alignment = alignment
        """In bits."""
        self.ordering = ordering

    def __getitem__(self, index: int) -> LowLevelType:
        return self.types[index]


Condition: TypeAlias = Callable[[Query], object]
Choice: TypeAlias = LowLevelType | Collection[LowLevelType] | None
Case: TypeAlias = "LowLevelType | tuple[Choice, ...] | Condition | Sequence[Case]"
"""A type at index 0; a tuple with a type, a collection of types or None (any) for each index;
a function of the query; or a list of cases, of which one must hold."""
NewType: TypeAlias = LowLevelType | Callable[[Query], LowLevelType]
Lowering: TypeAlias = Callable[["Editor", Instruction], bool | None]
"""It returns True to leave the instruction as it is. `Editor.run` says what happens otherwise."""


class Step(NamedTuple):
    action: Action
    type_index: int = 0
    type: LowLevelType | None = None
    lowering: Lowering | None = None


class _Rung(NamedTuple):
    case: Case
    action: Action
    type_index: int = 0
    new_type: NewType | None = None
    lowering: Lowering | None = None


def holds(case: Case, query: Query) -> bool:
    if isinstance(case, LowLevelType):
        return query.types[0] is case
    if isinstance(case, tuple):
        return all(
            choice is None or choice is ty or (isinstance(choice, Collection) and ty in choice)
            for choice, ty in zip(case, query.types, strict=False)
        )
    if callable(case):
        return bool(case(query))
    return any(holds(each, query) for each in case)


def access(
    value: Choice, pointer: Choice, memory: LowLevelType | None = None, alignment: int = 8
) -> Condition:
    """A load or store of these types, of as many bits as `memory` or else the value has."""
    return lambda q: (
        holds((value, pointer), q)
        and q.memory.size == (memory or q[0]).size
        and q.memory.is_scalable == (memory or q[0]).is_scalable
        and q.alignment >= alignment
    )


ALWAYS: Case = ()


class Ladder:
    """Each method adds rungs at the bottom, and none if its `when` is false."""

    __slots__ = ("_rungs",)

    def __init__(self) -> None:
        self._rungs: list[_Rung] = []

    def step(self, query: Query) -> Step:
        for case, action, index, new_type, lowering in self._rungs:
            if holds(case, query):
                ty = new_type(query) if callable(new_type) else new_type
                return Step(action, index, ty, lowering)
        return Step(Action.UNSUPPORTED)

    def _add(self, rung: _Rung, when: bool = True) -> Self:
        if when:
            self._rungs.append(rung)
        return self

    # Without a case, these always hold.

    def legal(self, *cases: Case, when: bool = True) -> Self:
        return self._add(_Rung(list(cases) or ALWAYS, Action.LEGAL), when)

    def lower(self, *cases: Case, when: bool = True) -> Self:
        return self._add(_Rung(list(cases) or ALWAYS, Action.LOWER), when)

    def libcall(self, *cases: Case, when: bool = True) -> Self:
        return self._add(_Rung(list(cases) or ALWAYS, Action.LIBCALL), when)

    def unsupported(self, *cases: Case, when: bool = True) -> Self:
        return self._add(_Rung(list(cases) or ALWAYS, Action.UNSUPPORTED), when)

    def custom(self, lowering: Lowering, *cases: Case, when: bool = True) -> Self:
        return self._add(_Rung(list(cases) or ALWAYS, Action.CUSTOM, lowering=lowering), when)

    # These change the type at `index`.

    def widen(self, case: Case, index: int, to: NewType, when: bool = True) -> Self:
        return self._add(_Rung(case, Action.WIDEN, index, to), when)

    def narrow(self, case: Case, index: int, to: NewType, when: bool = True) -> Self:
        return self._add(_Rung(case, Action.NARROW, index, to), when)

    def fewer(self, case: Case, index: int, to: NewType, when: bool = True) -> Self:
        return self._add(_Rung(case, Action.FEWER, index, to), when)

    def more(self, case: Case, index: int, to: NewType, when: bool = True) -> Self:
        return self._add(_Rung(case, Action.MORE, index, to), when)

    def bitcast(self, case: Case, index: int, to: NewType, when: bool = True) -> Self:
        return self._add(_Rung(case, Action.BITCAST, index, to), when)

    # The size of a scalar; with `elements`, that of a vector's elements too.

    def at_least(
        self, index: int, ty: LowLevelType, case: Case = ALWAYS, elements: bool = False
    ) -> Self:
        return self.widen(
            lambda q: 0 < _bits(q[index], elements) < ty.element.size and holds(case, q),
            index,
            lambda q: types.with_element(q[index], ty.element),
        )

    def at_most(
        self, index: int, ty: LowLevelType, case: Case = ALWAYS, elements: bool = False
    ) -> Self:
        return self.narrow(
            lambda q: _bits(q[index], elements) > ty.element.size and holds(case, q),
            index,
            lambda q: types.with_element(q[index], ty.element),
        )

    def clamp(
        self, index: int, least: LowLevelType, most: LowLevelType, elements: bool = False
    ) -> Self:
        return self.at_least(index, least, elements=elements).at_most(
            index, most, elements=elements
        )

    def widen_to_power_of_two(self, index: int, least: int = 0, elements: bool = False) -> Self:
        """A size that is a power of two already stays, even below `least`."""
        return self.widen(
            lambda q: (size := _bits(q[index], elements)) and not is_power_of_two(size),
            index,
            lambda q: with_bits(q[index], max(power_of_two_above(q[index].element.size), least)),
        )

    def widen_to_multiple(self, index: int, bits: int) -> Self:
        return self.widen(
            lambda q: _bits(q[index], False) % bits,
            index,
            lambda q: scalar(types.round_up(q[index].size, bits)),
        )

    def at_least_as(self, index: int, other: int, case: Case = ALWAYS) -> Self:
        """Widen a scalar or the elements to the size of those at `other`."""
        return self.widen(
            lambda q: q[index].element.size < q[other].element.size and holds(case, q),
            index,
            lambda q: with_bits(q[index], q[other].element.size),
        )

    def at_most_as(self, index: int, other: int, case: Case = ALWAYS) -> Self:
        return self.narrow(
            lambda q: q[index].element.size > q[other].element.size and holds(case, q),
            index,
            lambda q: with_bits(q[index], q[other].element.size),
        )

    def same_size_as(self, index: int, other: int) -> Self:
        """For scalars. llc asks to narrow any vector, which fails."""

        def other_size(q: Query) -> LowLevelType:
            return with_bits(q[index], q[other].element.size)

        self.widen(lambda q: q[index].size < q[other].element.size, index, other_size)
        return self.narrow(lambda q: q[index].size > q[other].element.size, index, other_size)

    # The number of a vector's elements

    def scalarize(self, index: int, case: Case = ALWAYS) -> Self:
        return self.fewer(
            lambda q: q[index].is_vector and holds(case, q), index, lambda q: q[index].element
        )

    def min_count(self, index: int, element: LowLevelType, count: int) -> Self:
        return self.more(
            lambda q: 0 < _count(q[index], element) < count, index, types.elements(count, element)
        )

    def max_count(self, index: int, element: LowLevelType, count: int) -> Self:
        return self.fewer(
            lambda q: _count(q[index], element) > count, index, types.elements(count, element)
        )

    def clamp_count(self, index: int, least: LowLevelType, most: LowLevelType) -> Self:
        self.min_count(index, least.element, least.count)
        return self.max_count(index, most.element, most.count)

    def count_to_multiple(self, index: int, element: LowLevelType, count: int) -> Self:
        return self.more(
            lambda q: _count(q[index], element) % count,
            index,
            lambda q: types.with_count(q[index], types.round_up(q[index].count, count)),
        )

    def count_to_power_of_two(self, index: int) -> Self:
        return self.more(
            lambda q: is_fixed_vector(q[index]) and not is_power_of_two(q[index].count),
            index,
            lambda q: types.with_count(q[index], power_of_two_above(q[index].count)),
        )


def _bits(ty: LowLevelType, elements: bool) -> int:
    return ty.element.size if elements or ty.is_scalar else 0


def _count(ty: LowLevelType, element: LowLevelType) -> int:
    return ty.count if is_fixed_vector(ty) and ty.element is element else 0


class Table:
    """`table("G_ADD G_SUB")` is the ladder that these opcodes share."""

    __slots__ = ("ladders",)

    def __init__(self) -> None:
        self.ladders: dict[str, Ladder] = {}

    def __call__(self, opcodes: str) -> Ladder:
        names = opcodes.split()
        ladder = self.ladders.get(names[0]) or Ladder()
        self.ladders.update(dict.fromkeys(names, ladder))
        return ladder
