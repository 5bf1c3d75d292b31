"""A header of plain lines is read without PyYAML, and must come out as PyYAML reads it."""

from random import Random

from mirkit.errors import MirkitError
from mirkit.syntax import documents
from mirkit.syntax.source import SourceFile

KEYS = ["name", "alignment", "body", "1", "é", " name", "a b", "'name'", "- a", ""]
COLONS = [": ", ":    ", ":", " : ", ":\t"]
VALUES = ["f", "true", "4", "''", "a-b.c", "'x'", "-", "a b", "[]", "f # c", "f#c", "&a f", "é", ""]
OTHER_LINES = ["", "  ", "# c", "  # a: b", "#\x85a: b", "\t# c", "  more"]


def random_line(chance):
    def pick(choices, plain):
        return chance.choice(choices[:plain] if chance.random() < 0.85 else choices)

    if chance.random() < 0.3:
        return chance.choice(OTHER_LINES)
    return pick(KEYS, 4) + pick(COLONS, 2) + pick(VALUES, 5) + pick(["", " "], 1)


def spelled(item):
    value = item.value
    if isinstance(value, dict):
        value = [(spelled(each.key), spelled(each)) for each in value.values()]
    return value, item.line, item.offset


def outcome(read, text):
    try:
        root = read(SourceFile("a.mir", f"---\n{text}"), text, 2)
    except MirkitError as error:
        return str(error)
    return root and spelled(root)


def test_plain_headers_agree_with_yaml():
    chance, plain = Random(1), 0
    for _ in range(2000):
        text = "\n".join(random_line(chance) for _ in range(chance.randint(1, 4)))
        if found := outcome(documents._plain_header, text):
            plain += 1
            assert found == outcome(documents._compose, text), text
    assert 500 < plain < 1800
