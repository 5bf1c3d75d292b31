"""Turning the functions that llc prints into FileCheck patterns.

A virtual register's number means nothing, so each register becomes a variable, named after the
opcode that first defines it and numbered from the second use of that name:

    %3:gpr = COPY %1      becomes      [[COPY1:%[0-9]+]]:gpr = COPY [[COPY]]

A name is a stem that ends in no digit, and a count, so two registers never share one.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_DOCUMENT = re.compile(r"^--- *\n(name:.*(?:\n(?!\.\.\.$|---).*)*)", re.M)
_FIXED_STACK = re.compile(r"^fixedStack:.*\n((?: .*\n)*)", re.M)
_BODY = re.compile(r"^body: *\|.*\n", re.M)

_DEFINED = r"(?:dead |undef )*%\d+(?:\.[a-z0-9_]+)?(?::[a-z0-9_]+)?(?:\([<>a-z0-9 ]+\))?"
# Instruction flags are in lower case; an opcode starts with a capital, or with Thumb's `t`.
_DEFINITION = re.compile(
    rf" *({_DEFINED}(?:, {_DEFINED})*) = (?:[a-z-]+ )*([A-Zt][A-Za-z0-9_]+)",
)
_REGISTER = re.compile(r"%\d+\b")
_BRACKETS = re.compile(r"[\[{]{2,}")

_ABBREVIATIONS = {
    "CONSTANT": "C",
    "EXTRACT_VECTOR_ELT": "EVEC",
    "FCONSTANT": "C",
    "GLOBAL_VALUE": "GV",
    "IMPLICIT_DEF": "DEF",
    "INSERT_VECTOR_ELT": "IVEC",
    "INTRINSIC": "INT",
    "INTRINSIC_W_SIDE_EFFECTS": "INT",
    "MERGE_VALUES": "MV",
    "SHUFFLE_VECTOR": "SHUF",
    "UNMERGE_VALUES": "UV",
}
# LLVM's tests name a `*_PSEUDO` opcode's result by its first seven letters.
_PSEUDO_STEM_LENGTH = 7


class Patterns(NamedTuple):
    """One function's lines as patterns, indented as llc printed them."""

    name: str
    fixed_stack: list[str]
    body: list[str]


def function_patterns(
    output: str, filters: Sequence[tuple[str, re.Pattern[str]]] = ()
) -> dict[str, Patterns]:
    """The patterns of each function in llc's output, by name."""
    functions = {}
    for document in _DOCUMENT.findall(output):
        body = _BODY.search(document)
        if body is None:
            continue
        stack = _FIXED_STACK.search(document, 0, body.start())
        name = function_name(document.partition("\n")[0])
        lines = document[body.end() :].rstrip().split("\n")
        # A register whose definition is filtered out keeps its number.
        lines = list(filtered(lines, filters)) if filters else lines
        functions[unquoted(name)] = Patterns(
            literal(name),
            literal(stack[1]).splitlines() if stack else [],
            _name_registers([literal(line) for line in lines]),
        )
    return functions


def filtered(lines: list[str], filters: Sequence[tuple[str, re.Pattern[str]]]) -> Iterator[str]:
    """The first filter that matches a line decides. If none does, a `--filter` drops the line."""
    ends = [regex for option, regex in filters if option == "--filter-out-after"]
    choices = [
        (regex, option == "--filter") for option, regex in filters if option != "--filter-out-after"
    ]
    keeps_others = not any(keeps for _, keeps in choices)
    for line in filter(str.strip, lines):
        if next((keeps for regex, keeps in choices if regex.search(line)), keeps_others):
            yield line
        if any(regex.search(line) for regex in ends):
            return


def function_name(line: str) -> str:
    """The value of a `name:` line, as it is spelt."""
    return re.sub(r"\s+#.*", "", line.partition(":")[2]).strip()


def unquoted(name: str) -> str:
    return name.strip("'\"")


def literal(text: str) -> str:
    """The text with each `{{` and `[[` escaped, so that FileCheck matches them as they are."""

    def escape(brackets: re.Match[str]) -> str:
        run = brackets[0]
        return "{{" + re.escape(run) + "}}" if "{{" in run or "[[" in run else run

    return _BRACKETS.sub(escape, text) if "{{" in text or "[[" in text else text


def _name_registers(lines: list[str]) -> list[str]:
    names: dict[str, str] = {}
    stems: Counter[str] = Counter()

    def define(register: re.Match[str]) -> str:
        if register[0] not in names:
            names[register[0]] = f"{stem}{stems[stem] or ''}"
            stems[stem] += 1
        return f"[[{names[register[0]]}:%[0-9]+]]"

    def use(register: re.Match[str]) -> str:
        name = names.get(register[0])
        return f"[[{name}]]" if name else register[0]

    patterns = []
    for line in lines:
        results, rest = "", line
        if definition := _DEFINITION.match(line):
            stem = _stem(definition[2])
            results = _REGISTER.sub(define, line[: definition.end(1)])
            rest = line[definition.end(1) :]
        patterns.append(results + _REGISTER.sub(use, rest))
    return patterns


def _stem(opcode: str) -> str:
    stem = opcode.removeprefix("G_")
    if opcode.endswith("_PSEUDO"):
        stem = stem[:_PSEUDO_STEM_LENGTH]
    stem = _ABBREVIATIONS.get(stem, stem)
    return stem + "_" if stem[-1:].isdigit() else stem
