"""`mirkit validate`. It has llc's option syntax, and starts without typer."""

from __future__ import annotations

import gc
from collections import Counter
from contextlib import AbstractContextManager, nullcontext

from mirkit.cli.llc import read_module
from mirkit.cli.llc_options import (
    ATTRIBUTE_OPTIONS,
    BUDGET_OPTION,
    PROGRAM_OPTIONS,
    TARGET_OPTIONS,
    VARIABLE,
    is_ir,
)
from mirkit.cli.llvm_options import Arguments, Option, help_text, parse_arguments, split_options
from mirkit.errors import MirkitError
from mirkit.invocation import Invocation
from mirkit.verify.validator import DEFAULT_BUDGET, Outcome, validate

_BAD_INPUT = 2
_FOR_READING = (
    *TARGET_OPTIONS,
    *ATTRIBUTE_OPTIONS,
    Option("enable-subreg-liveness", "Follow liveness by lane, or not, whatever the target does."),
)
_OWN = (
    Option("log", "Prove each pass in this output of llc -print-after-all.", "LOG"),
    *PROGRAM_OPTIONS,
    Option("run-pass", "With one file, prove these passes, not llc's pipeline.", "NAMES"),
    Option("reduce", "With one file, write the first refuted pass as a small test.", "OUT"),
    Option(
        "function", "With a log or one file, only these functions.", "NAMES", comma_separated=True
    ),
    Option("strict", "With those, exit with 3 if any pass is undecided or unchecked."),
    BUDGET_OPTION,
    Option("timeout", "Give up after this long: what is left is undecided.", "SECONDS"),
    Option("v", "Print a line for each proof, and the reason for each pass that has none."),
    Option("verbose", alias_of="v"),
    Option("help", "Print this text."),
    Option("h", alias_of="help"),
)
_OPTIONS = (*_FOR_READING, *_OWN)
_INTRODUCTION = """Usage: mirkit validate [options] BEFORE.mir AFTER.mir
       mirkit validate [options] --log LOG
       mirkit validate [options] FILE.ll --llc-binary PROGRAM [llc's options]

Prove that each function of AFTER does what it does in BEFORE. They may be of any two stages. Exits
with 0 if all are proved, 1 if one is refuted, 2 for bad input, and 3 if one is undecided. Given one
file, it compiles that with your llc, checks each pass, and names the first that is refuted.

Example:
  llc -mtriple=riscv64 -run-pass=greedy,virtregrewriter -o after.mir before.mir
  mirkit validate -mtriple=riscv64 before.mir after.mir
"""


class _OutOfTime(BaseException):
    """Not the harness's `TimedOut`, which must reach the harness."""


def _deadline(seconds: float) -> AbstractContextManager[None]:
    if not seconds:
        return nullcontext()
    from mirkit.testing.shell import time_limit

    return time_limit(seconds, _OutOfTime)


def main(call: Invocation) -> int:
    # All that is built here lives until the end, so collecting only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _run(call)
    except MirkitError as error:
        print(error, file=call.stderr)
        return _BAD_INPUT
    except MemoryError:
        lack = "memory"
    except _OutOfTime:
        lack = "time"
    finally:
        if was_collecting:
            gc.enable()
    gc.collect()
    print(f"undecided: validation ran out of {lack}", file=call.stderr)
    return int(Outcome.UNDECIDED)


def _run(call: Invocation) -> int:
    arguments, for_llc = split_options(call.args, _OWN)
    if _is_compilation(call, arguments):
        from mirkit.cli.validate_llc import check_compilation

        gc.enable()
        with _deadline(arguments.seconds("timeout")):
            return int(check_compilation(call, arguments, for_llc))
    arguments = parse_arguments(call.args, _OPTIONS)
    if arguments.flag("help"):
        call.stdout.write(help_text(_INTRODUCTION, _OPTIONS))
        return 0
    for name in "llc-binary", "run-pass", "reduce":
        if name in arguments:
            raise MirkitError(f"--{name} goes with one file, which your llc compiles")
    with _deadline(arguments.seconds("timeout")):
        if "log" not in arguments:
            return int(_compare_files(call, arguments))
        from mirkit.cli.validate_log import check_log

        # A log's functions are read one after another, and each becomes garbage.
        gc.enable()
        return int(check_log(call, arguments))


def _is_compilation(call: Invocation, arguments: Arguments) -> bool:
    if len(arguments.positional) != 1 or "log" in arguments or "help" in arguments:
        return False
    return "llc-binary" in arguments or VARIABLE in call.environ or is_ir(arguments.positional[0])


def _compare_files(call: Invocation, arguments: Arguments) -> Outcome:
    paths = arguments.positional
    if len(paths) != 2:
        raise MirkitError(f"validate needs two files, BEFORE and AFTER, and got {len(paths)}")
    if "function" in arguments:
        raise MirkitError("--function goes with --log, or with one file")
    before, after = (read_module(call, call.read(path), path, arguments) for path in paths)
    verdicts = validate(before, after, budget=arguments.integer("budget", DEFAULT_BUDGET))
    for verdict in verdicts:
        if not verdict or arguments.flag("v"):
            print(verdict, file=call.stdout if verdict else call.stderr)
    counts = Counter(verdict.outcome for verdict in verdicts)
    summary = ", ".join(f"{counts[each]} {each.name.lower()}" for each in Outcome if counts[each])
    print(f"{after.filename}: {summary}", file=call.stdout)
    return Outcome.REFUTED if counts[Outcome.REFUTED] else max(counts)
