"""`mirkit validate --log`."""

from mirkit.cli.llvm_options import Arguments
from mirkit.cli.real_llc import target_choice
from mirkit.errors import MirkitError
from mirkit.invocation import Invocation
from mirkit.syntax.dumps import Importer, Log
from mirkit.tally import PROVED, REFUTED, Tally
from mirkit.verify.logged_passes import COVERED, Step, validate_log
from mirkit.verify.validator import DEFAULT_BUDGET, Outcome


def check_log(call: Invocation, arguments: Arguments) -> Outcome:
    """Report on each pass that changed a function of the log."""
    if arguments.positional:
        raise MirkitError(
            f"--log takes the place of the files, such as '{arguments.positional[0]}'"
        )
    path = arguments.value("log")
    log = Log(call.read(path), "<stdin>" if path == "-" else path)
    call.stderr.writelines(f"{warning}\n" for warning in log.warnings)
    importer = Importer(log, target_choice(arguments))
    functions = arguments.values("function") or list(log.histories)
    if not any(before for each in functions for before, _ in log.steps(each)):
        raise MirkitError(f"{log.name} has no dumps on both sides of a pass")
    tally, is_short, is_tried = Tally(), False, False
    is_strict, is_verbose = arguments.flag("strict"), arguments.flag("v")
    for function in functions:
        is_broken = False
        for step in validate_log(
            log, importer, function, arguments.integer("budget", DEFAULT_BUDGET)
        ):
            tally.count(step.word, step.after.pass_name)
            is_expected = step.before is not None and step.after.pass_name in COVERED
            is_tried |= step.before is not None
            is_short |= is_expected and not step.verdict
            if is_verbose or step.word == REFUTED or (is_expected and not step.verdict):
                _report(call, step, is_broken)
            is_broken |= step.word == REFUTED
    print(f"{path}: {tally}", file=call.stdout)
    return outcome_of(tally, is_short, is_tried, is_strict)


def outcome_of(tally: Tally, is_short: bool, is_tried: bool, is_strict: bool) -> Outcome:
    """It `is_short` if a pass is not proved that should be."""
    if tally.passes[REFUTED]:
        return Outcome.REFUTED
    is_short |= tally.has_gaps if is_strict else is_tried and not tally.passes[PROVED]
    return Outcome.UNDECIDED if is_short else Outcome.PROVED


def _report(call: Invocation, step: Step, is_broken: bool) -> None:
    before, after, verdict = step.before, step.after, step.verdict
    pair = f"snapshots {before.number} and {after.number}" if before else f"snapshot {after.number}"
    heading = f"{step.word}: {after.pass_name} on '{after.function}' ({pair})"
    print(heading, file=call.stdout, flush=True)
    if not verdict:
        print(verdict if step.is_checked else verdict.notes[0].render("note"), file=call.stderr)
    if before and verdict.outcome is Outcome.REFUTED and not is_broken:
        message = f"'{after.pass_name}' is the first pass that broke '{after.function}'"
        if before.when == "after":
            message += f", if the log shows every pass since '{before.pass_name}'"
        print(f"error: {message}", file=call.stderr)
