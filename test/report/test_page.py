"""The HTML page. A script added to its end works it in headless Chromium and reports what it saw."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from mirkit.report.differences import compare

BLUR = Path(__file__).parents[2] / "examples" / "blur-rows.mir"
CHROMIUM = shutil.which("chromium")
HOSTILE = "</script><img src=x onerror=alert(1)><!-- $data & co"
_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
_PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((each) => each.textContent);
const fire = (target, type, more) => target.dispatchEvent(new MouseEvent(type, { bubbles: true, ...more }));
const ask = (text) => { byId("search").value = text; byId("search").onchange(); };
const seen = { errors: [] };
window.onerror = (message) => seen.errors.push(message);
try { STEPS } catch (error) { seen.errors.push(String(error)); }
document.documentElement.textContent = JSON.stringify(seen);
</script>"""


@pytest.fixture
def browse(tmp_path):
    if CHROMIUM is None:
        pytest.skip("needs chromium")

    def run(steps):
        probed = tmp_path / "probed.html"
        probed.write_text((tmp_path / "page.html").read_text() + _PROBE.replace("STEPS", steps))
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        options = [*_QUIET.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
        command = [CHROMIUM, "--headless", *options, "--window-size=1280,900", "--dump-dom"]
        dom = subprocess.run(
            [*command, probed.as_uri()], capture_output=True, text=True, timeout=120
        )
        seen = json.loads(html.unescape(re.search(r"\{.*\}", dom.stdout, re.S)[0]))
        assert seen.pop("errors") == []
        return seen

    return run


def page_data(folder):
    text = (folder / "page.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["functions"][0]


def test_pointing_lights_a_register_and_names_stay_text(mirkit, write, browse):
    body = BLUR.read_text().split("...\n", 1)[1].replace("name: blur_rows", f"name: '{HOSTILE}'")
    write("f.mir", body)
    target = "-mtriple=amdgcn", "-mcpu=gfx900"
    assert mirkit("explain", "f.mir", *target, "--html", "page.html").status == 0
    seen = browse("""
        seen.name = byId("name").textContent;
        seen.images = all("img").length;
        seen.blocks = texts("#graph text");
        const lanes = byId("lanes"), before = lanes.toDataURL();
        fire(all("#listing [data-reg='%old']")[1], "mousemove");
        seen.lit = all("#listing .lit").map((each) => each.classList.contains("def"));
        seen.litBlocks = texts("#graph .lit text");
        seen.story = texts("#story p")[0];
        seen.repainted = lanes.toDataURL() !== before;
        const box = lanes.getBoundingClientRect(), row = all(".row")[5].getBoundingClientRect();
        fire(lanes, "mousemove", { clientX: box.left + 78, clientY: row.top + 4 });
        seen.firstColumn = texts("#story h3")[0];
        all("nav button").at(-1).click();
        seen.added = texts("#changes .added")[0];
    """)
    assert seen.pop("added").startswith("+   renamable $vgpr")
    assert seen == {
        "name": HOSTILE,
        "images": 0,
        "blocks": ["bb.0 20", "bb.1 28", "bb.2 14"],
        "lit": [True, False, False, False, False],
        "litBlocks": ["bb.1 28"],
        "story": "%old:vreg_128 is written at line 21 and read at lines 25, 27, 29, 31",
        "repainted": True,
        "firstColumn": "%in$vgpr0_vgpr1",
    }


def test_a_long_function_has_only_the_rows_in_sight(mirkit, write, browse):
    chain = "".join(f"    %{n + 1}:gpr = ADDI %{n}, 1\n" for n in range(2000))
    head = "name: long\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10\n"
    write("f.mir", f"{head}    %0:gpr = COPY $x10\n{chain}    SD %2000, %0, 0\n    PseudoRET\n")
    mirkit("run-pass", "livevars", "f.mir", "-mtriple=riscv64", "--html", "page.html")
    seen = browse("""
        ask("%1500");
        seen.marked = texts(".marked")[0];
        seen.lit = all("#listing .lit").length;
        seen.rows = all(".row").length;
    """)
    assert seen.pop("rows") < 60
    assert seen == {"marked": "1506%1500:gpr = ADDI killed %1499, 1", "lit": 2}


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


def test_a_difference_follows_instructions_that_change_or_move():
    old = {1: "a", 2: "b", 3: "c", 4: "d", 5: "e"}
    new = {2: "b", 3: "C", 6: "f", 4: "d", 1: "a"}
    assert compare(old, new) == [
        ("a", ""),
        ("b", "b"),
        ("c", "C"),
        ("", "f"),
        ("d", "d"),
        ("e", "a"),
    ]
