"""`mirkit run-pass`."""

from typing import Annotated

import typer

from mirkit.cli import inputs
from mirkit.cli.llc import Compilation
from mirkit.cli.llc_options import is_ir
from mirkit.external.program import DEFAULT_SECONDS
from mirkit.invocation import Invocation
from mirkit.ir import Module


def prepare(args: list[str]) -> list[str]:
    """`--check` may stand without a value, which typer cannot express."""
    bare = [
        "--check=" if arg == "--check" and following.startswith("-") else arg
        for arg, following in zip(args, [*args[1:], "-"], strict=True)
    ]
    return inputs.accept_llc_options(bare)


def command(
    context: typer.Context,
    passes: inputs.Passes,
    file: inputs.FileOrIr,
    output: Annotated[str, typer.Option("-o", metavar="OUT", help="Write the result here.")] = "-",
    mtriple: inputs.Triple = "",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    target_file: inputs.TargetFile = "",
    verify: Annotated[bool, typer.Option("--verify", help="Verify after each pass.")] = False,
    validate: Annotated[
        bool, typer.Option("--validate", help="Prove that each pass kept the meaning.")
    ] = False,
    strict: inputs.Strict = False,
    check: Annotated[
        str | None,
        typer.Option(metavar="[PREFIX]", help="Match the result against the file's check lines."),
    ] = None,
    html: inputs.Page = "",
    debug: Annotated[bool, typer.Option("--debug", help="Print each decision.")] = False,
    lenient: Annotated[bool, typer.Option("--lenient", help="Read unknown names.")] = False,
    plugin: inputs.Plugins = None,
    rules: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Try these selection rules first.")
    ] = None,
    dialect: Annotated[
        str, typer.Option(metavar="NAME", help="Follow the conventions of an older LLVM.")
    ] = "",
    jobs: Annotated[
        int | None,
        typer.Option("-j", metavar="N", help="Use so many processes; for a large file, all cores."),
    ] = None,
    llc_binary: inputs.LlcBinary = "",
    llc_timeout: inputs.LlcTimeout = DEFAULT_SECONDS,
    llc: inputs.LlcOptions = None,
) -> None:
    """Run passes on a MIR file and print the result.

    Without --mtriple, the target is that of the file's RUN line, or else of its IR module. The
    options of `mirkit llc` work too, written with one dash.

    Example: mirkit run-pass register-coalescer test.mir --verify --check
    """
    call: Invocation = context.obj
    text = call.read(file)
    target = {"mtriple": mtriple, "mcpu": mcpu, "mattr": mattr, "target_file": target_file}
    run_line = inputs.llc_run_line(file, text, check or "")
    args = inputs.with_target(call, llc or [], run_line, **target)
    code, name = text, file
    if is_ir(file):
        from mirkit.cli.lowering import lowered_for

        args = [*inputs.llc_arguments(**target), *args]
        program = llc_binary, llc_timeout
        code, name, args = lowered_for(call, program, file, text, args, passes, plugin or ())
    compilation = Compilation(
        call._replace(args=[*args, "--", name]),
        run_pass=passes,
        verify_machineinstrs=verify,
        validate=validate,
        strict=strict,
        debug=debug,
        lenient=lenient,
        plugin=plugin,
        rules=rules,
        dialect=dialect,
        j="" if jobs is None else str(jobs),
        **target,
    )
    if html:
        result, triple = compilation.described(_run_for_page(compilation, code, html))
    else:
        result, triple = compilation.output(code)
    is_named = {"mtriple", "march", "target-file"} & compilation.arguments.given.keys()
    if triple and not is_named:
        print(f"note: using -mtriple={triple}, from the file's IR module", file=call.stderr)
    call.write(output, result)
    if check is not None:
        enabled = run_line.check_prefixes if run_line else []
        prefixes = check.split(",") if check and check not in enabled else enabled or ["CHECK"]
        _check(call, "<stdin>" if file == "-" else file, text, result, prefixes)


def _run_for_page(compilation: Compilation, text: str, path: str) -> Module:
    """The page is written even if allocation fails, since it shows why."""
    from mirkit.allocation.failure import OutOfRegisters
    from mirkit.report.history import Recorder
    from mirkit.report.page import page

    recorder = Recorder(compilation.context, compares=True)
    compilation.observers.append(recorder)
    try:
        module = compilation.run(text)
    except OutOfRegisters as error:
        histories = list(recorder.histories.values())
        histories[-1].failure = error
        compilation.call.write(path, page(compilation.path, histories))
        raise
    histories = [recorder.history(each) for each in module if each.blocks and not each.opaque_names]
    compilation.call.write(path, page(compilation.path, histories))
    return module


def _check(call: Invocation, name: str, checks: str, result: str, prefixes: list[str]) -> None:
    from mirkit.filecheck import CheckFileError, Options, filecheck

    options = Options(prefixes=prefixes)
    try:
        verdict = filecheck(checks.replace("\u00a0", " "), result, options, check_name=name)
    except CheckFileError as error:
        print(error, file=call.stderr)
        raise typer.Exit(2) from None
    for failure in verdict.failures:
        print(failure, file=call.stderr)
    if not verdict.passed:
        raise typer.Exit(1)
    print(f"{name}: the {', '.join(prefixes)} lines match", file=call.stderr)
