"""How each pass of the user's llc moves a function's peak pressure, and which one costs a wave."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from mirkit.analysis.pressure import Pressure
from mirkit.errors import MirkitError
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction
from mirkit.report.naming import counted, listed
from mirkit.report.statistics import measure
from mirkit.syntax.dumps import Importer, Log


class Stage(NamedTuple):
    """The peaks after a pass, and the most waves that any allocation of that code could run."""

    pass_name: str
    peaks: dict[str, int]
    waves: int | None


class PressureTrace:
    """`final` is the function as llc allocated it. `unread` are the passes with no figures."""

    def __init__(self, log: Log, importer: Importer, final: MachineFunction) -> None:
        self.stages: list[Stage] = []
        self.unread: list[str] = []
        usage = final.target.hooks(Usage)
        for snapshot in log.histories.get(final.name, ()):
            if "NoVRegs" in snapshot.properties and self.stages:
                break
            try:
                function = importer.read([snapshot]).module.functions[0]
                # Generic registers have no class, and so belong to no file yet.
                if any(instr.opcode.is_generic for instr in function.instructions()):
                    continue
                peaks = function.analysis(Pressure).peaks
            except MirkitError:
                self.unread.append(snapshot.pass_name)
                continue
            # Only the real function has the attributes and the LDS size that occupancy depends on.
            self.stages.append(Stage(snapshot.pass_name, peaks, usage.occupancy(final, peaks)))
        figures = measure(final)
        self._used, self._waves = figures.registers or {}, figures.occupancy

    def changes(self) -> Iterator[str]:
        """A line for the first stage, and for each that moves a peak."""
        files = [name for name in self._used if any(each.peaks[name] for each in self.stages)]
        width = max((len(each.pass_name) for each in self.stages), default=0)
        previous: Stage | None = None
        for stage in self.stages:
            if previous is None or stage.peaks != previous.peaks:
                cells = [
                    f"{stage.peaks[name]} {name}" + _step(previous, stage, name) for name in files
                ]
                cells += [counted(stage.waves, "wave")] if stage.waves else []
                yield f"{stage.pass_name:{width}}  {', '.join(cells)}"
            previous = stage
        if self.unread:
            yield f"the dumps after {listed(dict.fromkeys(self.unread), None)} cannot be read"

    def verdict(self) -> str:
        """A loss counts if no later pass wins those waves back."""
        if not self.stages or not self._waves:
            return "The peaks after each pass of llc's that moves them:"
        names = [*(each.pass_name for each in self.stages), "the choice of registers"]
        waves = [*(each.waves or 0 for each in self.stages), self._waves]
        reachable = list(accumulate(reversed(waves), max))[::-1]
        culprits = [
            f"{name} ({old} to {new})"
            for name, (old, new) in zip(names[1:], pairwise(reachable), strict=True)
            if new < old
        ]
        if not culprits:
            return "No pass costs a wave: the code allowed no more when it was selected."
        return f"Waves are lost in {' and in '.join(culprits)}."


def _step(previous: Stage | None, stage: Stage, file: str) -> str:
    change = stage.peaks[file] - previous.peaks[file] if previous else 0
    return f" ({change:+})" if change else ""
