"""`mirkit filecheck`: LLVM's FileCheck, with its options and its exit statuses."""

import gc
from collections.abc import Iterable, Sequence

from mirkit.cli.llvm_options import Arguments, Option, help_text, parse_arguments
from mirkit.errors import MirkitError
from mirkit.filecheck import CheckFileError, Options
from mirkit.filecheck.failure import describe
from mirkit.filecheck.matcher import Event
from mirkit.filecheck.run import Run
from mirkit.filecheck.source import Source
from mirkit.files import check_encoding
from mirkit.invocation import Invocation
from mirkit.version import VERSION

_INTRODUCTION = """\
Usage: mirkit filecheck [OPTIONS] CHECK-FILE

Match standard input against the CHECK lines of CHECK-FILE, as LLVM's FileCheck does.
Exits with 0 if it matches, 1 if it does not, and 2 if the checks are malformed.
FILECHECK_OPTS may hold more options.

Example: mirkit llc -run-pass=none -o - add.mir | mirkit filecheck --check-prefix=GFX9 add.mir
"""
# Of several values, the one that is listed first wins.
_DUMP_WHEN = ("help", "always", "fail", "never")
_DUMP_FILTERS = ("all", "annotation-full", "annotation", "error")
_DUMP_CONTEXT = 5
_MALFORMED = 2

OPTIONS = (
    Option("check-prefix", "Read the directives with this prefix, not CHECK.", "PREFIX"),
    Option(
        "check-prefixes",
        "The same, for several.",
        "A,B",
        comma_separated=True,
        alias_of="check-prefix",
    ),
    Option("comment-prefixes", "Comment prefixes, not COM and RUN.", "A,B", comma_separated=True),
    Option("allow-unused-prefixes", "Accept a prefix that has no directive."),
    Option("input-file", "Match this file, not standard input.", "FILE"),
    Option("allow-empty", "Accept an empty input."),
    Option("D", "Set a variable; -D#%x,NAME=EXPRESSION sets a number.", "NAME=TEXT", joined=True),
    Option("enable-var-scope", "At each label, forget variables that do not start with $."),
    Option("implicit-check-not", "Exclude this between all matches.", "PATTERN"),
    Option("match-full-lines", "Make each match cover a whole line."),
    Option("strict-whitespace", "Tell spaces from tabs, and one from many."),
    Option("ignore-case", "Take ASCII capitals and small letters for the same."),
    Option("allow-deprecated-dag-overlap", "Let CHECK-DAG matches overlap."),
    Option("dump-input", "When to show the marked input (fail).", "WHEN", _DUMP_WHEN),
    Option("dump-input-filter", "Which lines of it to show.", "KIND", _DUMP_FILTERS),
    Option("dump-input-context", "How many lines to show around those (5).", "N"),
    Option("v", "Show good matches too."),
    Option("vv", "Also show discarded matches, and CHECK-NOTs that held."),
    Option("color", "Colour the messages; the default on a terminal."),
    Option("version", "Print the version and exit."),
    Option("help", "Print this text and exit."),
    *(Option(name, alias_of="help") for name in ("h", "help-hidden", "help-list")),
)


def main(call: Invocation) -> int:
    arguments = parse_arguments([*_environment_options(call), *call.args], OPTIONS)
    if arguments.flag("help"):
        call.stdout.write(help_text(_INTRODUCTION, OPTIONS))
    elif arguments.flag("version"):
        print(f"mirkit {VERSION}", file=call.stdout)
    elif "help" in arguments.values("dump-input"):
        from mirkit.filecheck.dump import LEGEND

        call.stdout.write(LEGEND)
    elif len(arguments.positional) > 1:
        raise MirkitError(f"expected one check file, not {' and '.join(arguments.positional)}")
    else:
        context = max(arguments.integers("dump-input-context"), default=_DUMP_CONTEXT)
        color = arguments.flag("color", call.stderr.isatty() and not call.environ.get("NO_COLOR"))
        # The directives are many small objects with no cycles, which the collector would rescan.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return _check(call, arguments, context, color)
        except CheckFileError as error:
            print(error.render(color), file=call.stderr)
            return error.status
        except MirkitError as error:
            print(error, file=call.stderr)
            return _MALFORMED
        finally:
            if was_collecting:
                gc.enable()
    return 0


def _environment_options(call: Invocation) -> list[str]:
    if not (text := call.environ.get("FILECHECK_OPTS")):
        return []
    import shlex

    try:
        return shlex.split(text)
    except ValueError as error:
        raise MirkitError(f"cannot read FILECHECK_OPTS: {error}") from None


def _options(arguments: Arguments) -> Options:
    return Options(
        prefixes=arguments.values("check-prefix"),
        comment_prefixes=arguments.values("comment-prefixes"),
        defines=arguments.values("D"),
        implicit_check_not=arguments.values("implicit-check-not"),
        match_full_lines=arguments.flag("match-full-lines"),
        strict_whitespace=arguments.flag("strict-whitespace"),
        ignore_case=arguments.flag("ignore-case"),
        enable_var_scope=arguments.flag("enable-var-scope"),
        allow_empty=arguments.flag("allow-empty"),
        allow_unused_prefixes=arguments.flag("allow-unused-prefixes"),
        allow_deprecated_dag_overlap=arguments.flag("allow-deprecated-dag-overlap"),
    )


def _check(call: Invocation, arguments: Arguments, context: int, color: bool) -> int:
    if not arguments.positional:
        raise CheckFileError("no check file is named; see 'mirkit filecheck --help'")
    options = _options(arguments)
    check_path, input_path = arguments.positional[0], arguments.value("input-file", "-")
    run = Run(call.read(check_path), _shown(check_path), options)
    data = call.read_data(input_path)
    source = Source(_shown(input_path), data, options.strict_whitespace)
    events = run.match(source, trace=arguments.flag("v") or arguments.flag("vv"))
    if not arguments.flag("vv"):
        events = [e for e in events if e.error or (e.found and not e.discarded)]
    failed = any(event.error for event in events)
    when = _first_listed(_DUMP_WHEN, arguments.values("dump-input") or ["fail"])
    for event in events:
        if event.error:
            print(describe(event, source, options.ignore_case).render(color), file=call.stderr)
        elif when == "never":
            print(_remark(event, source, color), file=call.stderr)
    if when == "always" or (failed and when == "fail"):
        from mirkit.filecheck.dump import dump_input

        usual = "all" if when == "always" else "error"
        kept = _first_listed(_DUMP_FILTERS, arguments.values("dump-input-filter") or [usual])
        print(f"\nInput file: {source.name}\nCheck file: {run.checks.name}", file=call.stderr)
        print("\n--dump-input=help explains the marks.\n\nInput was:", file=call.stderr)
        print(dump_input(source, events, kept, context, color), file=call.stderr)
    if failed:
        # The input may be any bytes, so its encoding is only offered as a cause.
        try:
            check_encoding(data, source.name)
        except MirkitError as cause:
            print(cause.render("note"), file=call.stderr)
    return int(failed)


def _shown(path: str) -> str:
    return "<stdin>" if path == "-" else path


def _first_listed(choices: Sequence[str], given: Iterable[str]) -> str:
    return min(given, key=choices.index)


def _remark(event: Event, source: Source, color: bool) -> str:
    directive = event.directive
    if event.found:
        verdict = "expected string found in input"
        note = "match discarded, overlaps earlier DAG match" if event.discarded else "found here"
        where = source.locate(*event.span)
    else:
        verdict, note = "excluded string not found in input", "scanning from here"
        where = source.locate(event.span[0])
    check = directive.source.locate(directive.offset)
    remark = check.annotate("remark", f"{directive.name}: {verdict}", color)
    return f"{remark}\n{where.annotate('note', note, color)}"
