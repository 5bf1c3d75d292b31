import difflib
import re
from random import Random

import pytest

from mirkit.report import text_diff


def texts(seed, size):
    random = Random(seed)
    old = [f"{random.randrange(random.choice((3, 3, 10 * size)))}\n" for _ in range(size)]
    choices = ([[line]] * 12 + [[], ["new\n"], [line, random.choice(old)]] for line in old)
    return old, [line for each in choices for line in random.choice(each)]


def patched(old, diff):
    lines, done = [], 0
    for line in diff[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0 )?", line):
            start = int(hunk[1]) - (not hunk[2])
            lines, done = lines + old[done:start], start
            continue
        assert line[0] == "+" or old[done] == line[1:]
        done += line[0] != "+"
        lines += [line[1:]] * (line[0] != "-")
    return lines + old[done:]


@pytest.mark.parametrize("size", [0, 1, 2, 5, 40, 200])
def test_a_short_diff_is_difflibs(size):
    for seed in range(10):
        sides = *texts(seed, size), "a", "b"
        assert list(text_diff.unified_diff(*sides)) == list(difflib.unified_diff(*sides))


@pytest.mark.parametrize("seed", range(5))
def test_a_long_diff_applies_and_keeps_most_lines(seed):
    old, new = texts(seed, 2000)
    diff = list(text_diff.unified_diff(old, new, "a", "b"))
    assert patched(old, diff) == new
    assert sum(line[0] == "-" for line in diff) < len(old) // 4


def test_difflib_gets_only_short_pieces_even_if_no_line_is_unique(monkeypatch):
    lengths = []

    def matcher(junk, old, new):
        lengths.extend((len(old), len(new)))
        return difflib.SequenceMatcher(junk, old, new)

    monkeypatch.setattr(text_diff, "SequenceMatcher", matcher)
    old, new = ["a\n", "b\n"] * 1000, ["a\n", "c\n", "d\n"] * 1000
    assert patched(old, list(text_diff.unified_diff(old, new, "a", "b"))) == new
    assert 0 < max(lengths) <= 300
