"""Validates the passes that the user's llc runs on a file.

A list of passes, as in `-run-pass=a,b`, is run again up to each of them, and the MIR on the two
sides is compared. A whole pipeline is run once, with a dump after each pass that changes a
function. A dump lacks much of what MIR has, so nothing is refuted on its word: llc is stopped on
either side of a suspect pass, and the verdict is that of the MIR there.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Final, NamedTuple

from mirkit.errors import MirkitError
from mirkit.external.job import Job
from mirkit.external.pipeline import Point
from mirkit.external.program import LlcFailed
from mirkit.ir import MachineFunction, Module
from mirkit.syntax.dumps import Importer, Log
from mirkit.tally import REFUTED, UNCHECKED
from mirkit.verify.logged_passes import COVERED, validate_log
from mirkit.verify.machine import verify
from mirkit.verify.validator import DEFAULT_BUDGET, Note, Outcome, Verdict, validate_function

_DOCUMENT: Final = re.compile(r"^---\nname: +(.*)\n(?:(?!\.\.\.$).*\n)*", re.M)
_RELAXING: Final = re.compile(r"-fp-contract[= ]fast|-enable-[\w-]+-fp-math")
_IR_MODULE: Final = re.compile(r"^--- *\|.*\n((?: .*\n|\r?\n)*)", re.M)


class Finding(NamedTuple):
    """What is known of one pass on one function. If not `is_checked`, the verdict only says why.

    Where the verdict is that of real MIR, llc does the same again to `input` with `options`.
    """

    pass_name: str
    verdict: Verdict
    is_checked: bool = True
    input: str = ""
    options: Sequence[str] = ()

    @property
    def word(self) -> str:
        return self.verdict.outcome.name.lower() if self.is_checked else UNCHECKED

    @property
    def is_noteworthy(self) -> bool:
        """Refuted, or not proved although the validator is expected to."""
        return self.word == REFUTED or (self.pass_name in COVERED and not self.verdict)

    def __str__(self) -> str:
        if self.word == REFUTED:
            heading = f"error: '{self.pass_name}' changed the meaning of '{self.verdict.function}'"
            return f"{heading}\n{self.verdict}"
        reason = self.verdict if self.is_checked else self.verdict.notes[0].render("note")
        return f"warning: '{self.pass_name}' is not proved\n{reason}"


def unchecked(pass_name: str, function: str, reason: str) -> Finding:
    return Finding(pass_name, Verdict(function, Outcome.UNDECIDED, (Note(reason),)), False)


def prove_list(
    job: Job, option: str, names: Sequence[str], budget: int = DEFAULT_BUDGET
) -> Iterator[Finding]:
    """`option` is `run-pass` or `passes`."""
    texts = [job.run("-run-pass=none").output]

    @cache
    def module(number: int) -> Module:
        return job.read(texts[number], f"<after {names[number - 1]}>" if number else "<input>")

    for number, name in enumerate(names, 1):
        options = [f"-{option}={','.join(names[:number])}"]
        texts.append(job.run(*options).output)
        if not (changed := _changed(texts[-2], texts[-1])):
            continue
        try:
            old, new = module(number - 1), module(number)
        except MirkitError as error:
            yield from (unchecked(name, function, error.message) for function in changed)
            continue
        for place in changed.values():
            after = new.functions[place]
            job.progress(f"proving {name} on '{after.name}'")
            earlier = (module(each)[after.name] for each in reversed(range(number - 1)))
            finding = _compare(job, name, old[after.name], after, earlier, budget)
            yield finding._replace(input=texts[0], options=options)


def _changed(old: str, new: str) -> dict[str, int]:
    """The functions of both whose documents differ, with their places in the second."""
    before = {each[1]: each[0] for each in _DOCUMENT.finditer(old)}
    after = enumerate(_DOCUMENT.finditer(new))
    return {each[1]: place for place, each in after if before.get(each[1], each[0]) != each[0]}


def _compare(
    job: Job,
    name: str,
    before: MachineFunction,
    after: MachineFunction,
    earlier: Iterator[MachineFunction],
    budget: int,
) -> Finding:
    for problem in verify(before, analyses=False)[:1]:
        return unchecked(name, after.name, f"the pass's input is ill formed: {problem.title}")
    if _RELAXING.search(" ".join(job.llc.options)):
        # MIR does not record these options, so the attribute that allows as much stands in.
        for each in before, after:
            each.ir.attributes["unsafe-fp-math"] = "true"
    verdict = validate_function(before, after, budget)
    # Live intervals can know that a lane or a slot holds nothing of use, where only the input of
    # an earlier pass shows it.
    if verdict.outcome is Outcome.REFUTED:
        sound = (each for each in earlier if not verify(each, analyses=False))
        verdict = next(filter(None, (validate_function(each, after, 0) for each in sound)), verdict)
    return Finding(name, verdict)


def dump_passes(job: Job) -> tuple[Log, Importer] | None:
    """Each function after each pass that changed it. None if llc makes no machine code."""
    options = ["-print-changed=quiet", "-print-regmask-num-regs=-1", *job.stop]
    # The dumps come with no IR module, nor with the input of the first pass.
    if ir := _IR_MODULE.search(job.text):
        heading = f"; ModuleID = 'input'\n{textwrap.dedent(ir[1])}"
    else:
        heading, options = "", [*options, "-print-after=pre-isel-intrinsic-lowering"]
    if job.start and (start := job.point_of(job.start)):
        first = job.pipeline.names[start.place + start.is_after :][:1]
        options += [f"-print-before={name}" for name in first]
    job.progress("llc runs")
    try:
        errors = job.run(*options).errors
    except LlcFailed as failure:
        if failure.run.status is not None:
            job.run(*job.stop)  # This fails with a message that no dump buries.
        raise
    if "# Machine code for function" not in errors:
        return None
    log = Log(heading + errors, "<llc's dumps>")
    return log, Importer(log, job.choice)


def prove_pipeline(
    job: Job, functions: Collection[str] = (), budget: int = DEFAULT_BUDGET
) -> Iterator[Finding]:
    """In the order of the functions, and then of the passes."""
    if (dumps := dump_passes(job)) is None:
        return
    log, importer = dumps
    witness = _Witness(job, budget)
    for function in functions or log.histories:
        job.progress(f"proving the passes on '{function}'")
        for step in validate_log(log, importer, function, budget):
            finding = Finding(step.after.pass_name, step.verdict, step.is_checked)
            is_doubted = step.is_suspect or (step.before is not None and finding.is_noteworthy)
            yield witness.hear(finding) if is_doubted else finding


class _Witness:
    """Gives the verdict of real MIR on a pass."""

    def __init__(self, job: Job, budget: int) -> None:
        self._job, self._budget = job, budget
        self._text_at = cache(job.text_at)
        self._module_at = cache(lambda point: job.read(self._text_at(point), job.name_at(point)))

    def hear(self, doubted: Finding) -> Finding:
        """A dump does not say which run of a pass it follows, so the worst of all counts."""
        job, name, function = self._job, doubted.pass_name, doubted.verdict.function
        try:
            start, stop = job.point_of(job.start), job.point_of(job.stop)
            findings = [
                self._at(place, function)
                for place in job.pipeline.places(name)
                if (not start or start <= Point(place, False))
                and (not stop or Point(place, True) <= stop)
            ]
        except MirkitError as error:
            return unchecked(name, function, f"there is no MIR around it: {error.message}")
        findings.sort(key=lambda each: (each.word != REFUTED, bool(each.verdict)))
        return findings[0] if findings else unchecked(name, function, "llc cannot stop at it")

    def _at(self, place: int, function: str) -> Finding:
        pipeline = self._job.pipeline
        before, after = Point(place, False), Point(place, True)
        # An allocator's choices are not in MIR, so its round is only repeated as a whole.
        around = pipeline.round_around(before)
        start = Point(around.first, False) if around else before
        earlier = (self._module_at(each)[function] for each in {start} - {before})
        old, new = (self._module_at(each)[function] for each in (before, after))
        options = [pipeline.option("start", start), pipeline.option("stop", after)]
        finding = _compare(self._job, pipeline.names[place], old, new, earlier, self._budget)
        return finding._replace(input=self._text_at(start), options=options)
