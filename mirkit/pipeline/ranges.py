"""The passes that llc runs from `-start-before` or `-start-after` to `-stop-before` or `-after`."""

from __future__ import annotations

from typing import Final

from mirkit.errors import MirkitError, Unsupported
from mirkit.hooks.llc_pipeline import LlcPipeline
from mirkit.pipeline.passes import Context, Pass
from mirkit.pipeline.registry import Registry
from mirkit.target import Target

BOUNDS: Final = ("start-before", "start-after", "stop-before", "stop-after")
# llc runs these only because the coalescer needs them, so that is where they stand.
_COALESCERS_OWN: Final = ("slotindexes", "liveintervals")


def passes_in_range(target: Target, registry: Registry, context: Context) -> list[Pass]:
    """Raises `Unsupported`, with its name, at the first pass of the range that mirkit lacks."""
    names = target.hooks(LlcPipeline).at_level(context.option("O", "2"))
    start, stop = (_place(names, end, context) for end in ("start", "stop"))
    first = context.option("start-before", "") or context.option("start-after", "")
    if not first:
        raise Unsupported("mirkit cannot start at llc's first pass: give -start-before=PASS")
    if start is None:
        raise Unsupported(f"mirkit has no pass '{first}' in its part of llc's pipeline")
    if stop is not None and stop < start:
        raise MirkitError("the pass to stop at comes before the pass to start at")
    steps: list[Pass] = []
    for name in names[start:stop]:
        try:
            steps += registry.create(name, context)
        except Unsupported:
            raise Unsupported(f"this range runs '{name}', a pass that mirkit lacks") from None
    if stop is None:
        raise Unsupported(f"mirkit has none of the passes that llc runs after '{names[-1]}'")
    return steps


def _place(names: list[str], end: str, context: Context) -> int | None:
    """Where a bound such as `greedy,1`, the second of that name, cuts the list."""
    before, after = context.option(f"{end}-before", ""), context.option(f"{end}-after", "")
    if before and after:
        raise MirkitError(f"give -{end}-before or -{end}-after, not both")
    name, _, number = (before or after).partition(",")
    if number and not number.isdecimal():
        raise MirkitError(f"'{number}' is not a number, in '{before or after}'")
    places = [place for place, each in enumerate(names) if each.partition("<")[0] == name]
    instance = int(number or 0)
    if name in _COALESCERS_OWN and not places and not instance and "register-coalescer" in names:
        return names.index("register-coalescer")
    return places[instance] + bool(after) if instance < len(places) else None
