"""The page as a reader works it, with keys and the mouse, in Chromium."""

from pathlib import Path

import pytest

BLUR = Path(__file__).parents[2] / "examples" / "blur-rows.mir"
HOSTILE = "</script><img src=x onerror=alert(1)><!-- $data & co"
# The copy on line 8 is coalesced, and nothing reads line 9.
TWO = """\
name: first
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %7:gpr = COPY $x10
    %25:gpr = LD %7, 0
    %12:gpr = COPY %25
    %1:gpr = ADDI %7, 1
  bb.5:
    SD %12, %7, 0
    SD %7, %7, 8
    BNE %12, %7, %bb.5
  bb.50:
    PseudoRET
...
---
name: 'se&co nd'
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %7:gpr = COPY $x10
    %245:gpr = LD %7, 0
    %bias:gpr = XOR %245, %7
    PseudoCALL target-flags(riscv-call) &g, csr_noregs, implicit-def dead $x1
    SD %bias, %7, 0
    PseudoRET
"""
SECOND, SECOND_ENCODED = "se&co nd", "se%26co%20nd"


class Page:
    """What the reader sees."""

    def __init__(self, browser):
        self.browser = browser

    def __getattr__(self, name):
        return getattr(self.browser, name)

    def text(self, selector):
        shown = self.each(selector, "checkVisibility()")
        return "".join(text for text, seen in zip(self.each(selector), shown, strict=True) if seen)

    @property
    def function(self):
        return self.value("byId('function').selectedOptions[0].text")

    @property
    def line(self):
        return self.text(".row.marked .number")

    @property
    def status(self):
        return self.text("#status")

    @property
    def chosen(self):
        """The register whose story is told."""
        return self.value("byId('story').hidden ? '' : byId('story').firstChild.firstChild.data")

    @property
    def tab(self):
        return self.each("nav .chosen", "firstChild.data")[0]

    @property
    def tabs(self):
        return self.each("nav button:not(.idle)", "firstChild.data")

    def lines_of(self, query, times):
        self.search(query)
        lines = [self.line]
        for _ in range(times - 1):
            self.press("Enter")
            lines.append(self.line)
        return " ".join(lines)

    def tab_to(self, condition):
        """Presses Tab until the condition holds of `it`, the element with the focus."""
        for _ in range(80):
            self.press("Tab")
            if self.value(f"((it) => {condition})(document.activeElement)"):
                return
        pytest.fail(f"Tab never gets to {condition}")


@pytest.fixture
def show(browser, mirkit, write, tmp_path):
    def open_page(text, *args, fragment="", command=("explain",)):
        write("f.mir", text)
        ran = mirkit(*command, "f.mir", *args, "--html", "page.html")
        assert ran.status == 0, ran.err
        # A pointer that an earlier test left on the page would light a register.
        browser.send("Input.dispatchMouseEvent", type="mouseMoved", x=1, y=1)
        browser.open(tmp_path / "page.html", fragment)
        return Page(browser)

    return open_page


@pytest.fixture
def two(show):
    return lambda fragment="", *args: show(TWO, "-mtriple=riscv64", *args, fragment=fragment)


@pytest.fixture
def blur(show):
    return show(BLUR.read_text(), "--allocator=greedy")


def test_a_large_page_is_deflated_and_works_the_same(show, tmp_path, monkeypatch):
    monkeypatch.setattr("mirkit.report.page._LONGEST_PLAIN", 0)
    page = show(TWO, "-mtriple=riscv64")
    assert "PseudoCALL" not in (tmp_path / "page.html").read_text()
    assert (page.function, page.lines_of("SD", 2)) == ("first", "11 12")


def test_pointing_lights_a_register_and_names_stay_text(show):
    body = BLUR.read_text().split("...\n", 1)[1].replace("name: blur_rows", f"name: '{HOSTILE}'")
    page = show(body, "-mtriple=amdgcn", "-mcpu=gfx900")
    assert (page.text("#name"), page.each("img")) == (HOSTILE, [])
    assert page.each("#graph text") == ["bb.0 20", "bb.1 28", "bb.2 14"]
    plain = page.value("byId('lanes').toDataURL()")
    page.point("#listing [data-reg='%old']")
    assert page.each("#listing .lit", "classList.contains('def')") == [True] + [False] * 4
    assert page.each("#graph .lit text") == ["bb.1 28"]
    story = "%old:vreg_128 is written at line 21 and read at lines 25, 27, 29, 31"
    assert page.each("#story p")[0] == story
    assert page.value("byId('lanes').toDataURL()") != plain
    page.point("#lanes", 78, 22 + 5 * 18 + 4)
    assert page.text("#story h3") == "%in$vgpr0_vgpr1"


def test_a_long_function_has_only_the_rows_in_sight(show):
    chain = "".join(f"    %{n + 1}:gpr = ADDI %{n}, 1\n" for n in range(2000))
    head = "name: long\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10\n"
    text = f"{head}    %0:gpr = COPY $x10\n{chain}    SD %2000, %0, 0\n    PseudoRET\n"
    page = show(text, "-mtriple=riscv64", command=("run-pass", "livevars"))
    page.search("%1500")
    assert page.text(".marked") == "1506%1500:gpr = ADDI killed %1499, 1"
    assert len(page.each("#listing .lit")) == 2
    assert len(page.each(".row")) < 60


# The address


def test_the_address_follows_the_function_and_the_register(two, tmp_path):
    page = two()
    page.point("#listing [data-reg='%7']", click=True)
    assert page.value("location.hash") == "#function=first&register=%257"
    page.search("%bias")
    address = page.value("location.hash")
    assert address == f"#function={SECOND_ENCODED}&register=%25bias"
    page.press("Escape")
    assert page.value("location.hash") == f"#function={SECOND_ENCODED}"
    page.open(tmp_path / "page.html", address)
    assert (page.function, page.chosen) == (SECOND, "%bias")


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("#%12", ("first", "%12", "7")),
        ("#%2512", ("first", "%12", "7")),
        ("#%25", ("first", "%25", "7")),
        ("#%bias", (SECOND, "%bias", "25")),
        ("#%25bias", (SECOND, "%bias", "25")),
        ("#register=%245", (SECOND, "%245", "24")),
        ("#12", ("first", "", "12")),
        (f"#function={SECOND_ENCODED}&register=%257", (SECOND, "%7", "23")),
        (f"#function={SECOND_ENCODED}&register=%7&line=27", (SECOND, "%7", "27")),
    ],
)
def test_an_address_works_when_opened_and_when_changed(two, fragment, expected):
    page = two(fragment)
    assert (page.function, page.chosen, page.line) == expected
    page.change_address("#function=first&register=%257&line=13")
    assert (page.function, page.chosen, page.line) == ("first", "%7", "13")
    page.change_address(fragment)
    assert (page.function, page.chosen, page.line) == expected


@pytest.mark.parametrize(
    ("fragment", "status"),
    [
        ("#function=third", "There is no function third"),
        ("#function=first&register=%25bias", "No instruction names %bias"),
        ("#%", "Nothing matches %"),
    ],
)
def test_an_address_of_nothing_marks_nothing(two, fragment, status):
    page = two(fragment)
    assert (page.status, page.line, page.chosen) == (status, "", "")


# Search


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("SD", "11 12 11"),
        ("sd", "11 12 11"),
        ("%7", "6 7 11 12 13 6"),
        ("bb.5", "10 13 10"),
        ("%bb.5", "10 13 10"),
        ("bb.50:", "14 14"),
        ("BNE %12,", "13 13"),
        ("line 12", "12 12"),
    ],
)
def test_enter_goes_to_the_next_match_and_round(two, query, lines):
    assert two().lines_of(query, len(lines.split())) == lines


def test_shift_goes_back_and_a_search_can_be_made_again(two):
    page = two()
    page.search("%7")
    page.press("Enter", shift=True)
    assert (page.line, page.status) == ("13", "5 of 5")
    page.search("%7")
    assert (page.line, page.chosen) == ("6", "%7")


@pytest.mark.parametrize(
    ("query", "lines", "chosen"),
    [
        ("%row.sub1", "36 36", "%row"),
        ("%sum.sub0", "35 47 35", "%sum"),
        ("%old:vreg_128", "30 30", "%old"),
        ("V_MAC_F32_e32", "35 37 39", ""),
        ("$scc", "42 43 44 42", ""),
    ],
)
def test_search_takes_what_the_listing_prints(blur, query, lines, chosen):
    assert (blur.lines_of(query, len(lines.split())), blur.chosen) == (lines, chosen)


def test_a_physical_register_finds_those_that_live_in_it(blur):
    blur.search("%old")
    home = blur.text("#story h3 small")
    first = home.replace("[", "").split(":")[0]
    for spelling in home, first, first.removeprefix("$"):
        blur.search(spelling)
        assert "%old" in blur.status.split(" holds ")[1]
        assert "%old" in blur.each("#listing .lit")


def test_what_only_a_pass_made_is_found_in_its_tab(blur):
    blur.search("SI_SPILL_V128_SAVE")
    assert blur.tab != "Live ranges"
    assert "SI_SPILL_V128_SAVE" in blur.text(".row.marked")


@pytest.mark.parametrize(
    ("line", "tab"), [("8", "register-coalescer"), ("9", "dead-mi-elimination")]
)
def test_a_line_that_is_gone_is_shown_where_it_went(two, line, tab):
    page = two()
    page.search(line)
    assert (page.tab, page.line) == (tab, line)
    assert page.text(".row.marked.removed")
    assert page.status.endswith(f"it is gone after {tab}")


def test_a_line_of_another_function_is_found_there(two):
    page = two()
    page.search("25")
    assert (page.function, page.line, page.status) == (SECOND, "25", f"1 of 1 in {SECOND} · store of %bias")  # fmt: skip


@pytest.mark.parametrize("query", ["5", "16", "999", "0", "%99", "bb.7", "(a+", "$x31"])
def test_what_is_not_there_marks_no_neighbour(two, query):
    page = two()
    page.search(query)
    assert page.line == ""
    assert page.status.startswith("No") and page.status.endswith(query)


# Marks, tabs and keys


@pytest.mark.parametrize(
    ("allocator", "badges"),
    [
        ("regallocfast", {"23": "▼", "25": "▼", "27": "▲2"}),
        ("regallocbasic", {"23": "▼", "24": "▲", "25": "▲▼", "27": "▲2"}),
    ],
)
def test_stores_and_reloads_have_badges(two, allocator, badges):
    page = two(f"#function={SECOND_ENCODED}", f"--allocator={allocator}")
    lines = page.each(".badge", "parentNode.firstChild.textContent")
    assert dict(zip(lines, page.each(".badge"), strict=True)) == badges


def test_tabs_have_line_numbers_and_hide_changes_of_kill_flags(two):
    page = two()
    assert "livevars" not in page.tabs
    page.tab_to("it.id === 'show-kills'")
    page.press(" ")
    page.tab_to("it.textContent.startsWith('livevars')")
    page.press("Enter")
    rows = [" ".join(row.split()) for row in page.each("#changes .removed, #changes .added")]
    assert rows[2:4] == ["8- %12:gpr = COPY %25", "8+ %12:gpr = COPY killed %25"]


def test_the_legend_names_each_colour_and_sign(blur):
    legend = blur.text("#legend")
    assert [w for w in ("split", "spilled", "physical", "▼", "▲") if w not in legend] == []


def test_keys_walk_the_rows_the_registers_and_the_blocks(blur):
    blur.tab_to("it.id === 'listing'")
    blur.press("Home", *["ArrowDown"] * 5)
    assert (blur.line, blur.status) == ("25", "store of %gain")
    blur.press("ArrowRight")
    assert blur.chosen == "%gain"
    blur.press("ArrowRight")
    assert blur.chosen == "%out"
    blur.press("Escape")
    assert blur.chosen == ""
    blur.tab_to("it.id === 'graph'")
    blur.press("ArrowDown")
    assert blur.line == "29"


def test_keys_reach_the_answers_the_files_and_the_functions(blur, two):
    blur.tab_to("it.dataset.reg === '%w'")
    blur.press("Enter")
    assert blur.chosen == "%w"
    blur.tab_to("it.dataset.line === '18'")
    blur.press(" ")
    assert blur.line == "18"
    blur.tab_to("it.textContent === 'SGPRs'")
    blur.press("Enter")
    assert blur.text("#files .chosen") == "SGPRs"
    page = two()
    page.tab_to("it.id === 'function'")
    page.press("ArrowDown")
    assert page.value("location.hash") == f"#function={SECOND_ENCODED}"


def test_a_key_opens_a_fold(show):
    stores = "    SD %1, %1, 0\n" * 20
    head = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    %1:gpr = LD $x2, 0\n"
    text = f"{head}{stores}    %2:gpr = ADDI %1, 1\n    PseudoRET\n"
    page = show(text, "-mtriple=riscv64", command=("run-pass", "dead-mi-elimination"))
    page.search("26")
    assert page.text(".fold").strip() == "⋯ 16 lines stay the same"
    page.press("Escape", "Home", *["ArrowDown"] * 3, "Enter")
    assert page.each("#changes .number") == [str(line) for line in range(4, 28)]
