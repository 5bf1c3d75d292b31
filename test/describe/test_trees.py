from itertools import combinations

from mirkit.describe.cases import Case
from mirkit.describe.trees import Rows, traits_in
from mirkit.target.choices import decide

TRAITS = ["+a", "+b", "+c", "calls", "naked"]
CASES = [frozenset(each) for size in range(6) for each in combinations(TRAITS, size)]


def test_a_tree_gives_every_answer_and_asks_only_what_matters():
    def answer(traits):
        return ["fp"] if "calls" in traits and "naked" not in traits else "+a" in traits

    choice = Rows(CASES).choice([answer(each) for each in CASES])
    assert set(traits_in(choice[0])) == {"calls", "naked", "+a"}
    assert all(decide({"q": choice}, "q", each, ()) == answer(each) for each in CASES)


def test_a_tree_builds_on_an_earlier_answer():
    rows = Rows(CASES)
    first = [bool(each & {"+a", "+b", "+c"}) for each in CASES]
    second = [["r11"] if holds else None for holds in first]
    choices = {"first": rows.choice(first)}
    rows.build_on("first", first)
    choices["second"] = Rows(CASES).choice(second)
    assert len(list(traits_in(choices["second"][0]))) == 3
    third = [(holds, "calls" in each) for holds, each in zip(first, CASES, strict=True)]
    choices["third"] = rows.choice(third)
    assert set(traits_in(choices["third"][0])) == {"?first", "calls"}
    assert decide(choices, "third", {"+b"}, {"calls"}) == [True, True]


def test_rows_that_nothing_parts_get_the_commonest_answer():
    assert decide({"q": Rows([[], [], []]).choice([1, 2, 2])}, "q", (), ()) == 2


def test_a_case_spells_its_functions_in_ir():
    traits = ["convention:ghccc", "attribute:naked", "attribute:frame-pointer=all", "calls"]
    line = Case("sparc", "v8", functions=(frozenset(traits),)).line()
    assert line.startswith("sparc\tv8\t\t\tdefine void @f0()")
    assert line.endswith(
        'define ghccc void @f1() "frame-pointer"="all" naked "frame"="calls" { unreachable }'
    )
