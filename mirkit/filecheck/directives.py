"""Finds the directives of a check file, and reads the ones that the options add."""

import re
from collections.abc import Iterator, Sequence

from mirkit.filecheck.numeric import parse_numeric_block
from mirkit.filecheck.options import Options
from mirkit.filecheck.pattern import PatternParser, Piece, Wildcard, wildcard
from mirkit.filecheck.source import CheckFileError, Cursor, Source, to_bytes
from mirkit.filecheck.variables import Declarations, Values, read_name

SUFFIXES = ("NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL")
DEFAULT_PREFIXES = ("CHECK",)
DEFAULT_COMMENT_PREFIXES = ("COM", "RUN")

_PREFIX = re.compile("[A-Za-z0-9_-]+")
_NEEDS_PREVIOUS = ("NEXT", "SAME", "EMPTY")
_MODIFIERS = r"\{\s*LITERAL\s*(?:,\s*LITERAL\s*)*\}"
_COMBINABLE = "(?:DAG|NEXT|SAME|EMPTY)"
_LARGEST_COUNT = 2**31 - 1
_AFTER_PREFIX = (
    rf"(?:(?P<joint>[-_])(?P<suffix>{'|'.join(SUFFIXES)}|COUNT-(?P<count>[0-9]+)))?"
    rf"(?P<literal>{_MODIFIERS})?:(?P<blanks>[ \t]*)(?P<pattern>[^\n\r]*)"
    rf"|[-_](?P<malformed>{_COMBINABLE}-NOT:|NOT-{_COMBINABLE}:"
    r"|COUNT-(?!0*[1-9][0-9]*\{)(?:-?[0-9]+)?)"
)


class Directive:
    """One check. Its `kind` is its suffix: empty for `CHECK:` and `CHECK-COUNT-n:`."""

    __slots__ = (
        "count",
        "is_literal",
        "kind",
        "offset",
        "pieces",
        "position_in_options",
        "prefix",
        "source",
    )

    def __init__(self, prefix: str, kind: str, source: Source, offset: int) -> None:
        self.prefix = prefix
        self.kind = kind
        self.source = source
        self.offset = offset
        self.count = 1
        self.is_literal = False
        self.pieces: list[Piece] = []
        self.position_in_options = 0
        """For an implicit CHECK-NOT, which one it is, from 1."""

    @property
    def name(self) -> str:
        suffix = "COUNT" if self.count > 1 else self.kind
        return f"{self.prefix}-{suffix}" if suffix else self.prefix


def read_directives(source: Source, declared: Declarations, options: Options) -> list[Directive]:
    """The file's directives, with the implicit CHECK-NOTs at the start of each gap between two."""
    prefixes = options.prefixes or DEFAULT_PREFIXES
    implicit = [_implicit_not(text, declared, options) for text in options.implicit_check_not]
    for position, directive in enumerate(implicit, 1):
        directive.position_in_options = position
    parser = PatternParser(source, declared, options)
    directives, unused = list(implicit), set(prefixes)
    line, counted_to, has_previous = 1, 0, False
    for match in find_directives(source.text, prefixes, options.comment_prefixes):
        line += source.text.count("\n", counted_to, match.start())
        counted_to = match.start()
        directive = _read_directive(match, parser, line)
        unused.discard(directive.prefix)
        directives.append(directive)
        if directive.kind in _NEEDS_PREVIOUS and not has_previous:
            message = f"found '{directive.name}' without previous '{directive.prefix}: line"
            raise source.error(message, match.start())
        if directive.kind not in ("NOT", "DAG"):
            has_previous = True
            directives += implicit
    excused = options.allow_unused_prefixes and len(unused) < len(prefixes)
    if unused and not excused and (options.prefixes or not implicit):
        names = ", ".join(f"'{prefix}:'" for prefix in sorted(unused))
        raise CheckFileError(
            f"no check strings found with prefix{'es' * (len(unused) > 1)} {names}"
        )
    return directives


def find_directives(
    text: str, prefixes: Sequence[str], comment_prefixes: Sequence[str] = ()
) -> Iterator[re.Match[str]]:
    """Each line's first directive, well formed or not, unless a comment directive comes first."""
    comments = comment_prefixes or DEFAULT_COMMENT_PREFIXES
    longest_first = "|".join(map(re.escape, sorted([*prefixes, *comments], key=len, reverse=True)))
    # Looking behind only once a prefix is found lets `re` skip ahead to its first letter.
    candidates = re.compile(longest_first)
    directive = re.compile(rf"(?<![\w-])(?P<prefix>(?>{longest_first}))(?:{_AFTER_PREFIX})", re.A)
    at = 0
    while candidate := candidates.search(text, at):
        match = directive.match(text, candidate.start())
        at = candidate.end()
        if match and match["prefix"] not in comments:
            at = match.end()
            yield match
        elif match and text[at] == ":":
            at = match.end()


def validate_prefixes(options: Options) -> None:
    seen: set[str] = set()
    seen.update(() if options.prefixes else DEFAULT_PREFIXES)
    seen.update(() if options.comment_prefixes else DEFAULT_COMMENT_PREFIXES)
    for kind, prefixes in ("check", options.prefixes), ("comment", options.comment_prefixes):
        for prefix in prefixes:
            subject = f"supplied {kind} prefix must"
            if not prefix:
                raise CheckFileError(f"{subject} not be the empty string")
            if not _PREFIX.fullmatch(prefix):
                raise CheckFileError(
                    f"{subject} start with a letter and contain only alphanumeric characters, "
                    f"hyphens, and underscores: '{prefix}'"
                )
            if prefix in seen:
                raise CheckFileError(
                    f"{subject} be unique among check and comment prefixes: '{prefix}'"
                )
            seen.add(prefix)


def _read_directive(match: re.Match[str], parser: PatternParser, line: int) -> Directive:
    source, options = parser.source, parser.options
    prefix, joint, suffix, count, literal, _, pattern, malformed = match.groups()
    if malformed or joint == "_" or (count and not _is_count(count)):
        raise _malformed(match, source)
    if options.strict_whitespace and options.match_full_lines:
        start, end = match.start("blanks"), match.end()
    else:
        start = match.start("pattern")
        end = start + len(pattern.rstrip(" \t"))
    directive = Directive(prefix, "" if count else suffix or "", source, start)
    directive.count = int(count or 1)
    directive.is_literal = literal is not None
    _read_pattern(directive, parser, end, line)
    if suffix == "LABEL" and any(map(_is_variable, directive.pieces)):
        message = f"found '{prefix}-LABEL:' with variable definition or use"
        raise source.error(message, match.start())
    return directive


def _is_count(digits: str) -> bool:
    return len(digits) < 100 and 0 < int(digits) <= _LARGEST_COUNT


def _is_variable(piece: Piece) -> bool:
    if isinstance(piece, Wildcard):
        return bool(piece.variable) and piece.format is None
    return not isinstance(piece, str)


def _malformed(match: re.Match[str], source: Source) -> CheckFileError:
    prefix, after_prefix = match["prefix"], match.end("prefix")
    if source.text[after_prefix] == "_":
        end = match.start("blanks") if match["suffix"] else match.end()
        spelling = source.text[match.start() : end]
        return source.error(f"misspelled directive '{spelling}'", match.start())
    if match["count"] or match["malformed"].startswith("COUNT"):
        message = f"invalid count in -COUNT specification on prefix '{prefix}'"
        return source.error(message, match.end("count") if match["count"] else match.end())
    return source.error(f"unsupported -NOT combo on prefix '{prefix}'", after_prefix + 1)


def _read_pattern(directive: Directive, parser: PatternParser, end: int, line: int | None) -> None:
    source, start, prefix = directive.source, directive.offset, directive.prefix
    if directive.kind == "EMPTY":
        if start < end:
            message = f"found non-empty check string for empty check with prefix '{prefix}:'"
            raise source.error(message, start)
        directive.pieces = ["\n", wildcard("$", False)]
    elif start == end:
        raise source.error(f"found empty check string with prefix '{prefix}:'", start)
    elif directive.is_literal:
        directive.pieces = [source.text[start:end]]
    else:
        whole_line = parser.options.match_full_lines and directive.kind != "NOT"
        directive.pieces = parser.parse(start, end, line, whole_line)


def _implicit_not(pattern: str, declared: Declarations, options: Options) -> Directive:
    option = "-implicit-check-not='"
    source = Source("command line", f"{option}{pattern}'", strict=True)
    if not (options.strict_whitespace and options.match_full_lines):
        pattern = pattern.rstrip(" \t")
    directive = Directive("IMPLICIT-CHECK", "NOT", source, len(option))
    end = len(option) + len(to_bytes(pattern.replace("\r\n", "\n")))
    _read_pattern(directive, PatternParser(source, declared, options), end, line=None)
    return directive


def read_defines(defines: Sequence[str], declared: Declarations) -> Values:
    """The variables that `-D` sets."""
    values = Values()
    for define in defines:
        source = Source("command line", f"-D{define}", strict=True)
        cursor = Cursor(source, len("-D"), len(source.text))
        if "=" not in define:
            raise cursor.error("missing equal sign in global definition")
        if cursor.accept("#"):
            _define_number(cursor, declared, values)
        else:
            _define_string(cursor, declared, values)
    return values


def _define_number(cursor: Cursor, declared: Declarations, values: Values) -> None:
    block = parse_numeric_block(cursor, declared, line=None, separator="=")
    if not block.terms:
        raise cursor.error("missing operand in expression")
    for use in block.undefined(values.numbers):
        raise cursor.error(f"undefined variable: {use.name}", use.offset)
    try:
        values.numbers[block.defines] = block.evaluate(values.numbers)
    except ZeroDivisionError:
        raise cursor.error("division by zero", block.offset) from None


def _define_string(cursor: Cursor, declared: Declarations, values: Values) -> None:
    start, spelling = cursor.at, cursor.rest.partition("=")[0]
    name = read_name(cursor)
    if name.startswith("@") or not cursor.accept("="):
        raise cursor.error(f"invalid name in string variable definition '{spelling}'", start)
    if name in declared.numbers:
        raise cursor.error(f"numeric variable with name '{name}' already exists", start)
    declared.strings.add(name)
    values.strings[name] = cursor.rest
