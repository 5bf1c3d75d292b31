"""A whole compilation by llc, with mirkit's passes spliced in.

llc runs up to the first splice and prints MIR. mirkit runs its passes on that, llc resumes from the
result, and so on to the end. A rehearsal does the same without mirkit's passes. It shows whether a
failure is llc's own, and what llc forgets at a stop.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Final

from mirkit.errors import MirkitError
from mirkit.external.job import Job
from mirkit.external.losses import FORGETFUL_PASSES, Loss, loss_between, restored
from mirkit.external.pipeline import FRAME_LOWERING, Point
from mirkit.external.program import Finished, LlcFailed
from mirkit.external.splices import Splice
from mirkit.ir import Module

_MOST_POINTS_TRIED: Final = 40
_SHARED_WITH_ASSEMBLER: Final = re.compile(r"--?(mattr|target-abi)=")

RunSplice = Callable[[Splice, Module], None]


class SplicedCompilation:
    """`warnings` tell where the result may differ from llc's for no reason of mirkit's passes."""

    def __init__(self, job: Job, splices: Sequence[Splice], run_splice: RunSplice) -> None:
        self.warnings: list[str] = []
        self._job = job
        self._pipeline = job.pipeline
        self._splices = splices
        self._run_splice = run_splice
        self._assembler_options: list[str] = []
        self._check_range()
        frame = self._pipeline.places(FRAME_LOWERING)[:1]
        self._before_frame = Point(frame[0] if frame else 0, False)
        self._options = [
            option
            for name, option in FORGETFUL_PASSES.items()
            for place in self._pipeline.places(name)
            if any(Point(place, False) < each.stop <= self._before_frame for each in splices)
        ]

    def run(self, file_type: str) -> str:
        """The output, as llc's `-filetype` asks for it."""
        job = self._job
        if not self._splices:
            return job.heard(job.run(*job.stop, f"-filetype={file_type}"))
        try:
            resuming = self._through_splices()
            job.progress("llc runs to the end")
            text = job.heard(job.run(*self._options, *job.stop, resuming=resuming))
        except LlcFailed:
            for point in sorted({p for each in self._splices for p in (each.stop, each.resume)}):
                self._check_point(point)
            raise
        if job.stop:
            return text
        assembly = self._checked(text)
        if file_type == "asm":
            return assembly
        if assembly == text:
            return job.run(*self._options, f"-filetype={file_type}", resuming=resuming).output
        # Only the assembly could be mended, so the object file must be made from that.
        options = *self._assembler_options, f"-filetype={file_type}", "-o", "-"
        return job.llc.tool("llvm-mc").run(*options, stdin=assembly).output

    def _check_range(self) -> None:
        job = self._job
        start, stop = job.point_of(job.start), job.point_of(job.stop)
        for splice in self._splices:
            is_early = start is not None and splice.stop < start
            if is_early or (job.stop and (stop is None or stop < splice.resume)):
                bound = (job.start if is_early else job.stop)[0]
                raise MirkitError(f"with {bound}, llc does not reach '{splice.change}'")

    def _through_splices(self) -> tuple[Point, str]:
        """Splices that touch share one stop."""
        job, waiting = self._job, list(self._splices)
        resuming = None
        while True:
            point = waiting[0].stop
            text = job.heard(self._stop_at(point, resuming))
            module = job.read(text, job.name_at(point))
            self._assembler_options = _assembler_options(module, job.llc.options)
            while waiting and waiting[0].stop == point:
                splice = waiting.pop(0)
                self._run_splice(splice, module)
                point = splice.resume
            resuming = point, job.save(module, text)
            if not waiting:
                return resuming

    def _stop_at(self, point: Point, resuming: tuple[Point, str] | None = None) -> Finished:
        self._job.progress(f"llc runs until {self._pipeline.describe(point)}")
        stop = self._pipeline.option("stop", point)
        return self._job.run(*self._options, stop, resuming=resuming)

    # Rehearsals

    @cached_property
    def _alone(self) -> str | None:
        """None if llc cannot compile the file by itself, which may be why a pass is replaced."""
        try:
            return self._job.run(*self._options).output
        except LlcFailed:
            return None

    def _rehearse(self, point: Point) -> Loss | MirkitError | None:
        """What a stop at the point loses, or how it fails. None if there is nothing to go by."""
        job = self._job
        if self._alone is None:
            return None
        try:
            text = self._stop_at(point).output
            path = job.save(job.read(text, job.name_at(point)), text)
            return loss_between(self._alone, job.run(*self._options, resuming=(point, path)).output)
        except MirkitError as error:
            return error

    def _checked(self, assembly: str) -> str:
        """Before allocation, a stop renumbers enough to change the registers that llc chooses.

        So what is lost by then is looked for just before the frame is lowered.
        """
        if self._alone is None:
            self.warnings.append("llc alone fails on this file, so what a stop loses is unchecked")
            return assembly
        for point in dict.fromkeys(max(each.stop, self._before_frame) for each in self._splices):
            loss = self._rehearse(point)
            if isinstance(loss, MirkitError):
                self.warnings.append(
                    f"what a stop loses is unchecked: llc cannot resume "
                    f"{self._pipeline.describe(point)}, where that would show"
                )
            elif loss and loss.is_fatal:
                first = next(s.stop for s in self._splices if max(s.stop, point) == point)
                raise self._refusal(first, f"MIR does not hold all of its output:\n{loss}")
            elif loss:
                self.warnings.append(
                    f"a stop changes llc's code even with no pass of yours:\n{loss}"
                )
        return restored(assembly, self._alone)

    def _check_point(self, point: Point) -> None:
        if isinstance(failure := self._rehearse(point), LlcFailed):
            raise self._refusal(point, f"it fails even with no pass of yours: {failure.message}")

    def _refusal(self, point: Point, cause: str) -> MirkitError:
        pipeline, start = self._pipeline, self._job.point_of(self._job.start) or Point(0, True)
        others = [Point(place, False) for place in range(len(pipeline.names))]
        others = [e for e in others if start <= e != point and not pipeline.round_around(e)]
        others.sort(key=lambda each: abs(each.place - point.place - point.is_after / 2))
        tried = others[:_MOST_POINTS_TRIED]
        nearest = next(filter(self._works, tried), None)
        advice = (
            f"the nearest point that works is {pipeline.describe(nearest)}"
            if nearest
            else f"nor can it at the {len(tried)} nearest points"
        )
        return MirkitError(f"llc cannot resume {pipeline.describe(point)}: {cause}\nnote: {advice}")

    def _works(self, point: Point) -> bool:
        loss = self._rehearse(point)
        return isinstance(loss, Loss) and not loss.is_fatal


def _assembler_options(module: Module, llc_options: list[str]) -> list[str]:
    """llvm-mc reads no IR, so it must be told the target that llc found there."""
    targets = [function.target for function in module.functions[:1]]
    found = [option for t in targets for option in (f"-triple={t.triple}", f"-mcpu={t.cpu}")]
    return found + [each for each in llc_options if _SHARED_WITH_ASSEMBLER.match(each)]
