"""Turning the functions of llc's assembly into FileCheck patterns.

A function starts at a label with the comment `@name`. Each target has its own lines that are left
out after that, and its own that end the function. Runs of blanks become one. X86 also hides what
changes often and means little: stack offsets, the numbers of constants, the operands of a shuffle.
"""

import re
from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

from mirkit.errors import Unsupported
from mirkit.testing.update.patterns import Patterns, filtered, literal

_START: Final = re.compile(
    r'^(?P<label>\S.*?):[ \t]*(?:#+|//|;)[ \t]*@"?(?P<name>.*?)"?\n'
    r"(?!\s*\.(?:asci[iz]|byte|short|long|quad|[xh]?word|space|zero)\b)",
    re.M,
)
_BLANKS: Final = re.compile(r"(?<=.)[ \t]+")
_LOCAL_ALIAS: Final = r"(?:\.L.*\$local:\n(?:\s*\.type\s+\.L.*\n)?)?"
_END: Final = r"\.Lfunc_end\d+:"


class _Style(NamedTuple):
    """Regexes: of its triples, of what is left out, and of the line after the end."""

    triples: str
    preamble: str
    end: str


_STYLES: Final = (
    _Style(
        r"x86|i[3-6]86",
        r"(?:.*\n)*?(?=#)",
        r"\s*(?:[^:\n]+:\s*\n\s*\.size|\.cfi_endproc|\.globl|\.comm|\.(?:sub)?section|#+ -- End f)",
    ),
    _Style(
        r"(aarch64|arm64).*-(apple|darwin|ios|macos)",
        r"(?:\s*\.cfi_startproc\n)?",
        r"[ \t]*(?:\.cfi_endproc\n\s*)?; -- End function",
    ),
    _Style(r"aarch64|arm64", r"(?:\s*\.cfi_startproc\n)?", rf"{_END}|\s*// -- End function"),
    _Style(r"amdgcn|r600", "", rf"\s*(?:{_END}|\.section)"),
    _Style(r"riscv", rf"{_LOCAL_ALIAS}(?:\.Lfunc_begin\d+:\n)?[^:]*?(?=^#)", rf"\s*{_END}"),
)

_SHUFFLE: Final = r"^(\s*\w+) [^#]+#+ ((?:[xyz]mm\d+|mem)(?: \{%k\d+\}(?: \{z\})?)? = %s.*)"
# For X86, in order: the option that governs a rule, whether it applies with that, and the rule.
_X86_RULES: Final = (
    ("--no_x86_scrub_mem_shuffle", False, _SHUFFLE.replace("%s", ""), r"\1 {{.*#+}} \2"),
    ("--no_x86_scrub_mem_shuffle", True, _SHUFFLE.replace("%s", "(?!.*mem)"), r"\1 {{.*#+}} \2"),
    ("", False, r"-?\d+\(%([er])[sb]p\)(?=.*(?:Spill|Reload)$)", r"{{[-0-9]+}}(%\1{{[sb]}}p)"),
    ("--no_x86_scrub_sp", False, r"\d+(?=\(%[er]sp\))", "{{[0-9]+}}"),
    ("--x86_scrub_rip", True, r"[.\w]+(?=\(%rip\))", "{{.*}}"),
    ("", False, r"\.?LCPI\d+_\d+", r"{{\\.?LCPI[0-9]+_[0-9]+}}"),
)
_RETURN: Final = re.compile(r"\bret[lq]\b")


def assembly_patterns(
    output: str,
    triple: str,
    flags: Collection[str] = (),
    filters: Sequence[tuple[str, re.Pattern[str]]] = (),
) -> dict[str, Patterns]:
    """The patterns of each function, by name. `flags` are the options of LLVM's script."""
    style = next((each for each in _STYLES if re.match(each.triples, triple)), None)
    if style is None:
        raise Unsupported(f"update-checks cannot write checks of the assembly for '{triple}'")
    rules = [
        (re.compile(regex), replacement)
        for flag, is_wanted, regex, replacement in (_X86_RULES if style is _STYLES[0] else ())
        if (flag in flags) == is_wanted
    ]
    preamble, end = re.compile(style.preamble, re.M), re.compile(f"^(?:{style.end})", re.M)
    functions = {}
    for start in _START.finditer(output):
        skipped = preamble.match(output, start.end())
        first = skipped.end() if skipped else start.end()
        if last := end.search(output, first):
            lines = output[first : last.start()].rstrip().split("\n")
            body = [
                _scrubbed(line, rules) for line in (filtered(lines, filters) if filters else lines)
            ]
            # The label may have a prefix, and it may be in quotes.
            label = start["name"] if start["label"].endswith(start["name"]) else start["label"]
            patterns = Patterns(literal(label), [], body)
            functions[start["name"]] = (
                with_any_return(patterns) if "--extra_scrub" in flags else patterns
            )
    return functions


def with_any_return(patterns: Patterns) -> Patterns:
    """Lets X86's code for 32 and for 64 bits share their checks."""
    return patterns._replace(body=[_RETURN.sub("ret{{[l|q]}}", line) for line in patterns.body])


def assembly_checks(check: str, patterns: Patterns, is_filtered: bool) -> list[str]:
    """`check` is the start of each line, up to the end of the prefix."""
    lines = [f"{check}-LABEL: {patterns.name}:"]
    for number, line in enumerate(patterns.body):
        if is_filtered:
            lines.append(f"{check}:  {line}")
        elif not number:
            lines.append(f"{check}:       {line}")
        else:
            lines.append(f"{check}-NEXT:  {line}" if line else f"{check}-EMPTY:")
    return lines


def _scrubbed(line: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    line = literal(_BLANKS.sub(" ", line).expandtabs(2).rstrip())
    for regex, replacement in rules:
        line = regex.sub(replacement, line)
    return line
