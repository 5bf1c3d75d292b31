"""A vector's element at an index that is not constant.

The hardware indexes words, by a scalar. A divergent index, or a short vector, gets a select for
each element instead.
"""

from __future__ import annotations

from typing import Final

from mirkit.ir import LowLevelType, vector
from mirkit.legalize.types import S1, S32

from .site import Site, rewrites

_SELECTS: Final = "it is a select for each element"
_WORDS: Final = "only words can be indexed, so it is done in halves"


def _wants_selects(site: Site, whole: LowLevelType) -> bool:
    if site.chosen[-1] != "sgpr":
        return True
    if whole.element.size < 32:
        return whole.size > 64
    instructions = whole.count * (1 + (whole.element.size + 31) // 32)
    if site.has("movrel"):
        return instructions <= 15
    return instructions <= 16 or not site.has("vgpr-index-mode")


def _comparable(site: Site, index: int) -> int:
    """The index, where the comparisons will be made."""
    is_mixed = site.chosen[-1] == "sgpr" and set(site.chosen) != {"sgpr"}
    return site.copy_to("vgpr", index) if is_mixed else index


def _is_at(site: Site, index: int, place: int) -> int:
    number = site.on("sgpr", site.constant(S32, place))
    if site.bank(index) == "sgpr":
        return site.icmp("eq", S32, index, number)
    return site.on("vcc", site.icmp("eq", S1, index, number))


def _words(site: Site, whole: int, index: int) -> tuple[int, int, int]:
    """The vector as words, and the places of an element's two."""
    words = site.on(site.chosen[1], site.bitcast(vector(2 * site.type(whole).count, S32), whole))
    one = site.on("sgpr", site.constant(S32, 1))
    low = site.on("sgpr", site.shl(index, one))
    return words, low, site.on("sgpr", site.add(low, one))


@rewrites("EXTRACT_VECTOR_ELT")
def _extract(site: Site) -> str | None:
    results, whole, index = site.parts(0), site.instr.reg(1), site.instr.reg(2)
    if _wants_selects(site, site.type(whole)):
        index, step = _comparable(site, index), len(results)
        parts = site.unmerge(site.type(results[0]), whole)
        found = parts[:step]
        for start in range(step, len(parts), step):
            is_here = _is_at(site, index, start // step)
            pairs = zip(parts[start : start + step], found, strict=True)
            found = [site.select(is_here, *pair) for pair in pairs]
        for result, value in zip(results, found, strict=True):
            site.copy(result, value)
        site.remove()
        return _SELECTS
    if len(results) == 1:
        return None
    words, *places = _words(site, whole, index)
    for result, place in zip(results, places, strict=True):
        site.op("G_EXTRACT_VECTOR_ELT", result, words, place)
    site.remove()
    return _WORDS


@rewrites("INSERT_VECTOR_ELT")
def _insert(site: Site) -> str | None:
    site.use_stand_ins()
    instr, values = site.instr, site.parts(2)
    result, whole, index = instr.reg(0), instr.reg(1), instr.reg(3)
    if _wants_selects(site, site.type(whole)):
        index, step = _comparable(site, index), len(values)
        parts, chosen = site.unmerge(site.type(values[0]), whole), []
        for start in range(0, len(parts), step):
            is_here = _is_at(site, index, start // step)
            for value, old in zip(values, parts[start : start + step], strict=True):
                is_there = site.bank(value) == site.default
                new = value if is_there else site.copy_to(site.default, value)
                chosen.append(site.select(is_here, new, old))
        if step == 1:
            site.merge(result, chosen)
        else:
            site.bitcast(result, site.merge(vector(len(chosen), S32), chosen))
        site.remove()
        return _SELECTS
    if len(values) == 1:
        return None
    words, *places = _words(site, whole, index)
    for value, place in zip(values, places, strict=True):
        words = site.like("G_INSERT_VECTOR_ELT", words, value, place)
    site.bitcast(result, words)
    site.remove()
    return _WORDS
