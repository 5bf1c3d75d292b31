"""Changes to a MIR file's text outside its bodies: the IR module, and the keys of each function."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mirkit.ir import Module
from mirkit.syntax.dumps.stand_in import StandIn

_IR_DOCUMENT = re.compile(r"\A--- \|\n(?: .*\n|\n)*\.\.\.\n")
_HEADER = re.compile(r"^---\n(?:(?!body:).*\n)*", re.M)
_BODY = re.compile(r"^(name: +(.*)\n(?:(?!body:).*\n)*body:.*\n)((?: .*\n|\n)*)", re.M)
_KEY = re.compile(r"""(?:^|[{,])[- ]*["']?([-\w]+)["']? *:""", re.M)
# Without `tracksRegLiveness` the verifier would let any liveness through.
_KEPT_KEYS = "name:|tracksRegLiveness:"


def ir_document(lines: list[str]) -> str:
    return "".join(["--- |\n", *(f"  {line}\n" for line in lines), "...\n"]) if lines else ""


def keys_of(text: str) -> set[str]:
    return set(_KEY.findall(text))


def with_only(known: set[str], document: str) -> str:
    """The document without its other keys."""
    head, body, rest = document.partition("\nbody:")
    kept, dropped_at = [], None
    for line in head.split("\n"):
        indent = len(line) - len(line.lstrip())
        if dropped_at is None or indent <= dropped_at:
            key = _KEY.match(line)
            dropped_at = indent if key and key[1] not in known else None
            kept += [line] if dropped_at is None else []
    return "\n".join(kept) + body + rest


def with_less_ir(text: str, module: Module) -> Iterator[str]:
    """The text with no IR module, and then with a stand-in for it if that is shorter."""
    documents = _IR_DOCUMENT.sub("", text)
    if documents == text:
        return
    yield documents
    functions = [function for function in module if function.blocks]
    names = iter(function.name for function in functions)
    stand_in = StandIn(module.ir_text)

    def adopted(match: re.Match[str]) -> str:
        name, lines = next(names), re.findall(r"( *)(.*\n)", match[3])
        return match[1] + "".join(indent + stand_in.adopt(name, line) for indent, line in lines)

    documents = _BODY.sub(adopted, documents)
    ir = stand_in.text([function.name for function in functions], functions[0].target.triple, {})
    if len(candidate := ir_document(ir) + documents) < len(text):
        yield candidate


def without_keys(indent: int, text: str, chosen: slice) -> tuple[str, int]:
    """Drop some of the keys and list items at this indentation, and count them all."""
    entry = re.compile(rf"^ {{{indent}}}(?!{_KEPT_KEYS}|---)\S.*\n(?: {{{indent + 1}}}.*\n)*", re.M)
    spans = [
        match.span()
        for header in _HEADER.finditer(text)
        for match in entry.finditer(text, header.start(), header.end())
    ]
    kept, position = [], 0
    for start, end in spans[chosen]:
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]]), len(spans)
