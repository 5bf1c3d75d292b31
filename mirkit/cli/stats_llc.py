"""`mirkit stats` on LLVM IR, which the user's llc compiles: one file, or two ways over a folder."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mirkit.cli import real_llc
from mirkit.cli.llc_options import is_ir
from mirkit.cli.lowering import lowering
from mirkit.errors import MirkitError
from mirkit.external.program import Llc
from mirkit.external.starting import after_frame_lowering
from mirkit.invocation import Invocation
from mirkit.report.comparison import Side
from mirkit.testing.workers import in_workers

Measure = Callable[[Invocation, str, str, list[str]], Side]
"""Measures MIR, given its name, its text and llc's options."""


class Compared(NamedTuple):
    """`failures` has a message for each file that has no figures."""

    files: list[tuple[str, Side, Side]]
    failures: list[str]


def measure_ir(
    call: Invocation, llc: Llc, path: str, text: str, args: list[str], measure: Measure
) -> Side:
    with lowering(call, llc, path, text, args, after_frame_lowering) as lowered:
        return measure(call, lowered.name, lowered.text, lowered.args)


def compare(
    call: Invocation, root: str, sides: list[tuple[Llc, list[str]]], measure: Measure, workers: int
) -> Compared:
    """Compile each file of IR at or under `root` with each side's llc and options."""
    found = Path(root).rglob("*") if Path(root).is_dir() else [Path(root)]
    paths = sorted(filter(is_ir, map(str, found)))
    if not paths:
        raise MirkitError(f"found no .ll or .bc file in '{root}'")
    quiet = call._replace(stderr=io.StringIO())

    def one_side(path: str, text: str, llc: Llc, args: list[str]) -> Side:
        args = real_llc.with_run_line_target(quiet, path, text, args)
        return measure_ir(quiet, llc, path, text, args, measure)

    def both_sides(path: str) -> list[Side] | str:
        try:
            return [one_side(path, quiet.read(path), *side) for side in sides]
        except MirkitError as error:
            return f"{path}: {error}"

    compared = Compared([], [])
    with real_llc.progress_on(call.stderr) as progress:
        for number, (path, result) in enumerate(in_workers(both_sides, paths, workers), 1):
            progress(f"{number} of {len(paths)}: {path}")
            if isinstance(result, list):
                compared.files.append((path, result[0], result[1]))
            else:
                compared.failures.append(result or f"{path}: error: its worker died")
    return compared
