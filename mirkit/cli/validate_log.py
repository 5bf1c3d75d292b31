"""`mirkit validate --log`."""

from mirkit.cli.llvm_options import Arguments
from mirkit.errors import MirkitError
from mirkit.invocation import Invocation
from mirkit.syntax.dumps import Importer, Log, TargetChoice
from mirkit.verify.logged_passes import COVERED, Step, validate_log
from mirkit.verify.validator import Outcome, Verdict


def logged_verdicts(call: Invocation, arguments: Arguments) -> list[Verdict]:
    """Report each covered pass of each function of the log."""
    if arguments.positional:
        raise MirkitError(
            f"--log takes the place of the files, such as '{arguments.positional[0]}'"
        )
    path = arguments.value("log")
    log = Log(call.read(path), "<stdin>" if path == "-" else path)
    call.stderr.writelines(f"{warning}\n" for warning in log.warnings)
    choice = TargetChoice(
        arguments.value("mtriple") or arguments.value("march"),
        arguments.value("mcpu"),
        ",".join(arguments.values("mattr")),
        arguments.value("target-abi"),
        arguments.value("target-file"),
    )
    importer = Importer(log, choice)
    verdicts = []
    for function in arguments.values("function") or log.histories:
        for step in validate_log(log, importer, function):
            _report(call, step)
            verdicts.append(step.verdict)
    if not verdicts:
        raise MirkitError(f"{log.name} has no dumps around any of {', '.join(COVERED)}")
    return verdicts


def _report(call: Invocation, step: Step) -> None:
    before, after, verdict = step
    pair = f"snapshots {before.number} and {after.number}"
    word = verdict.outcome.name.lower()
    print(f"{word}: {after.pass_name} on '{after.function}' ({pair})", file=call.stdout, flush=True)
    if not verdict:
        print(verdict, file=call.stderr)
    if verdict.outcome is Outcome.REFUTED:
        message = f"'{after.pass_name}' is the first pass that broke '{after.function}'"
        if before.when == "after":
            message += f", if the log shows every pass since '{before.pass_name}'"
        print(f"error: {message}", file=call.stderr)
