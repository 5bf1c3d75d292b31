"""`mirkit validate`. It has llc's option syntax, and starts without typer."""

from __future__ import annotations

import gc
from collections import Counter

from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import ATTRIBUTE_OPTIONS, TARGET_OPTIONS
from mirkit.cli.llvm_options import Arguments, Option, help_text, parse_arguments
from mirkit.errors import MirkitError
from mirkit.invocation import Invocation
from mirkit.verify.validator import Outcome, Verdict, validate

_BAD_INPUT = 2
_OPTIONS = (
    *TARGET_OPTIONS,
    *ATTRIBUTE_OPTIONS,
    Option("enable-subreg-liveness", "Follow liveness by lane, or not, whatever the target does."),
    Option("log", "Prove each pass in this output of llc -print-after-all.", "LOG"),
    Option("function", "With --log, only these functions.", "NAMES", comma_separated=True),
    Option("help", "Print this text."),
    Option("h", alias_of="help"),
)
_INTRODUCTION = """Usage: mirkit validate [options] BEFORE.mir AFTER.mir
       mirkit validate [options] --log LOG

Prove that each function of AFTER means the same as in BEFORE, where the two differ by passes that
leave SSA form, coalesce or allocate registers. Exits with 0 if all are proved, 1 if one is refuted,
2 for bad input, and 3 if one is undecided.

Example:
  llc -mtriple=riscv64 -run-pass=greedy,virtregrewriter -o after.mir before.mir
  mirkit validate -mtriple=riscv64 before.mir after.mir
"""


def main(call: Invocation) -> int:
    # All that is built here lives until the end, so collecting only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _run(call)
    except MirkitError as error:
        print(error, file=call.stderr)
        return _BAD_INPUT
    finally:
        if was_collecting:
            gc.enable()


def _run(call: Invocation) -> int:
    arguments = parse_arguments(call.args, _OPTIONS)
    if arguments.flag("help"):
        call.stdout.write(help_text(_INTRODUCTION, _OPTIONS))
        return 0
    if "log" in arguments:
        from mirkit.cli.validate_log import logged_verdicts

        # A log's functions are read one after another, and each becomes garbage.
        gc.enable()
        name, verdicts = arguments.value("log"), logged_verdicts(call, arguments)
    else:
        name, verdicts = _compare_files(call, arguments)
    counts = Counter(verdict.outcome for verdict in verdicts)
    summary = ", ".join(f"{counts[each]} {each.name.lower()}" for each in Outcome if counts[each])
    print(f"{name}: {summary}", file=call.stdout)
    return int(Outcome.REFUTED if counts[Outcome.REFUTED] else max(counts))


def _compare_files(call: Invocation, arguments: Arguments) -> tuple[str, list[Verdict]]:
    paths = arguments.positional
    if len(paths) != 2:
        raise MirkitError(f"validate needs two files, BEFORE and AFTER, and got {len(paths)}")
    if "function" in arguments:
        raise MirkitError("--function goes with --log")
    before, after = (read_module(call, call.read(path), path, arguments) for path in paths)
    verdicts = validate(before, after)
    for verdict in verdicts:
        if not verdict:
            print(verdict, file=call.stderr)
    return after.filename, verdicts
