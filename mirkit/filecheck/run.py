"""One run of FileCheck: read the checks, then match them."""

from typing import NamedTuple

from mirkit.filecheck.directives import read_defines, read_directives, validate_prefixes
from mirkit.filecheck.failure import Failure, describe
from mirkit.filecheck.matcher import Event, Matcher
from mirkit.filecheck.options import Options
from mirkit.filecheck.source import CheckFileError, Source, to_text
from mirkit.filecheck.variables import Declarations

_DEFAULTS = Options()


class Result(NamedTuple):
    """True if the checks passed. As a string, it is the failures' messages."""

    failures: list[Failure]
    variables: dict[str, str | int]
    """The last value of each variable."""

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join(map(str, self.failures))


class Run:
    """Checks that have been read, and are to be matched once."""

    def __init__(self, checks: str, name: str, options: Options) -> None:
        validate_prefixes(options)
        declared = Declarations()
        self.options = options
        self.values = read_defines(options.defines, declared)
        self.checks = Source(name, checks, options.strict_whitespace)
        self.directives = read_directives(self.checks, declared, options)

    def match(self, source: Source, trace: bool = False) -> list[Event]:
        if not source.text and not self.options.allow_empty:
            raise CheckFileError(f"'{source.name}' is empty; --allow-empty would accept that")
        matcher = Matcher(source.text, self.values, self.options, trace)
        matcher.run(self.directives)
        return matcher.events


def filecheck(
    checks: str,
    text: str,
    options: Options = _DEFAULTS,
    *,
    check_name: str = "<checks>",
    input_name: str = "<input>",
) -> Result:
    """Match `text` against the directives in `checks`. The two names appear in messages.

    Raises `CheckFileError` if the checks or the options are malformed, or the text is empty.
    """
    run = Run(checks, check_name, options)
    source = Source(input_name, text, options.strict_whitespace)
    failures = [describe(event, source, options.ignore_case) for event in run.match(source)]
    strings = {name: to_text(value) for name, value in run.values.strings.items()}
    return Result(failures, {**strings, **run.values.numbers})
