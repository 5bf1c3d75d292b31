"""`-j`: a file's functions are shared out among processes, with the same bytes as from one.

Each process reads the file with the other functions cut down to their names, and sends back the
text of its own. If one has anything to say that the others do not, such as an error, their work is
dropped and one process does it all, so messages too come as they always do.
"""

from __future__ import annotations

import gc
import io
import re
from functools import partial
from typing import TYPE_CHECKING, Final, NamedTuple

from mirkit.syntax.documents import split_file
from mirkit.syntax.printer import printed_documents
from mirkit.syntax.source import SourceFile
from mirkit.tally import Tally
from mirkit.testing.workers import in_workers

if TYPE_CHECKING:
    from mirkit.cli.llc import Compilation

_NAME: Final = r"name: +([-\w.$]+|'[^']*'|\"[^\"\\]*\") *"


class _Share(NamedTuple):
    """`documents` has the IR and then every function, and `own` the places of those that it ran."""

    documents: list[str]
    own: list[int]
    triple: str
    messages: str
    tally: Tally


def in_parallel(compilation: Compilation, text: str, count: int) -> tuple[str, str] | None:
    """The output and its triple. None if the file is to be run in this process."""
    source = SourceFile(compilation.path, text)
    groups = _groups(split_file(source)[1], count)
    names = {span: _name_line(source, span) for group in groups for span in group}
    if len(groups) < 2 or not all(names.values()):
        return None
    work, shares = partial(_run_share, compilation, source, names), []
    for _, share in in_workers(work, groups, count):
        if share is None:
            return None
        shares.append(share)
    return _merged(compilation, shares)


def _groups(spans: list[range], count: int) -> list[set[range]]:
    """Each function goes to the group with the fewest lines so far, the longest first."""
    groups: list[set[range]] = [set() for _ in spans[:count]]
    sizes = [0] * len(groups)
    for span in sorted(spans, key=len, reverse=True):
        number = sizes.index(min(sizes))
        groups[number].add(span)
        sizes[number] += len(span)
    return groups


def _name_line(source: SourceFile, span: range) -> str:
    lines = source.lines[span.start - 1 : span.stop - 1]
    first = next((line for line in lines if line.startswith("name:")), "")
    return first if re.fullmatch(_NAME, first) else ""


def _run_share(
    compilation: Compilation, source: SourceFile, names: dict[range, str], own: set[range]
) -> _Share | None:
    """This is in a process of its own, which ends soon."""
    gc.disable()
    lines: list[str] = []
    owned: set[int] = set()
    end = 0
    for span in sorted(names, key=lambda span: span.start):
        lines += source.lines[end : span.start - 1]
        end, start = span.stop - 1, len(lines) + 1
        lines += source.lines[span.start - 1 : end] if span in own else [names[span]]
        owned.update(range(start, len(lines) + 1) if span in own else ())
    messages, tally = io.StringIO(), Tally()
    compilation.call = compilation.call._replace(stderr=messages, tally=tally)
    compilation.context.stderr = messages
    try:
        module = compilation.run("\n".join(lines + source.lines[end:]))
    except Exception:
        return None
    documents = printed_documents(module, compilation.arguments.flag("simplify-mir"))
    places = [place for place, function in enumerate(module, 1) if function.line in owned]
    return _Share(documents, places, module.functions[0].target.triple, messages.getvalue(), tally)


def _merged(compilation: Compilation, shares: list[_Share]) -> tuple[str, str] | None:
    first, tally = shares[0], Tally()
    for share in shares:
        if (share.documents[0], share.messages) != (first.documents[0], first.messages):
            return None
        tally.add(share.tally)
        for place in share.own:
            first.documents[place] = share.documents[place]
    if tally.has_gaps:
        return None
    call = compilation.call
    call.stderr.write(first.messages)
    if call.tally:
        call.tally.add(tally)
    elif compilation.arguments.flag("validate"):
        print(f"validation: {tally}", file=call.stderr)
    return "".join(first.documents), first.triple
