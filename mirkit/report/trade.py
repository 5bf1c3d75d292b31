"""What another order of the instructions would give, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from mirkit.analysis import Dependence
from mirkit.ir import Instruction, MachineFunction, effects
from mirkit.report.naming import FileNames, counted
from mirkit.scheduling.obstacles import obstacles
from mirkit.scheduling.trade import Schedule, Trade

_PINS_SHOWN: Final = 3
_ESTIMATE: Final = "the cycles are an estimate for one wave alone, by the scheduling model"

Statement = tuple[str, tuple[str, ...]]


def trade_offs(function: MachineFunction, names: FileNames, limit: int) -> list[Statement]:
    """Nothing if fewer registers would be of no use."""
    first = Trade(function, limit)
    present, ideal = first.present, first.standing([0] * len(first.files))
    if not ideal.is_better_than(present.standing):
        return []
    trade = first.with_sinking()
    rows, last = [f"{_row(first, present)}, in the present order"], present.standing
    for waves in range(last.waves, trade.best.standing.waves + 1):
        is_new = waves > last.waves or last.excess
        if is_new and (schedule := trade.at(waves)).standing.is_better_than(last):
            rows.append(_row(trade, schedule))
            last = schedule.standing
    if len(rows) == 1:
        title = "No order was found that does better."
    elif last.waves > present.standing.waves:
        title = f"occupancy-scheduler reaches {last.waves} waves; -scheduler-waves asks for fewer."
    else:
        title = "occupancy-scheduler leaves less to spill."
    note = _ESTIMATE if last.waves else _ESTIMATE.replace(" for one wave alone,", "")
    return [(title, (*rows, note)), *_in_the_way(trade, names)]


def _row(trade: Trade, schedule: Schedule) -> str:
    excess, waves = schedule.standing
    used = (counted(n, name.removesuffix("s")) for name, n in schedule.registers.items() if n)
    live = " and ".join(used)
    beyond = f" ({excess} too many)" if excess else ""
    head = f"{counted(waves, 'wave')}: " if waves else ""
    return f"{head}{live} live{beyond}, about {counted(trade.cycles(schedule), 'cycle')}"


def _in_the_way(trade: Trade, names: FileNames) -> Iterator[Statement]:
    """For the worst block, and the file that does most harm there."""
    best, count = trade.best, len(trade.files)

    def harm(peak: int, file: int) -> tuple[int, int, int]:
        excess, waves = trade.standing([peak * (other == file) for other in range(count)])
        return excess, -waves, peak

    found = [
        (harm(peak, file), file, region)
        for region in trade.crowded()
        for file, peak in enumerate(trade.peaks_in(best, region))
    ]
    if not found:
        return
    (_, _, peak), number, region = max(found, key=lambda each: each[0])
    file = trade.files[number]
    held = obstacles(region, best.orders.get(region, region.nodes), number)

    def amount(units: int) -> int:
        return -(-units // file.units_each)

    causes = [(held.passing, "live across the whole block")]
    causes += [(units, _why(edge, names)) for edge, units in held.pinned[:_PINS_SHOWN]]
    causes += [(sum(units for _, units in held.pinned[_PINS_SHOWN:]), "held by other dependences")]
    causes += [(held.crossing, "coming into the block, or leaving it")]
    causes += [(held.busy, "inputs of work in progress")]
    aim = "fewer spills" if best.standing.excess else f"more than {best.standing.waves}"
    place = f"after {_instruction(held.peak)} in" if held.peak else "at the start of"
    yield (
        f"In the way of {aim}: {amount(peak)} {file.name} are live {place}"
        f" {names.block(region.block)}.",
        tuple(f"{amount(units)} {cause}" for units, cause in causes if units),
    )


def _why(edge: Dependence, names: FileNames) -> str:
    ends = edge.earlier, edge.later
    if edge.kind != "order":
        cause = f"{names.register(edge.reg)} is written again"
    elif all(effects.may_load(each) or effects.may_store(each) for each in ends):
        is_ordered = any(map(effects.has_ordered_access, ends))
        cause = "an access is volatile, atomic or not described" if is_ordered else "they may alias"
    else:
        cause = "one is a barrier"
    return f"held as {_instruction(edge.earlier)} stays above {_instruction(edge.later)}: {cause}"


def _instruction(instr: Instruction) -> str:
    return instr.opcode.name + (f" at line {instr.line}" if instr.line else "")
