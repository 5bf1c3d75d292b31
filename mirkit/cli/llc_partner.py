"""The `llc` of a RUN line, when the user's own llc takes part in a test."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Final

from mirkit.cli import dispatch, real_llc
from mirkit.cli.llvm_options import Option, split_options
from mirkit.errors import MirkitError, Unsupported
from mirkit.external.program import Finished, Llc, LlcFailed
from mirkit.invocation import Invocation, is_stdin, run_tool
from mirkit.pipeline.registry import pass_names
from mirkit.tally import REFUTED, UNCHECKED, Tally

if TYPE_CHECKING:
    from mirkit.external.proofs import Finding

_NOT_LLCS: Final = re.compile(r"is not registered|Unknown command line argument|unknown \w* ?pass")
_LISTS: Final = ("run-pass", "passes")
_NOT_REPEATED: Final = (
    Option("o", value="FILE"),
    Option("filetype", value="TYPE"),
    *(Option(name, value="NAMES") for name in _LISTS),
    Option("p", value="NAMES", alias_of="passes"),
)
# These only make llc say more, or do what the validator does anyway.
_REPORTING: Final = re.compile(
    r"--?(print-|filter-print|debug$|debug-only=|debug-pass=|stats|time-passes|verify-machinei)"
)


class Partner:
    """Runs a command in `llc`; with `mirkit_first`, only if mirkit cannot answer as llc would.

    `own_options` are for mirkit's llc. With a tally, the real llc's passes are proved too.
    """

    def __init__(self, llc: Llc, mirkit_first: bool, own_options: Sequence[str]) -> None:
        self.llc = llc
        self.mirkit_first = mirkit_first
        self._own_options = own_options

    def run(self, call: Invocation) -> tuple[int, bool]:
        """The exit status, and whether it is the real llc's."""
        stdin, is_merged = call.stdin.read(), call.stdout is call.stderr
        own, is_final = self._in_mirkit(call, stdin) if self.mirkit_first else (None, False)
        llc = self.llc.with_environment(call.environ)
        run = own if own and is_final else llc.attempt(*call.args, stdin=stdin, merges=is_merged)
        if run.status is None:
            raise LlcFailed(run)
        # The command was meant for mirkit, so its complaint is the one that helps.
        if own and run.status and _NOT_LLCS.search(run.errors or run.output):
            run = own
        call.stderr.write(run.errors)
        call.stdout.write(run.output)
        if run is not own and run.status == 0 and call.tally is not None:
            self._prove(call._replace(stdin=io.StringIO(stdin), stderr=io.StringIO()), call.tally)
        return run.status or 0, run is not own

    def _in_mirkit(self, call: Invocation, stdin: str) -> tuple[Finished | None, bool]:
        """An error is not final: a test expects llc's own words, or mirkit may be at fault."""
        out = io.StringIO()
        err = out if call.stdout is call.stderr else io.StringIO()
        args = ["llc", *call.args, *self._own_options]
        liberties: list[MirkitError] = []
        tally = call.tally and Tally()
        try:
            trial = Invocation(args, io.StringIO(stdin), out, err, call.environ, tally, liberties)
            status = run_tool(dispatch, trial)
        except Unsupported:
            return None, False
        is_final = not (status or liberties) or bool(tally and tally.passes[REFUTED])
        if is_final and call.tally and tally:
            call.tally.add(tally)
            call.tally.reports += tally.reports
        return Finished(
            args, status, out.getvalue(), "" if err is out else err.getvalue(), 0
        ), is_final

    def _prove(self, call: Invocation, tally: Tally) -> None:
        try:
            for finding in self._findings(call):
                tally.count(finding.word, finding.pass_name, str(finding) * finding.is_noteworthy)
        except MirkitError as error:
            tally.count(UNCHECKED, "llc", f"note: a run of llc is unchecked: {error.message}")

    def _findings(self, call: Invocation) -> Iterator[Finding]:
        from mirkit.external.proofs import prove_list, prove_pipeline

        own, options = split_options(call.args, _NOT_REPEATED)
        options = [each for each in options if not _REPORTING.match(each)]
        path = own.positional[-1] if own.positional else "-"
        text = call.read_data(path)
        if is_stdin(path) and not text:
            return
        with real_llc.open_job(call, self.llc, path, text, options, keeps_files=False) as job:
            option = next((name for name in _LISTS if name in own), "")
            names = [name for each in own.values(option) for name in pass_names(each)]
            if not option:
                yield from prove_pipeline(job)
            elif names != ["none"]:
                yield from prove_list(job, option, names)
