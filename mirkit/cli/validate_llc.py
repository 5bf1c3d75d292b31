"""`mirkit validate FILE --llc-binary PROGRAM`."""

from __future__ import annotations

import shlex

from mirkit.cli import real_llc
from mirkit.cli.llvm_options import Arguments
from mirkit.cli.validate_log import outcome_of
from mirkit.errors import MirkitError
from mirkit.external.job import Job
from mirkit.external.proofs import Finding, prove_list, prove_pipeline
from mirkit.external.starting import starting_point
from mirkit.invocation import Invocation
from mirkit.pipeline.registry import pass_names
from mirkit.tally import REFUTED, Tally
from mirkit.verify.validator import DEFAULT_BUDGET, Outcome


def check_compilation(call: Invocation, arguments: Arguments, options: list[str]) -> Outcome:
    """Report on each pass of the user's llc that changes a function of the file."""
    path = arguments.positional[0]
    llc = real_llc.llc_of(call, arguments, "validating one file")
    text = call.read(path)
    options = real_llc.with_run_line_target(call, path, text, options)
    tally, culprits, is_short = Tally(), dict[str, Finding](), False
    with real_llc.open_job(call, llc, path, text, options) as job:
        names = [name for each in arguments.values("run-pass") for name in pass_names(each)]
        functions, budget = (
            arguments.values("function"),
            arguments.integer("budget", DEFAULT_BUDGET),
        )
        if names and functions:
            raise MirkitError("--function does not go with -run-pass")
        if job.is_mir and not (names or job.start):
            real_llc.start_at(call, job, *starting_point(job.pipeline, job.read(text, path)))
        for finding in (
            prove_list(job, "run-pass", names, budget)
            if names
            else prove_pipeline(job, functions, budget)
        ):
            tally.count(finding.word, finding.pass_name)
            is_short |= finding.is_noteworthy
            if finding.is_noteworthy or arguments.flag("v"):
                job.progress("")
                _report(call, finding)
            if finding.word == REFUTED:
                culprits.setdefault(finding.verdict.function, finding)
    for function, finding in culprits.items():
        message = f"'{finding.pass_name}' is the first pass that broke '{function}'"
        print(f"error: {message}", file=call.stderr)
    print(f"{path}: {tally}", file=call.stdout)
    if "reduce" in arguments:
        _reduce(call, job, next(iter(culprits.values()), None), arguments.value("reduce"))
    return outcome_of(tally, is_short, bool(tally.total), arguments.flag("strict"))


def _report(call: Invocation, finding: Finding) -> None:
    verdict = finding.verdict
    print(
        f"{finding.word}: {finding.pass_name} on '{verdict.function}'", file=call.stdout, flush=True
    )
    if not verdict:
        print(verdict if finding.is_checked else verdict.notes[0].render("note"), file=call.stderr)


def _reduce(call: Invocation, job: Job, culprit: Finding | None, output: str) -> None:
    from mirkit.cli.reduce import NoBug, reduce_miscompile

    if culprit is None:
        print(f"note: no pass is refuted, so {output} is not written", file=call.stderr)
        return
    # A pass on its own makes the plainest test, but some need what earlier ones have computed.
    for options in [f"-run-pass={culprit.pass_name}"], culprit.options:
        try:
            reduce_miscompile(call, job.llc, [*job.llc.options, *options], culprit.input, output)
            return
        except NoBug:
            continue
    call.write(output, culprit.input)
    print(
        f"warning: {output} is the pass's whole input, because the fault goes away when llc "
        f"resumes there, with {shlex.join(culprit.options)}",
        file=call.stderr,
    )
