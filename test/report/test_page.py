"""The HTML page's file and data. `test_page_in_browser.py` works its scripts."""

import json
import re
from collections import defaultdict
from itertools import count
from pathlib import Path
from random import Random

import pytest

from mirkit.report.columns import pack
from mirkit.report.differences import compare
from mirkit.report.ranges import Lane, Range

BLUR = Path(__file__).parents[2] / "examples" / "blur-rows.mir"


def page_data(folder):
    text = (folder / "page.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["functions"][0]


def test_the_page_loads_nothing(mirkit, tmp_path):
    mirkit("explain", str(BLUR), "--html", "page.html")
    text = (tmp_path / "page.html").read_text()
    assert "default-src 'none'" in text
    assert not re.search(r"\b(src|href)=|@import|fetch\(", text)


@pytest.mark.parametrize("passes", ["regalloc", "greedy,virtregrewriter", "linear-scan"])
def test_no_two_lanes_share_a_column(mirkit, tmp_path, passes):
    plain = mirkit("run-pass", passes, str(BLUR))
    assert mirkit("run-pass", passes, str(BLUR), "--html", "page.html") == plain
    vgprs = page_data(tmp_path)["files"][0]
    cells = [
        (column, point)
        for each in vgprs["ranges"]
        for column, spans, _, _ in each["lanes"]
        for span in spans
        for point in range(*span)
    ]
    assert len(cells) == len(set(cells))
    assert {each["state"] for each in vgprs["ranges"]} >= {"fixed", "assigned", "spilled"}


def test_run_pass_writes_the_page_when_allocation_fails(mirkit, tmp_path):
    kernel = str(BLUR.with_name("amdil-kernel.mir"))
    ran = mirkit(
        "run-pass", "greedy", kernel, "-mtriple=amdil", "-mcpu=caicos", "--html", "page.html"
    )
    assert ran.status == 1
    assert page_data(tmp_path)["sections"][0][0] == "Failure"


@pytest.mark.parametrize("seed", range(20))
def test_each_range_takes_the_first_columns_that_are_free(seed):
    random = Random(seed)

    def lane():
        start = random.randrange(200)
        return Lane([(start, start + random.randint(1, 60))], set(), set())

    ranges = [
        Range(n, "", "", [lane() for _ in range(random.choice((1, 1, 3)))]) for n in range(60)
    ]
    columns, last_rows = pack(ranges), defaultdict(lambda: -1)
    for each in sorted(ranges, key=lambda each: each.life()[0][0] // 2):
        spans = [(offset, *lane.spans[0]) for offset, lane in enumerate(each.lanes)]
        free = (c for c in count() if all(last_rows[c + n] < start // 2 for n, start, _ in spans))
        assert columns[each.reg] == next(free)
        last_rows.update((columns[each.reg] + n, (end - 1) // 2) for n, _, end in spans)


def test_a_difference_follows_instructions_that_change_or_move():
    old = {1: "a", 2: "b", 3: "c", 4: "d", 5: "e"}
    new = {2: "b", 3: "C", 6: "f", 4: "d", 1: "a"}
    assert compare(old, new) == [
        ("a", None),
        ("b", "b"),
        ("c", "C"),
        (None, "f"),
        ("d", "d"),
        ("e", "a"),
    ]
