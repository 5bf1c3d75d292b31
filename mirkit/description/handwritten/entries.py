"""YAML values that know their place in the file, and so can point at a mistake."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Final

import yaml

from mirkit.errors import MirkitError, Position, did_you_mean

_NAME: Final = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_NUMBER: Final = re.compile(r"\{([0-9]{0,3})n(?: ?\+ ?([0-9]{1,5}))?\}")
_LARGEST_NUMBER: Final = 65536


class Entry:
    __slots__ = ("_lines", "_node", "_path")

    def __init__(self, node: yaml.Node, path: str, lines: list[str]) -> None:
        self._node = node
        self._path = path
        self._lines = lines

    @staticmethod
    def parse(text: str, path: str) -> Entry:
        lines = [*text.splitlines(), ""]
        try:
            node = yaml.compose(text.replace("\u00a0", " "), yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            place = None if mark is None else _position(path, lines, mark)
            raise MirkitError(f"not valid YAML: {error.problem}", place) from None
        except (yaml.YAMLError, RecursionError):
            raise MirkitError(f"'{path}' is not YAML text in UTF-8") from None
        if node is None:
            raise MirkitError(f"the target file '{path}' is empty")
        return Entry(node, path, lines)

    def error(self, message: str) -> MirkitError:
        return MirkitError(message, self.position())

    def position(self) -> Position:
        return _position(self._path, self._lines, self._node.start_mark)

    def items(self) -> list[tuple[Entry, Entry]]:
        if not isinstance(self._node, yaml.MappingNode):
            raise self.error("expected a mapping of 'key: value'")
        pairs = [(self._child(key), self._child(value)) for key, value in self._node.value]
        seen: set[str] = set()
        for key, _ in pairs:
            if key.text().lower() in seen:
                raise key.error(f"'{key.text()}' is given twice")
            seen.add(key.text().lower())
        return pairs

    def fields(self, required: str, optional: str = "") -> dict[str, Entry]:
        """A mapping with known keys; each argument lists some, with spaces between them."""
        known = f"{required} {optional}".split()
        found = {key.choice("key", known): value for key, value in self.items()}
        for name in required.split():
            if name not in found:
                raise self.error(f"the key '{name}' is missing")
        return found

    def elements(self) -> list[Entry]:
        if not isinstance(self._node, yaml.SequenceNode):
            raise self.error("expected a list, such as [a, b]")
        return [self._child(node) for node in self._node.value]

    def text(self) -> str:
        if not isinstance(self._node, yaml.ScalarNode):
            raise self.error("expected a word or a number")
        return str(self._node.value)

    def name(self, number: int | None = None) -> str:
        """With `number` as the `n` of `{n}`, `{n+1}`, `{2n}` and their like."""
        name = self.text()
        if number is not None:
            name = _NUMBER.sub(lambda m: str(int(m[1] or 1) * number + int(m[2] or 0)), name)
        if not _NAME.fullmatch(name):
            raise self.error(f"'{name}' is not a name: write a letter, then letters, digits or _")
        return name

    def choice(self, kind: str, known: Collection[str]) -> str:
        text = self.text()
        if text not in known:
            raise self.error(f"unknown {kind} '{text}'{did_you_mean(text, known)}")
        return text

    def flag(self) -> bool:
        return self.choice("truth value", ("true", "false")) == "true"

    def number(self) -> int:
        text = self.text()
        if not re.fullmatch(r"[0-9]{1,5}", text) or int(text) > _LARGEST_NUMBER:
            raise self.error(f"expected a number from 0 to {_LARGEST_NUMBER}")
        return int(text)

    def bits(self) -> int:
        bits = self.number()
        if not bits or bits % 8:
            raise self.error("expected a size in bits that is a whole number of bytes")
        return bits

    def _child(self, node: yaml.Node) -> Entry:
        return Entry(node, self._path, self._lines)


def _position(path: str, lines: list[str], mark: yaml.Mark) -> Position:
    return Position(path, mark.line + 1, mark.column + 1, lines[min(mark.line, len(lines) - 1)])
