"""Has the user's llc lower a file of LLVM IR, for the commands that read MIR."""

from __future__ import annotations

import contextlib
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

from mirkit.cli import real_llc
from mirkit.cli.llc_options import parse_llc_arguments
from mirkit.errors import MirkitError
from mirkit.external.job import Job
from mirkit.external.pipeline import Pipeline, Point
from mirkit.external.program import Llc
from mirkit.external.starting import point_for
from mirkit.invocation import Invocation
from mirkit.pipeline import Context, Registry
from mirkit.pipeline.ranges import BOUNDS
from mirkit.pipeline.registry import pass_names

_GLOBAL_ISEL: Final = frozenset(("legalizer", "regbankselect", "instruction-select"))
_NOT_FOR_LLC: Final = re.compile(
    r"(print-(before|after).*|time-passes|debug|simplify-mir|run-pass|passes|p|o"
    r"|validate|strict|lenient|plugin|rules|dialect)$"
)


class Lowered(NamedTuple):
    """`name` is what messages call the MIR, and `args` are the options that are mirkit's too."""

    text: str
    name: str
    args: list[str]
    job: Job


@contextlib.contextmanager
def lowering(
    call: Invocation,
    llc: Llc,
    path: str,
    text: str,
    args: list[str],
    choose: Callable[[Pipeline], Point],
    plugins: Sequence[str] = (),
) -> Iterator[Lowered]:
    """llc stops where `args` say, or else at the point that `choose` picks. A note says how."""
    unknown = set(parse_llc_arguments(args)[1])
    of_passes = (
        {name for kind in Registry(plugins).kinds() for name in kind.options} if unknown else set()
    )
    own = [arg for arg in args if _name(arg) not in (*BOUNDS, *(unknown - of_passes))]
    theirs = [
        arg
        for arg in args
        if not _NOT_FOR_LLC.match(_name(arg))
        and (_name(arg) not in of_passes or llc.knows(_name(arg)))
    ]
    with real_llc.open_job(call, llc, path, text, theirs) as job:
        job.stop = job.stop or [job.pipeline.option("stop", choose(job.pipeline))]
        job.progress(f"llc lowers {path}")
        run = job.run(*job.stop)
        job.progress("")
        call.stderr.write(run.errors)
        if "\nname:" not in run.output:
            raise MirkitError(f"llc makes no machine function of '{path}' with {job.stop[0]}")
        command = shlex.join([llc.name, *job.llc.options, *job.start, *job.stop, path])
        print(f"note: lines and registers are those of: {command}", file=call.stderr)
        yield Lowered(run.output, f"<{job.stop[0].lstrip('-')}>", own, job)


def lowered_for(
    call: Invocation,
    program: tuple[str, float],
    path: str,
    text: str,
    args: list[str],
    passes: str,
    plugins: Sequence[str] = (),
) -> tuple[str, str, list[str]]:
    """The input of these passes, as the first three of `Lowered`. `program` has its time limit."""
    llc = real_llc.named_llc(call, *program, f"'{path}' is LLVM IR, and lowering it")
    registry, names = Registry(plugins), pass_names(passes)
    if not _GLOBAL_ISEL.isdisjoint(names):
        args = ["-global-isel", *args]

    def choose(pipeline: Pipeline) -> Point:
        if registry.find(names[0].partition("<")[0]) is None and names != ["none"]:
            return Point(pipeline.find(names[0]), False)
        return point_for(pipeline, registry.create(passes, Context()))

    with lowering(call, llc, path, text, args, choose, plugins) as lowered:
        return lowered.text, lowered.name, lowered.args


def _name(arg: str) -> str:
    return arg.lstrip("-").partition("=")[0]
