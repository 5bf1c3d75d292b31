"""Strips a MIR file of what a test does not need, and keeps its code and its comments.

Each step edits the text. It is kept if the passes under test still leave the same code, but for
the references to IR and the numbers of virtual registers. A key is a default, and can go, if the
file reads the same without it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Final

from mirkit.errors import MirkitError
from mirkit.ir import Module
from mirkit.syntax import print_function
from mirkit.syntax.dumps.stand_in import StandIn
from mirkit.testing.reduce.header import ir_document, keys_of

_IR_DOCUMENT: Final = re.compile(r"^--- *\|.*\n(?:[ \t].*\n|\n)*(?:\.\.\. *\n)?", re.M)
_FUNCTION: Final = re.compile(
    r"^(?P<header>name:.*\n(?:(?!body:|\.\.\.|---).*\n)*)(?P<body>body:.*\n(?:[ \t].*\n|\n)*)", re.M
)
_NAME: Final = r"""(?:[-\w.$]+|"[^"]*")"""
# Each is for a line of a body, up to its comment.
_IR_REFERENCES: Final = [
    (re.compile(regex), replacement)
    for regex, replacement in (
        (r"(^ *bb\.\d+|%bb\.\d+|%stack\.\d+)\.[-\w.$]+", r"\1"),
        (rf" \(%ir-block\.{_NAME}\)|(?<=\d \()%ir-block\.{_NAME}, ", ""),
        (rf"%ir\.{_NAME}(?= [-+] \d)", "unknown-address"),
        (rf" (?:from|into|on) %ir\.{_NAME}", ""),
        (r", !(?:tbaa|alias\.scope|noalias[.\w]*|range) (?:!\d+|<0x\w+>)", ""),
        (r",? debug-location !(?:\d+|DILocation\([^)]*\))", ""),
    )
]
_OBJECT_NAME: Final = re.compile(r"(\{ *id: \d+), name: [^,}]*")
_CODE_AND_COMMENT: Final = re.compile(r'((?:"[^"\n]*"|[^;\n])*)(.*)')
_BLOCK_ENTRY: Final = re.compile(r"^( *)([-\w]+): *(\S.*)?\n((?:\1 +[^ #].*\n)*)", re.M)
_EMPTY_FLOW_ENTRY: Final = re.compile(r",\s+([-\w]+): ('[^'\n]*'|\[ *\]|[-\w]+)(?=,| *\})")
# llc prints these even with `-simplify-mir`, though it can most often work them out.
_DERIVED: Final = ("noPhis", "isSSA", "noVRegs", "hasFakeUses", "alignment", "machineFunctionInfo")


class Tidier:
    """`read` parses a text, and `run` gives the MIR that each command under test makes of one.

    Both may raise `MirkitError`. `kept` names what could not go, each with the reason.
    """

    def __init__(
        self, text: str, read: Callable[[str], Module], run: Callable[[str], list[str]]
    ) -> None:
        self.text = text
        self.kept: list[str] = []
        self._read = read
        self._run = run
        self._results = _code_in(run(text))
        self._printed = list(map(str, read(text)))

    def tidy(self) -> None:
        self._drop_keys(self._without_defaults())
        for key in _DERIVED:
            self._drop_keys(_without_key(self.text, key))
        self._attempt(_without_key(self.text, "registers"))
        if objection := self._attempt(_without_ir_references(self.text)):
            self.kept.append(f"the references to IR stay: without them, {objection}")
        if objection := self._attempt(_IR_DOCUMENT.sub("", self.text, 1)):
            smaller = min(self.text, self._with_stand_in(), key=len)
            fate = "stays" if smaller == self.text or self._attempt(smaller) else "is only cut down"
            self.kept.append(f"the IR module {fate}: without it, {objection}")
        self._attempt(_without_key(self.text, "machineFunctionInfo"))

    def _attempt(self, candidate: str) -> str:
        """Keep the candidate, or say what is wrong with it."""
        if candidate == self.text:
            return ""
        try:
            self._read(candidate)
            if _code_in(self._run(candidate)) != self._results:
                return "the result is another"
        except MirkitError as error:
            return error.message.partition("\n")[0]
        self.text = candidate
        return ""

    def _drop_keys(self, candidate: str) -> None:
        """These steps come first, so the text still reads as it did at the start."""
        with suppress(MirkitError):
            if candidate != self.text and list(map(str, self._read(candidate))) == self._printed:
                self._attempt(candidate)

    def _without_defaults(self) -> str:
        """What `-simplify-mir` would not print."""
        functions = iter(self._read(self.text))

        def simplified(function: re.Match[str]) -> str:
            model = print_function(next(functions), simplify=True).partition("\nbody:")[0]
            needed, spaced = keys_of(model), " ".join(model.split())

            def flow_entry(entry: re.Match[str]) -> str:
                is_default = entry[1] not in needed or entry[2] in ("''", "default")
                return "" if is_default and f"{entry[1]}: {entry[2]}" not in spaced else entry[0]

            header = _EMPTY_FLOW_ENTRY.sub(flow_entry, function["header"])
            return _with_only(needed, header) + function["body"]

        return _FUNCTION.sub(simplified, self.text)

    def _with_stand_in(self) -> str:
        """A module with just the globals that the code names, and the functions' attributes."""
        module = self._read(self.text)
        functions = [each for each in module if each.blocks]
        stand_in, names = StandIn(module.ir_text), iter(each.name for each in functions)

        def adopted(function: re.Match[str]) -> str:
            name = next(names, "")
            lines = re.findall(r"( *)(.*\n)", function["body"])
            body = (a + (b if b.startswith(";") else stand_in.adopt(name, b)) for a, b in lines)
            return function["header"] + "".join(body)

        text = _FUNCTION.sub(adopted, self.text)
        ir = stand_in.text([each.name for each in functions], functions[0].target.triple, {})
        return _IR_DOCUMENT.sub(lambda _: ir_document(ir), text, 1)


def _with_only(keys: set[str], header: str) -> str:
    """A mapping goes with its last entry. Lists are left as they are."""

    def entry(found: re.Match[str]) -> str:
        indent, key, value, inner = found.groups("")
        if value or not inner or inner.lstrip().startswith("-"):
            return found[0] if key in keys else ""
        kept = _with_only(keys, inner)
        return f"{indent}{key}:\n{kept}" if kept and key in keys else ""

    return _BLOCK_ENTRY.sub(entry, header)


def _without_key(text: str, key: str) -> str:
    entry = re.compile(rf"^{key}:.*\n(?: +[^ #].*\n)*", re.M)
    return _FUNCTION.sub(lambda each: entry.sub("", each["header"]) + each["body"], text)


def _without_ir_references(text: str) -> str:
    def stripped(function: re.Match[str]) -> str:
        body = "".join(code + comment for code, comment in _stripped_lines(function["body"]))
        return _OBJECT_NAME.sub(r"\1", function["header"]) + body

    return _FUNCTION.sub(stripped, text)


def _stripped_lines(body: str) -> Iterator[tuple[str, str]]:
    """Each line's code without its references to IR, and the rest of the line."""
    for code, comment in (_CODE_AND_COMMENT.findall(line)[0] for line in body.splitlines()):
        for regex, replacement in _IR_REFERENCES:
            code = regex.sub(replacement, code)
        yield code, f"{comment}\n"


def _code_in(outputs: list[str]) -> list[str]:
    """The bodies, with each virtual register numbered by its first appearance."""
    bodies = []
    for function in (each for output in outputs for each in _FUNCTION.finditer(output)):
        code = "\n".join(code for code, _ in _stripped_lines(function["body"]))
        pieces = re.split(r"(%\d+\b)", code)
        numbers = {name: f"%{n}" for n, name in enumerate(dict.fromkeys(pieces[1::2]))}
        bodies.append("".join(numbers.get(piece, piece) for piece in pieces))
    return bodies
