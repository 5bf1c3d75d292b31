"""Turning a processor and a list such as `+a,-b` into the set of features that are on."""

from collections.abc import Iterable, Mapping

from mirkit.description import Description


def split_flags(features: str) -> list[str]:
    """Each flag with its sign. llc takes a name without one as switched on."""
    flags = [flag.strip().lower() for flag in features.split(",")]
    return [flag if flag[0] in "+-" else f"+{flag}" for flag in flags if flag]


def find_processor(description: Description, name: str) -> Mapping[str, list[str]]:
    """The record of a processor, by any of its names. It is empty for an unknown one."""
    name = description.records("processor_aliases")[name] or name
    return description.records("processors")[name] or {}


def resolve_features(
    description: Description, cpu: str, tune: str, flags: list[str], given: Iterable[str] = ()
) -> set[str]:
    """A feature brings those that it implies, and takes away with it those that imply it.

    Those that are `given` are on to begin with, and bring none.
    """
    implied: Mapping[str, list[str]] = description.records("facts")["features"] or {}
    enabled = set(given)

    def enable(names: Iterable[str]) -> None:
        pending = list(names)
        seen = set(pending)
        while pending:
            fresh = set(implied[pending.pop()]) - seen
            seen |= fresh
            pending += fresh
        enabled.update(seen)

    def disable(name: str) -> None:
        gone = {name}
        while gone:
            enabled.difference_update(gone)
            gone = {other for other, needs in implied.items() if not gone.isdisjoint(needs)}

    enable(find_processor(description, cpu).get("features", ()))
    enable(find_processor(description, tune).get("tuning", ()))
    for flag in flags:
        if flag[1:] not in implied:
            continue
        if flag[0] == "+":
            enable([flag[1:]])
        else:
            disable(flag[1:])
    return enabled
