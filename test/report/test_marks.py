"""Where the page marks stores and reloads."""

import json
import random
import re

import pytest

CALL = "PseudoCALL target-flags(riscv-call) &g, csr_noregs, implicit-def dead $x1"
HEAD = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
ACROSS_A_CALL = f"""{HEAD}\
    liveins: $x10
    %0:gpr = COPY $x10
    %1:gpr = LD %0, 0
    {CALL}
    SD %1, %0, 8
    BEQ %0, $x0, %bb.1
  bb.1:
    $x10 = COPY %1
    PseudoRET implicit $x10
"""


@pytest.fixture
def charted(mirkit, write):
    def chart(text, *args):
        write("f.mir", text)
        page = mirkit("explain", "f.mir", "-mtriple=riscv64", "--html", "-", *args).out
        return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["functions"][0]

    return chart


def marks(function):
    return sorted((line, *mark) for _, line, _, _, each in function["rows"] for mark in each)


def test_the_fast_allocator_reloads_after_a_call_and_in_each_block(charted):
    assert marks(charted(ACROSS_A_CALL, "--allocator=regallocfast")) == [
        (6, "store", "%0"),
        (7, "store", "%1"),
        (9, "reload", "%0"),
        (9, "reload", "%1"),
        (12, "reload", "%1"),
    ]


def test_the_basic_allocator_reloads_for_each_use(charted):
    # The copies on lines 6 and 12 themselves become a store and a reload.
    assert marks(charted(ACROSS_A_CALL, "--allocator=regallocbasic")) == [
        (6, "store", "%0"),
        (7, "reload", "%0"),
        (7, "store", "%1"),
        (9, "reload", "%0"),
        (9, "reload", "%1"),
        (10, "reload", "%0"),
        (12, "reload", "%1"),
    ]


def test_spill_code_that_came_with_the_file_is_marked_on_its_own_line(charted, mirkit, write):
    write("f.mir", ACROSS_A_CALL)
    done = mirkit("run-pass", "regallocbasic,virtregrewriter", "f.mir", "-mtriple=riscv64").out
    expected = [
        (number, "store" if "(store" in line else "reload", "")
        for number, line in enumerate(done.splitlines(), 1)
        if "%stack." in line
    ]
    assert marks(charted(done)) == expected != []


def random_function(seed):
    pick = random.Random(seed)
    lines = ["liveins: $x10", "%0:gpr = COPY $x10"]
    for new in range(1, 25):
        a, b = pick.randrange(new), pick.randrange(new)
        lines.append(pick.choice([f"%{new}:gpr = LD %{a}, 0", f"%{new}:gpr = COPY %{a}"]))
        lines.append(pick.choice([f"SD %{new}, %{b}, 0"] * 6 + [CALL, f"\n  bb.{new}:"]))
    return HEAD + "".join(f"    {line}\n" for line in [*lines, "PseudoRET"])


@pytest.mark.parametrize("allocator", ["regallocfast", "regallocbasic"])
@pytest.mark.parametrize("seed", range(8))
def test_every_store_is_at_a_definition_and_none_is_missing(charted, allocator, seed):
    function = charted(random_function(seed), f"--allocator={allocator}", "-stress-regalloc=4")
    counts = {"store": 0, "reload": 0}
    for text, *_, each in function["rows"]:
        for kind, name in each:
            counts[kind] = counts.get(kind, 0) + 1
            assert kind != "store" or text.startswith(f"{name}:")
            if kind == "reload" and allocator == "regallocbasic":
                assert name in re.findall(r"%\d+", text.split(" = ")[-1])
    spills, reloads = (int(figure.split()[0]) for figure in function["headline"][-3:-1])
    assert (counts["store"], counts["reload"]) == (spills, reloads) != (0, 0)
