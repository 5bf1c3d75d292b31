from random import Random

from mirkit.allocation.tenancy import Tenancies
from mirkit.analysis import LiveInterval


def interval_of(reg, start, end):
    interval = LiveInterval(reg)
    interval.add_segment(start, end, interval.new_value(start))
    return interval


def test_units_share_a_tenancy_until_they_are_named_apart():
    tenancies, owner = Tenancies(), interval_of(1, 10, 20)
    whole = tenancies.of_units((1, 2, 3))
    assert len(whole) == 1
    whole[0].add_span(10, 20, owner)
    assert tenancies.of_units((2,))[0].interfering(owner) == [owner]
    assert sorted(tenancy.units for tenancy in whole) == [[1, 3], [2]]


def test_answers_are_those_of_a_table_of_units_and_slots():
    chance, tenancies, placed = Random(1), Tenancies(), {}
    registers = [(0, 1, 2, 3), (0, 1), (2, 3), (1, 2), (3,), (0,)]
    for reg in range(600):
        units, start = chance.choice(registers[: 1 + reg // 60]), chance.randrange(100)
        end = start + chance.randrange(1, 12)
        interval, held = interval_of(reg, start, end), tenancies.of_units(units)
        expected = {
            other
            for other, (its_units, _) in placed.items()
            if other.start < end and start < other.end and set(units) & set(its_units)
        }
        assert {other for each in held for other in each.interfering(interval)} == expected
        assert any(each.overlaps(interval) for each in held) == bool(expected)
        assert any(each.overlaps_span(start, end) for each in held) == bool(expected)
        for other in expected:
            for each in placed[other][1]:
                each.remove_span(other.start)
                assert not (each.recent_start < other.end and other.start < each.recent_end)
            del placed[other]
        for each in held:
            each.add_span(start, end, interval)
        placed[interval] = units, held
