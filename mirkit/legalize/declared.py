"""The table of a target that lists its legal types in its YAML file.

An opcode is legal if each of its operands is a pointer or has a listed type. Another scalar is
widened to the next listed size or split into the largest, and another vector is taken apart. An
opcode that is not listed is lowered to others.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final

from mirkit.ir import LowLevelType, scalar
from mirkit.legalize.table import Ladder, Query, Table
from mirkit.legalize.types import elements, is_power_of_two, power_of_two_above
from mirkit.target import Target

# No lowering can replace these, so they have every type that any opcode has.
_EVERYWHERE: Final = ("G_CONSTANT", "G_IMPLICIT_DEF", "G_PHI", "G_FREEZE", "G_BR")


def describe_declared(
    target: Target, table: Table, declared: Mapping[str, Sequence[tuple[int, int]]]
) -> None:
    listed = {
        name: [elements(count, scalar(bits)) for count, bits in types]
        for name, types in declared.items()
    }
    every = [ty for types in listed.values() for ty in types]
    listed = dict.fromkeys(_EVERYWHERE, every) | listed
    for name in target.opcode_names():
        if name in listed:
            indexes = {each.generic_type_index for each in target.opcode(name).operands} - {-1}
            _describe(table(name), listed[name], len(indexes))
        elif name.startswith("G_"):
            table(name).lower()


def _describe(ladder: Ladder, types: list[LowLevelType], indexes: int) -> None:
    def fits(query: Query) -> bool:
        return all(ty.is_pointer or ty in types for ty in query.types)

    def has_odd_access(query: Query) -> bool:
        size = query.memory.size
        return size > 0 and not (size % 8 == 0 and is_power_of_two(size))

    ladder.lower(lambda query: fits(query) and has_odd_access(query)).legal(fits)
    sizes = sorted({ty.size for ty in types if ty.is_scalar})
    for index in range(indexes):
        _describe_index(ladder, index, types, sizes)


def _describe_index(
    ladder: Ladder, index: int, types: list[LowLevelType], sizes: list[int]
) -> None:
    ladder.scalarize(index, lambda query: query[index] not in types)
    for size in sizes:
        ladder.at_least(index, scalar(size), lambda query: query[index] not in types)
    if sizes:
        ladder.widen(
            lambda query: (
                query[index] not in types
                and query[index].is_scalar
                and not is_power_of_two(query[index].size)
            ),
            index,
            lambda query: scalar(power_of_two_above(query[index].size)),
        )
        ladder.at_most(index, scalar(sizes[-1]))
