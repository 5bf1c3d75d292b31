"""The text after a directive's colon: literal text, `{{regexes}}` and `[[variable blocks]]`."""

import re
from functools import lru_cache

from mirkit.filecheck.nodes import BackReference
from mirkit.filecheck.numeric import NumericBlock, Use, parse_line_block, parse_numeric_block
from mirkit.filecheck.options import Options
from mirkit.filecheck.regex import Regex, RegexError, parse_regex
from mirkit.filecheck.search import Hole
from mirkit.filecheck.source import Cursor, Source
from mirkit.filecheck.variables import NAME, Declarations, Format, read_name

# The usual forms, `[[X]]` and `[[X:%[0-9]+]]`, are read whole; the rest just as far as they open.
_BLOCK = re.compile(
    rf"\[\[(\$?{NAME})(?::((?:[^][\\]|\[[^][\\]*+\])++))?\]\]|\[\[(?!\[)|\{{\{{",
)
_BRACKET = re.compile(r"\\.|\[|\]")
_LAST_BACK_REFERENCE = 9


class Wildcard(Hole):
    """A regex in a pattern. What it matches is given to `variable`, if that is not empty."""

    __slots__ = ("format", "spelling", "variable")

    def __init__(
        self, regex: Regex, spelling: str, variable: str = "", format: Format | None = None
    ) -> None:
        super().__init__(regex, numbered=bool(variable) or len(regex.branches) > 1)
        self.spelling = spelling
        self.variable = variable
        self.format = format


Piece = str | Wildcard | Use | NumericBlock


@lru_cache(maxsize=4096)
def wildcard(
    regex: str, ignore_case: bool, variable: str = "", format: Format | None = None
) -> Wildcard:
    parsed = parse_regex(regex, ignore_case) if regex or not variable else Regex([[]])
    return Wildcard(parsed, f"{{{{{regex}}}}}", variable, format)


class PatternParser:
    def __init__(self, source: Source, declared: Declarations, options: Options) -> None:
        self.source = source
        self.declared = declared
        self.options = options
        self.line: int | None = None
        self.pieces: list[Piece] = []
        self.defined_here: set[str] = set()

    def parse(self, start: int, end: int, line: int | None, whole_line: bool) -> list[Piece]:
        self.line = line
        self.defined_here.clear()
        pieces = self.pieces = []
        blanks = "" if self.options.strict_whitespace else " *"
        if whole_line:
            pieces.append(wildcard(f"^{blanks}", False))
        text = self.source.text
        while block := _BLOCK.search(text, start, end):
            opening = block.start()
            if start < opening:
                pieces.append(text[start:opening])
            start = block.end()
            name, regex = block.groups()
            if regex:
                self._define(name, regex, opening + 2)
            elif name:
                self._use(name, opening + 2)
            elif block[0] == "{{":
                start = self._regex_block(start, end)
            else:
                start = self._variable_block(start, end)
        if start < end:
            pieces.append(text[start:end])
        if whole_line:
            pieces.append(wildcard(f"{blanks}$", False))
        return pieces

    def _add_wildcard(
        self, regex: str, offset: int, variable: str = "", format: Format | None = None
    ) -> None:
        try:
            self.pieces.append(wildcard(regex, self.options.ignore_case, variable, format))
        except RegexError as error:
            raise self.source.error(f"invalid regex: {error}", offset) from None

    def _regex_block(self, start: int, end: int) -> int:
        text = self.source.text
        closing = text.find("}}", start, end)
        if closing < 0:
            raise self.source.error("found start of regex string with no end '}}'", start - 2)
        self._add_wildcard(text[start:closing], start)
        added = self.pieces[-1]
        # LLVM makes a group of a regex if a bar is anywhere after its start, and `\1` counts it.
        if text.find("|", start, end) >= 0 and isinstance(added, Wildcard):
            self.pieces[-1] = added = Wildcard(added.regex, added.spelling)
            added.numbered = True
        return closing + 2

    def _variable_block(self, start: int, end: int) -> int:
        cursor = Cursor(self.source, start, self._block_end(start, end))
        following = cursor.end + 2
        if cursor.accept("#"):
            self._numeric(parse_numeric_block(cursor, self.declared, self.line))
        else:
            self._string_block(cursor)
        return following

    def _block_end(self, start: int, end: int) -> int:
        """The `]]` that closes a block; those of `[[X:[[:digit:]]]]` inside it do not."""
        text, depth = self.source.text, 0
        for bracket in _BRACKET.finditer(text, start, end):
            if bracket[0] == "]" and depth == 0:
                if text.startswith("]]", bracket.start(), end):
                    return bracket.start()
                message = 'missing closing "]" for regex variable'
                raise self.source.error(message, bracket.start(), status=1)
            depth += (bracket[0] == "[") - (bracket[0] == "]")
        raise self.source.error("Invalid substitution block, no ]] found", start - 2)

    def _string_block(self, cursor: Cursor) -> None:
        start = cursor.at
        head, colon, _ = cursor.rest.partition(":")
        if blank := re.search("[ \t]", head):
            raise cursor.error("unexpected whitespace", start + blank.start())
        name = read_name(cursor)
        if colon:
            if name.startswith("@") or not cursor.accept(":"):
                raise cursor.error("invalid name in string variable definition", start)
            self._define(name, cursor.rest, start)
        elif name.startswith("@"):
            cursor.at = start
            self._numeric(parse_line_block(cursor, self.declared, self.line))
        elif cursor.finished:
            self._use(name, start)
        else:
            raise cursor.error("invalid name in string variable use", start)

    def _define(self, name: str, regex: str, offset: int) -> None:
        if name in self.declared.numbers:
            raise self.source.error(f"numeric variable with name '{name}' already exists", offset)
        self.declared.strings.add(name)
        self.defined_here.add(name)
        self._add_wildcard(regex, offset + len(name) + 1, name)

    def _use(self, name: str, offset: int) -> None:
        if name not in self.defined_here:
            self.pieces.append(Use(name, offset))
            return
        group = groups = 0
        for piece in self.pieces:
            if isinstance(piece, Wildcard):
                if piece.variable == name and piece.format is None:
                    group = groups + 1
                groups += piece.numbered + piece.regex.group_count
            elif isinstance(piece, NumericBlock) and piece.defines:
                groups += 1
        if group > _LAST_BACK_REFERENCE:
            raise self.source.error("Can't back-reference more than 9 variables", offset)
        self.pieces.append(Wildcard(Regex([[BackReference(group)]]), f"[[{name}]]"))

    def _numeric(self, block: NumericBlock) -> None:
        if block.terms:
            self.pieces.append(block)
        else:
            self._add_wildcard(block.format.regex(), block.offset, block.defines, block.format)
