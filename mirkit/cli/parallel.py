"""`-j`: a file's functions are shared out among processes, with the same bytes as from one.

Each process reads the file with the other functions cut down to their names, and sends back the
text of its own. If one has anything to say that the others do not, such as an error, their work is
dropped and one process does it all, so messages too come as they always do.

A lone function is verified by one process while another runs the passes on it.
"""

from __future__ import annotations

import gc
import io
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Final, NamedTuple

from mirkit.syntax.documents import Outline, Span, split_file
from mirkit.syntax.printer import printed_documents
from mirkit.syntax.source import SourceFile
from mirkit.tally import Tally
from mirkit.testing.workers import in_workers

if TYPE_CHECKING:
    from mirkit.cli.llc import Compilation

_NAME: Final = re.compile(r"""^name:(?: +([-\w.$]+|'[^'\n]*'|"[^"\\\n]*") *$)?""", re.MULTILINE)


class _Share(NamedTuple):
    """`functions` has the text of those that it ran, by their places in the output."""

    ir: str
    functions: dict[int, str]
    triple: str
    messages: str
    tally: Tally


class _Job(NamedTuple):
    functions: set[Span]
    verifies: bool = True
    runs: bool = True


def in_parallel(compilation: Compilation, text: str, count: int) -> tuple[str, str] | None:
    """The output and its triple. None if the file is to be run in this process."""
    outline = split_file(SourceFile(compilation.path, text))
    jobs = [_Job(group) for group in _groups(outline.spans, count)]
    if len(jobs) == 1 and not compilation.arguments.flag("validate"):
        jobs = [jobs[0]._replace(verifies=False), jobs[0]._replace(runs=False)]
    names = dict(_name_lines(outline))
    if len(jobs) < 2 or len(names) < len(outline.spans):
        return None
    work, shares = partial(_run_share, compilation, outline, names), []
    with closing(in_workers(work, jobs, count)) as results:
        for job, share in results:
            if share is None:
                return None
            shares += [share] if job.runs else []
    return _merged(compilation, shares)


def _groups(spans: list[Span], count: int) -> list[set[Span]]:
    """Each function goes to the group with the least text so far, the longest first."""
    groups: list[set[Span]] = [set() for _ in spans[:count]]
    sizes = [0] * len(groups)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        number = sizes.index(min(sizes))
        groups[number].add(span)
        sizes[number] += span.end - span.start
    return groups


def _name_lines(outline: Outline) -> Iterator[tuple[Span, Span]]:
    """Each document with the line of its name, if that can stand alone."""
    text = outline.source.text
    for span in outline.spans:
        if (name := _NAME.search(text, span.start, span.end)) and name[1]:
            yield span, span.from_offset(text, name.start())._replace(end=name.end())


def _run_share(
    compilation: Compilation, outline: Outline, names: dict[Span, Span], job: _Job
) -> _Share | None:
    """This is in a process of its own, which ends soon."""
    gc.disable()
    own = job.functions
    spans = [span if span in own else names[span] for span in outline.spans]
    messages, tally = io.StringIO(), Tally()
    compilation.call = compilation.call._replace(stderr=messages, tally=tally)
    compilation.context.stderr = messages
    try:
        module = compilation.read(outline._replace(spans=spans))
        if job.verifies:
            compilation.verified(module)
        if not job.runs:
            return _Share("", {}, "", "", tally)
        compilation.run_passes(module)
    except Exception:
        return None
    others = {name.line for span, name in names.items() if span not in own}
    ran = {place: each for place, each in enumerate(module) if each.line not in others}
    simplify = compilation.arguments.flag("simplify-mir")
    ir, *texts = printed_documents(module, list(ran.values()), simplify)
    triple = module.functions[0].target.triple
    return _Share(ir, dict(zip(ran, texts, strict=True)), triple, messages.getvalue(), tally)


def _merged(compilation: Compilation, shares: list[_Share]) -> tuple[str, str] | None:
    first, tally = shares[0], Tally()
    functions: dict[int, str] = {}
    for share in shares:
        if (share.ir, share.messages) != (first.ir, first.messages):
            return None
        tally.add(share.tally)
        functions |= share.functions
    if tally.has_gaps:
        return None
    call = compilation.call
    call.stderr.write(first.messages)
    if call.tally:
        call.tally.add(tally)
    elif compilation.arguments.flag("validate"):
        print(f"validation: {tally}", file=call.stderr)
    return "".join([first.ir, *(functions[place] for place in sorted(functions))]), first.triple
