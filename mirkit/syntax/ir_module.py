"""Scans the embedded LLVM IR for the little that machine code needs. It is not an IR parser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Final

from mirkit.ir import IRFunction
from mirkit.syntax.names import unquote

NAME: Final = r'(?:[-\w.$]+|"[^"\n]*")'
# Many tests have no IR, so most patterns are compiled only when they are used.
_PLAIN_COMMENT: Final = r';[^";\n]*\n'
_TEXT_OR_COMMENT: Final = r'("[^"\n]*")|;.*'
HEADER: Final = re.compile(rf"\n[ \t]*(?:define|declare)\b([^@]*)@({NAME})\s*\(")
_DEFINITION: Final = rf"%({NAME})[ \t]*=[ \t]*(.*)"
_LABEL: Final = rf"\n[ \t]*({NAME}):"
_TERMINATOR: Final = (
    r"[\s{:](?:ret|br|switch|indirectbr|invoke|callbr|resume|unreachable|catch\w+|cleanupret)\b"
)
_NODE: Final = r"\n[ \t]*(![0-9]+)[ \t]*=[ \t]*(.*)"
_MAY_HIDE_COMMAS: Final = re.compile(r'[\[{<"]|\((?!\d+\))')
_PIECE: Final = re.compile(r'"[^"]*"|[-\w.$#%@!]+|\S')
_ATTRIBUTE: Final = r'"([^"]*)"(?:\s*=\s*"([^"]*)")?|([#\w]+)(?:\(([^)]*)\)|=(\w+))?'
_CONVENTION: Final = (
    r"\b(\w+cc|amdgpu_\w+|spir_\w+|ptx_\w+|aarch64_\w+|cc ?\d+|riscv_vls_cc\(\d+\))(?=\s)"
)
_POINTER: Final = re.compile(
    r"\bptr\b(?:\s+addrspace\((\d{1,8})\))?|addrspace\((\d{1,8})\)\s*\*|\*"
)
_PLAIN_ADDRESS: Final = re.compile(r"getelementptr [\w ]+, ptr (?:addrspace\((\d{1,8})\) )?[%@]")
_OPENERS, _CLOSERS = "([{<", ")]}>"


class IRBody:
    """A function's named and numbered values, with the text that defines each, and its blocks."""

    def __init__(self, arguments: list[str], text: str) -> None:
        self.values: dict[str, str] = {}
        unnamed = 0
        for argument in arguments:
            name = re.search(rf"\s%({NAME})$", argument)
            self.values[name[1] if name else str(unnamed)] = argument
            unnamed += argument != "..." and (name is None or name[1].isdigit())
        self.values.update(re.findall(_DEFINITION, text))
        self.blocks = set(re.findall(_LABEL, text.replace("{", "\n", 1)))
        if '"' in text:
            self.values = {unquote(name): rest for name, rest in self.values.items()}
            self.blocks = set(map(unquote, self.blocks))
        self._unnamed_arguments = unnamed
        self._text = text

    def has_block(self, name: str) -> bool:
        is_number = name.isdecimal() and len(name) < 10 and name not in self.values
        return name in self.blocks or (is_number and int(name) < self._numbered_limit)

    @cached_property
    def _numbered_limit(self) -> int:
        """Blocks without a label, and calls without a name, take a number that is not written."""
        numbers = [
            int(n) + 1 for n in (*self.values, *self.blocks) if n.isdecimal() and len(n) < 10
        ]
        blocks = len(re.findall(_TERMINATOR, self._text))
        calls = len(re.findall(r"^\s*(?:\w+ )?call (?!.*\bvoid\b)", self._text, re.M))
        return max([self._unnamed_arguments, *numbers]) + max(blocks - len(self.blocks), 0) + calls

    def is_alloca(self, name: str) -> bool:
        return self.values.get(name, "").startswith("alloca")

    def address_space(self, name: str) -> int | None:
        """That of a value's pointer type; None if it is no pointer."""
        text = self.values[name]
        if usual := _PLAIN_ADDRESS.match(text):
            return int(usual[1] or 0)
        opcode, _, rest = text.partition(" ")
        if opcode == "alloca":
            space = re.search(r",\s*addrspace\((\d{1,8})\)", rest)
            return int(space[1]) if space else 0
        parts = split_list(rest)
        if opcode in ("getelementptr", "select", "atomicrmw", "va_arg") and len(parts) > 1:
            text = parts[1]
        elif opcode in ("bitcast", "addrspacecast", "inttoptr", "ptrtoint"):
            text = rest.rpartition(" to ")[2]
        elif opcode == "load" and parts:
            text = parts[0]
        return pointer_space(text)


def _without_comments(text: str) -> str:
    """A `;` with no quote after it is in no string. Those are quick to find, and nearly all."""
    text = re.sub(_PLAIN_COMMENT, "\n", text)
    return re.sub(_TEXT_OR_COMMENT, r"\1", text) if ";" in text else text


def references_in(text: str) -> list[str]:
    """The metadata nodes that it names."""
    return re.findall(r"![0-9]+", text)


def pointer_space(text: str) -> int | None:
    """The address space of the first pointer type in the text."""
    match = _POINTER.search(text)
    return None if match is None else int(match[1] or match[2] or 0)


def split_list(text: str) -> list[str]:
    """The items between the commas that are outside all brackets."""
    if not _MAY_HIDE_COMMAS.search(text):
        return [item.strip() for item in text.split(",")] if text.strip() else []
    items, start = [], 0
    for match in _outer_pieces(text):
        if match[0] == ",":
            items.append(text[start : match.start()].strip())
            start = match.end()
    return [*items, text[start:].strip()] if text.strip() else []


def _outer_pieces(text: str) -> Iterator[re.Match[str]]:
    """The pieces outside all brackets, and the outermost brackets themselves."""
    depth = 0
    for match in _PIECE.finditer(text):
        depth -= match[0] in _CLOSERS
        if depth <= 0:
            yield match
        depth += match[0] in _OPENERS


class IRModule:
    def __init__(self, text: str) -> None:
        self.is_given = bool(text)
        # Each pattern starts with a line end, which is much quicker to search for than `^`.
        self.text = "\n" + _without_comments(text)
        self.has_quoted_names = '%"' in self.text or '":' in self.text
        self.triple = self._setting("triple")
        self.data_layout = self._setting("datalayout")
        headers = list(HEADER.finditer(self.text))
        ends = [*(header.start() for header in headers[1:]), len(self.text)]
        self._functions = {unquote(h[2]): (h, end) for h, end in zip(headers, ends, strict=False)}
        self._groups = dict(re.findall(r"\n[ \t]*attributes\s+(#\d+)\s*=\s*\{([^}]*)", self.text))
        variables = re.findall(rf"\n[ \t]*@({NAME})\s*=\s*(.*)", self.text)
        self._variables = {unquote(name): rest for name, rest in variables}
        self._stand_ins: set[str] = set()

    def _setting(self, name: str) -> str:
        values = re.findall(rf'target\s+{name}\s*=\s*"([^"\n]*)"', self.text)
        return values[-1] if values else ""

    def has_function(self, name: str) -> bool:
        return name in self._functions

    def has_global(self, name: str) -> bool:
        return name in self._functions or name in self._variables or name in self._stand_ins

    def add_stand_in(self, name: str) -> None:
        """In a file without IR, a machine function is a global from its own document on."""
        self._stand_ins.add(name)

    def global_space(self, name: str) -> int:
        head = re.split(r"\b(?:global|constant|alias)\b", self._variables.get(name, ""))[0]
        space = re.search(r"addrspace\((\d{1,8})\)", head)
        return int(space[1]) if space else 0

    def metadata(self, reference: str) -> str | None:
        """The text that defines a node such as `!3`."""
        return self._metadata.get(reference)

    def uses_metadata(self, reference: str) -> bool:
        """Whether the IR itself leads to the node. llc prints the others with the machine code."""
        return reference in self._used_metadata

    @cached_property
    def _metadata(self) -> dict[str, str]:
        return dict(re.findall(_NODE, self.text))

    @cached_property
    def _used_metadata(self) -> set[str]:
        used: set[str] = set()
        pending = references_in(re.sub(_NODE, "", self.text))
        while pending:
            if (name := pending.pop()) not in used:
                used.add(name)
                pending += references_in(self._metadata.get(name, ""))
        return used

    def definitions(self) -> list[str]:
        """The names of the functions that get machine code, in order."""
        return [
            name
            for name, (header, _) in self._functions.items()
            if header[0].lstrip().startswith("define") and "available_externally" not in header[1]
        ]

    def function(self, name: str) -> IRFunction:
        function = IRFunction()
        if name not in self._functions:
            return function
        header, _ = self._functions[name]
        convention = re.search(_CONVENTION, header[1])
        if convention and convention[1] != "ccc":
            function.calling_convention = convention[1]
        function.return_type = "void" if header[1].rstrip().endswith("void") else header[1].strip()
        parameters, rest, _ = self._parts(name)
        function.arguments = split_list(parameters)
        function.has_debug_info = "!dbg" in rest
        self._add_attributes(function.attributes, rest)
        return function

    def after_parameters(self, name: str) -> str:
        return self._parts(name)[1] if name in self._functions else ""

    def body(self, name: str) -> IRBody:
        if name not in self._functions:
            return IRBody([], "{ entry: unreachable }")
        parameters, _, text = self._parts(name)
        return IRBody(split_list(parameters), text)

    def _parts(self, name: str) -> tuple[str, str, str]:
        """The parameters, what follows them, and the body."""
        header, end = self._functions[name]
        text = self.text[header.end() : end]
        close = next((m.start() for m in _outer_pieces(f"({text}") if m[0] == ")"), 1) - 1
        rest, brace, body = text[close + 1 :].partition("{")
        if "define" not in header[0]:
            return text[:close], rest.partition("\n")[0], ""
        return text[:close], rest, brace + body

    def _add_attributes(self, attributes: dict[str, str], text: str) -> None:
        for key, value, word, argument, number in re.findall(_ATTRIBUTE, text):
            if word.startswith("#"):
                self._add_attributes(attributes, self._groups.get(word, "").replace("#", ""))
            else:
                attributes[key or word] = value or argument or number
