"""Writes many rules as few, with `for` lines for what differs between them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

WIDTH = 100
# What may differ between the rules of one table. An opcode is cut before its operands' shape.
CELL = re.compile(
    r"(?P<operation>\bG_(?!CONSTANT|DUPLANE)\w+|(?<=@llvm\.aarch64\.)[\w.]+|(?<=intpred\()\w+)"
    r"|(?P<lane>\bG_DUPLANE\d+)"
    r"|(?P<name>\b[A-Z][A-Z0-9_]*?(?=[a-z]|[WXHSD]{1,2}r|\b))"
    r"|(?P<form>(?<=[A-Z0-9])(?:[a-z]|[WXHSD]{1,2}r)\w*)"
    r"|(?P<type>(?<=\()(?:v\d+)?s\d+)|(?P<bank>(?<=:)\w+)|(?P<part>(?<=\.)[bhsd]sub\b)"
    r"|(?P<needs>(?<=if )[!a-z][!\w, -]*$)|(?P<number>(?<=, )-?\d+\b)|(?P<zero>\$[wx]zr)"
    r"|(?P<inputs>(?<=\w )%[a-c](?:, %[a-ce])+(?=$|, %k))",
    re.M,
)
OF_OPERATION = ("operation", "name", "inputs")
Row = tuple[str, ...]


class Rule(NamedTuple):
    priority: int
    text: str


def written(rules: list[Rule]) -> str:
    """Operations that take the same types share a rule, whose two tables multiply."""
    families: dict[tuple[int, str], dict[Row, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for rule in dict.fromkeys(rules):
        cells = list(CELL.finditer(rule.text))
        outline = CELL.sub(lambda cell: f"<{cell.lastgroup}>", rule.text)
        operation = tuple(cell[0] for cell in cells if cell.lastgroup in OF_OPERATION)
        form = tuple(cell[0] for cell in cells if cell.lastgroup not in OF_OPERATION)
        families[rule.priority, outline][operation].append(form)
    texts = []
    for (priority, outline), operations in families.items():
        alike: dict[tuple[Row, ...], list[Row]] = defaultdict(list)
        for operation, forms in operations.items():
            alike[tuple(forms)].append(operation)
        tables = [(names, list(forms)) for forms, names in alike.items()]
        # Small products take fewer lines as the rows of one table.
        small = [each for each in tables if (len(each[0]) - 1) * (len(each[1]) - 1) < 6]
        texts += [_rule(priority, outline, each) for each in tables if each not in small]
        if rows := [name + form for each in small for name, form in product(*each)]:
            texts.append(_rule(priority, outline, (rows,)))
    return "\n".join(texts)


def _rule(priority: int, outline: str, tables: tuple[list[Row], ...]) -> str:
    holes = list(enumerate(re.findall(r"<(\w+)>", outline)))
    holes.sort(key=lambda hole: hole[1] not in OF_OPERATION)
    fillings, loops = {}, []
    used: dict[str, int] = defaultdict(int)
    for rows in tables:
        names: dict[Row, str] = {}
        for column in zip(*rows, strict=True):
            place, kind = holes.pop(0)
            if len(set(column)) > 1 and column not in names:
                used[kind] += 1
                names[column] = kind + str(used[kind]) * (used[kind] > 1)
            fillings[place] = f"{{{names[column]}}}" if column in names else column[0]
        if names:
            loops += _loop(list(names.values()), list(zip(*names, strict=True)))
    filled = iter(fillings[place] for place in sorted(fillings))
    text = re.sub(r"<\w+>", lambda _: next(filled), outline).replace("\nif always\n", "\n")
    lines = re.sub(r"(\nif .*)\nif ", r"\1, ", text).splitlines()
    name = re.sub(r"^.*= |flagless ", "", lines[-1]).split()[0]
    body = [line if line == "=>" else f"  {line}" for line in [*loops, *lines]]
    return "\n".join([f"rule {name} priority {priority}", *body, ""])


def _loop(names: list[str], rows: list[Row]) -> Iterator[str]:
    line, separator = f"for {' '.join(names)} in", ""
    for row in rows:
        text = " ".join(f'"{cell}"' if " " in cell else cell for cell in row)
        if separator and len(line) + len(text) + 5 > WIDTH:
            yield line
            line = " "
        line, separator = f"{line}{separator} {text}", " |"
    yield line
