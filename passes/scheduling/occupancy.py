"""`occupancy-scheduler`: the most waves, and then the fewest cycles that they leave room for.

It finds an order of little pressure for each block that has too much (`squeezing`), and sinks
values across blocks if that reaches more (`sinking`). The worst block then sets the occupancy, and
each block that had to change spends what is left of that on hiding latency (`hiding`).
"""

from typing import ClassVar

from mirkit.analysis.allocation_orders import STRESS_OPTION
from mirkit.errors import MirkitError
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction
from mirkit.scheduling import Scheduler
from mirkit.scheduling.trade import Schedule, Trade


class OccupancyScheduler(Scheduler):
    """Reorder instructions so that more waves run, or so that less is spilled."""

    name = "occupancy-scheduler"
    options: ClassVar = {
        "scheduler-waves": "aim at this many waves, and not at the most that can be reached",
        **STRESS_OPTION,
    }

    def run(self, function: MachineFunction) -> None:
        asked = self.context.option("scheduler-waves", 0)
        if asked < 0:
            raise MirkitError(f"the option '-scheduler-waves' takes a count, not '{asked}'")
        trade = first = Trade(function, self.context.option("stress-regalloc", 0))
        present = first.present
        if asked and not present.standing.waves:
            raise MirkitError(f"'-scheduler-waves' is for a GPU: {function.target.name} has none")
        if trade.best.standing.excess or not 0 < asked <= trade.best.standing.waves:
            trade = trade.with_sinking()
        if asked > (most := trade.best.standing.waves):
            warning = f"in function '{function.name}': {most} waves can be reached, not {asked}"
            print(f"warning: {warning}", file=self.context.stderr)
        is_worth_trying = asked or trade.best.standing.is_better_than(present.standing)
        schedule = trade.at(asked or most, bool(asked)) if is_worth_trying else present
        is_quicker = asked and trade.cycles(schedule) < first.cycles(present)
        if not (schedule.standing.is_better_than(present.standing) or is_quicker):
            self.decide(function, "kept", f"no order was found that betters {_words(present)}")
            return
        trade.apply(schedule)
        function.target.hooks(Usage).aim_at(function, schedule.standing.waves)
        if self.is_traced:
            cycles = f"{first.cycles(present)} to {trade.cycles(schedule)} estimated cycles"
            sunk = f"; {trade.values_sunk} values are sunk" if trade.values_sunk else ""
            reason = f"from {_words(present)} to {_words(schedule)}, and from {cycles}{sunk}"
            self.decide(function, "reordered", reason)


def _words(schedule: Schedule) -> str:
    live = ", ".join(f"{count} {name}" for name, count in schedule.registers.items() if count)
    excess, waves = schedule.standing
    notes = [f"{waves} waves"] * bool(waves) + [f"{excess} too many"] * bool(excess)
    return (live or "nothing live") + (f" ({', '.join(notes)})" if notes else "")
