"""The syntax of POSIX extended regular expressions, in the dialect that LLVM accepts.

A backslash makes any character literal, except that `\\1` to `\\9` are back-references. Neither `.`
nor a negated bracket matches a newline. `[[:<:]]` and `[[:>:]]` are the edges of a word.
"""

import re
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mirkit.filecheck.nodes import (
    ALL_BYTES,
    Anchor,
    BackReference,
    Byte,
    Group,
    Node,
    Repeat,
    both_cases,
    python_of,
    single_byte,
)

_MOST_REPEATS = 255
_DEEPEST_NESTING = 100
_GRAPHIC = string.ascii_letters + string.digits + string.punctuation
_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(1, 32), 127])),
    "digit": string.digits,
    "graph": _GRAPHIC,
    "lower": string.ascii_lowercase,
    "print": _GRAPHIC + " ",
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}
_NOT_NEWLINE = Byte(ALL_BYTES - {"\n"})
_ANCHORS = {
    "^": Anchor(is_start=True),
    "$": Anchor(is_start=False),
    "[[:<:]]": Anchor(is_start=True, of_word=True),
    "[[:>:]]": Anchor(is_start=False, of_word=True),
}
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_REPEAT_START = re.compile(r"[*+?]|\{[0-9]")
_BOUNDS = re.compile(r"\{([0-9]{1,9})(,([0-9]{0,9}))?")

_EMPTY = "empty (sub)expression"
_BAD_REPEAT = "repetition-operator operand invalid"
_BAD_COUNT = "invalid repetition count(s)"
_BAD_RANGE = "invalid character range"
_BRACKETS = "brackets ([ ]) not balanced"
_PARENTHESES = "parentheses not balanced"


class RegexError(Exception):
    pass


class Regex:
    """A parsed expression, with the facts that choose how to search for it."""

    __slots__ = ("branches", "greedy", "group_count", "refers_back", "spans_lines", "steps", "tail")

    def __init__(self, branches: Sequence[Sequence[Node]]) -> None:
        self.branches = branches
        inner = list(Group(branches).descendants())[1:]
        self.group_count = sum(isinstance(node, Group) for node in inner)
        self.refers_back = any(isinstance(node, BackReference) for node in inner)
        self.spans_lines = any(isinstance(node, Byte) and "\n" in node.members for node in inner)
        self.steps = list(_flattened(Group(branches)))
        """The nodes that take their longest match in turn, from the left."""
        self.greedy: re.Pattern[str] | None = None
        """The same for `re`, if it is so plain that only its last repeat has a choice."""
        self.tail: frozenset[str] = frozenset()
        """The bytes that this last repeat takes."""
        *head, last = self.steps or [_ANCHORS["^"]]
        if isinstance(last, Repeat) and isinstance(last.body, Byte):
            self.tail = last.body.members
        elif last is not _ANCHORS["$"]:
            head.append(last)
        if all(isinstance(node, Byte) for node in head):
            self.greedy = re.compile(python_of(self.steps), re.MULTILINE)


def _flattened(node: Node) -> Iterator[Node]:
    if isinstance(node, Group) and len(node.branches) == 1:
        for child in node.branches[0]:
            yield from _flattened(child)
    else:
        yield node


@lru_cache(maxsize=4096)
def parse_regex(text: str, ignore_case: bool = False) -> Regex:
    return Regex(_Parser(text, ignore_case).branches(depth=0))


class _Parser:
    def __init__(self, text: str, ignore_case: bool) -> None:
        self.text = text
        self.ignore_case = ignore_case
        self.at = 0
        self.groups_opened = 0
        self.groups_closed: set[int] = set()

    def sees(self, *words: str) -> bool:
        return self.text.startswith(words, self.at)

    def accept(self, word: str) -> bool:
        found = self.sees(word)
        self.at += len(word) * found
        return found

    def take(self, error_at_end: str) -> str:
        if self.at == len(self.text):
            raise RegexError(error_at_end)
        self.at += 1
        return self.text[self.at - 1]

    def branches(self, depth: int) -> list[list[Node]]:
        branches: list[list[Node]] = []
        while not branches or self.accept("|"):
            branch = []
            while self.at < len(self.text) and not self.sees("|", ")" if depth else "|"):
                branch.append(self.repeated(self.atom(depth)))
            if not branch:
                raise RegexError(_EMPTY)
            branches.append(branch)
        return branches

    def atom(self, depth: int) -> Node:
        if _REPEAT_START.match(self.text, self.at):
            raise RegexError(_BAD_REPEAT)
        for spelling, anchor in _ANCHORS.items():
            if self.accept(spelling):
                return anchor
        char = self.take(_EMPTY)
        if char == "(":
            return self.group(depth + 1)
        if char == ")":
            raise RegexError(_PARENTHESES)
        if char == "[":
            return self.bracket()
        if char == ".":
            return _NOT_NEWLINE
        if char == "\\":
            char = self.take("trailing backslash (\\)")
            if char in "123456789":
                if int(char) not in self.groups_closed:
                    raise RegexError("invalid backreference number")
                return BackReference(int(char))
        return single_byte(char, self.ignore_case)

    def group(self, depth: int) -> Group:
        if depth > _DEEPEST_NESTING:
            raise RegexError(f"parentheses nested more than {_DEEPEST_NESTING} deep")
        if self.at == len(self.text):
            raise RegexError(_PARENTHESES)
        self.groups_opened += 1
        number = self.groups_opened
        group = Group([[]] if self.sees(")") else self.branches(depth))
        if not self.accept(")"):
            raise RegexError(_PARENTHESES)
        self.groups_closed.add(number)
        return group

    def repeated(self, atom: Node) -> Node:
        if not _REPEAT_START.match(self.text, self.at):
            return atom
        if atom is _ANCHORS["^"]:
            raise RegexError(_BAD_REPEAT)
        return Repeat(atom, *(self.bounds() if self.sees("{") else _REPEATS[self.take(_EMPTY)]))

    def bounds(self) -> tuple[int, int | None]:
        match = _BOUNDS.match(self.text, self.at)
        assert match
        self.at = match.end()
        least = int(match[1])
        most = int(match[3]) if match[3] else None if match[2] else least
        if not least <= (least if most is None else most) <= _MOST_REPEATS:
            raise RegexError(_BAD_COUNT)
        if not self.accept("}"):
            raise RegexError(_BAD_COUNT if "}" in self.text[self.at :] else "braces not balanced")
        return least, most

    def bracket(self) -> Byte:
        negated = self.accept("^")
        members = {self.take(_BRACKETS)} if self.sees("]", "-") else set()
        while not self.accept("]"):
            members.update("-" if self.sees("-]") and self.accept("-") else self.bracket_term())
        if self.ignore_case:
            members = both_cases(members)
        return Byte(_NOT_NEWLINE.members - members if negated else members)

    def bracket_term(self) -> str:
        if self.sees("-"):
            raise RegexError(_BAD_RANGE)
        if self.accept("[:"):
            name = re.split("[^A-Za-z]", self.text[self.at :], maxsplit=1)[0]
            if name not in _CLASSES or not self.accept(f"{name}:]"):
                ended = self.text[self.at :] in ("", name if name in _CLASSES else "")
                raise RegexError(_BRACKETS if ended else "invalid character class")
            return _CLASSES[name]
        if self.accept("[="):
            return self.collating_element("=]")
        first = last = self.bracket_symbol()
        if not self.sees("-]") and self.at + 1 < len(self.text) and self.accept("-"):
            last = self.bracket_symbol()
        if first > last:
            raise RegexError(_BAD_RANGE)
        return "".join(map(chr, range(ord(first), ord(last) + 1)))

    def bracket_symbol(self) -> str:
        return self.collating_element(".]") if self.accept("[.") else self.take(_BRACKETS)

    def collating_element(self, closer: str) -> str:
        from mirkit.filecheck.byte_names import BYTE_NAMES

        name, closed, _ = self.text[self.at :].partition(closer)
        if not closed:
            raise RegexError(_BRACKETS)
        self.at += len(name) + len(closer)
        char = BYTE_NAMES.get(name, name)
        if len(char) != 1:
            raise RegexError("invalid collating element")
        return char
