from mirkit.ir import scalar, vector
from mirkit.legalize import Action, Query, Table
from mirkit.legalize.table import access
from mirkit.legalize.types import S8, S16, S32, S64, common_part, common_whole


def answer(ladder, *types, **memory):
    return ladder.step(Query("G_ADD", types, **memory))[:3]


def test_the_first_rung_that_holds_decides():
    ladder = Table()("G_ADD").legal(S32).legal(S16, when=False).widen_to_power_of_two(0)
    ladder.clamp(0, S32, S32).max_count(0, S8, 4)
    assert answer(ladder, S32) == (Action.LEGAL, 0, None)
    assert answer(ladder, S16) == (Action.WIDEN, 0, S32)
    assert answer(ladder, scalar(33)) == (Action.WIDEN, 0, S64)
    assert answer(ladder, S64) == (Action.NARROW, 0, S32)
    assert answer(ladder, vector(5, S8)) == (Action.FEWER, 0, vector(4, S8))
    assert answer(ladder, vector(2, S8))[0] is Action.UNSUPPORTED


def test_cases():
    ladder = Table()("G_ADD").lower(({S8, S16}, None), []).legal(access(S32, S64, S16, 16))
    assert answer(ladder, S16, S64)[0] is Action.LOWER
    assert answer(ladder, S32, S64, memory=S16, alignment=16)[0] is Action.LEGAL
    assert answer(ladder, S32, S64, memory=S16, alignment=8)[0] is Action.UNSUPPORTED


def test_common_types():
    assert (common_part(scalar(48), S32), common_whole(scalar(48), S32)) == (S16, scalar(96))
    assert common_part(vector(6, S8), vector(4, S8)) is vector(2, S8)
    assert common_whole(vector(3, S16), S32) is vector(6, S16)
