"""Identities between X86 instructions: sources in another order, and three-address forms."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from itertools import permutations

from mirkit.hooks.semantics import Form, Input, Semantics, are_inputs

Forms = Iterator[Form | None]

# The operands that are multiplied and the one that is added, counted from 0.
_FMA_ROLES = {"132": ({0, 2}, 1), "213": ({0, 1}, 2), "231": ({1, 2}, 0)}
_MIRRORED_INTEGER_TEST = (0, 6, 5, 3, 4, 2, 1, 7)
_ARITHMETIC = re.compile(r"(ADD|SUB|INC|DEC|SHL)(8|16|32|64)(r|rr|ri|ri8|ri32)(_DB)?")
_MASKED_MOVE = re.compile(r"VMOV(?:DQ[AU](\d+)|[AU](P[SD]))(Z\d*)rrk")
_ELEMENTS = {"8": "B", "16": "W", "32": "D", "64": "Q"}


def commuted(semantics: Semantics, form: Form) -> Forms:
    for pattern, rule in _COMMUTING_RULES:
        if found := pattern.match(form.opcode.name):
            return rule(semantics, form, found)
    return iter(())


def _with_immediate(change: Callable[[int, re.Match[str]], int | None]) -> _Rule:
    """The rule that swaps the two sources before the immediate, and changes that."""

    def rule(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
        last, immediate = len(form.operands) - 1, form.operands[-1]
        changed = change(immediate, name) if isinstance(immediate, int) else None
        if changed is not None and are_inputs(form, last - 2, last - 1):
            yield form.swapped(last - 2, last - 1).changed(last, changed)

    return rule


def _mirrored_float_test(test: int, name: re.Match[str]) -> int | None:
    if test & 3 in (0, 3):
        return test
    return test ^ 0xF if name[1] else None


def _other_lanes(mask: int, name: re.Match[str]) -> int:
    lanes = min({"PD": 2, "PS": 4, "D": 4, "W": 8}[name[1]] << bool(name[2]), 8)
    inverse = ~mask & (1 << lanes) - 1
    return inverse - 256 if inverse > 127 else inverse


def _double_shift(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    other = semantics.renamed(form, f"SH{'R' if name[1] == 'L' else 'L'}{form.opcode.name[3:]}")
    amount, size = form.operands[3], int(name[2])
    if other and isinstance(amount, int) and 0 < amount < size:
        yield other.swapped(1, 2).changed(3, size - amount)._replace(is_exact=False)


def _low_element_move(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    prefix, kind = name[1], name[2]
    choices = {f"{prefix}BLENDP{kind}rri": 0b10 if kind == "D" else 0b1110}
    for spelling, mask in (choices | ({f"{prefix}SHUFPDrri": 0b10} if kind == "D" else {})).items():
        other = semantics.renamed(form.swapped(1, 2), spelling)
        yield other and other._replace(operands=(*other.operands, mask))


def _shuffle(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    if form.operands[3] == 0b10:
        move = form.swapped(1, 2)._replace(operands=form.swapped(1, 2).operands[:3])
        yield semantics.renamed(move, "MOVSDrr")


def _high_halves(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    other = "UNPCKHPD" if name[2] == "MOVHLPS" else "MOVHLPS"
    size = {"Z": "Z128", "Z128": "Z"}.get(name[3], "")
    yield semantics.renamed(form.swapped(1, 2), f"{name[1]}{other}{size}rr")


def _three_sources(form: Form) -> tuple[list[int], bool]:
    """Their positions, and whether the first also supplies lanes that are not computed."""
    name = form.opcode.name
    masking = re.search(r"[a-z](k|kz)(_Int)?$", name)
    is_merged = "_Int" in name or bool(masking and masking[1] == "k")
    return [1, 3, 4] if masking else [1, 2, 3], is_merged


def _orders(form: Form) -> Iterator[tuple[tuple[int, ...], Form]]:
    """Each order that the three sources may be put in."""
    positions, is_merged = _three_sources(form)
    for order in permutations(range(3)):
        if not (is_merged and order[0]):
            operands = list(form.operands)
            for position, source in zip(positions, order, strict=True):
                operands[position] = form.operands[positions[source]]
            yield order, form._replace(operands=tuple(operands))


def _fused_multiply_add(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    addend = _FMA_ROLES[name[2]][1]
    for order, reordered in _orders(form):
        digits = next(key for key, (_, added) in _FMA_ROLES.items() if order[added] == addend)
        yield semantics.renamed(reordered, name[1] + digits + form.opcode.name[name.end() :])


def _truth_table(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    table = form.operands[-1]
    for order, reordered in _orders(form) if isinstance(table, int) else ():
        assert isinstance(table, int)
        rows = [sum((row >> 2 - i & 1) << 2 - order[i] for i in range(3)) for row in range(8)]
        changed = sum((table >> old & 1) << new for new, old in enumerate(rows))
        yield reordered.changed(len(form.operands) - 1, changed)
        yield reordered.changed(len(form.operands) - 1, changed - 256 * (changed > 127))


def _two_tables(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    positions, is_merged = _three_sources(form)
    other = f"VPERM{'T' if name[1] == 'I' else 'I'}{form.opcode.name[name.end(1) :]}"
    if not is_merged:
        yield semantics.renamed(form.swapped(*positions[:2]), other)


def _first_two(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    first = form.opcode.num_defs
    if are_inputs(form, first, first + 1):
        yield form.swapped(first, first + 1)


def _last_two(semantics: Semantics, form: Form, name: re.Match[str]) -> Forms:
    last = len(form.operands) - 1
    if last > 0 and are_inputs(form, last - 1, last) and "_Int" not in form.opcode.name:
        yield form.swapped(last - 1, last)


_Rule = Callable[[Semantics, Form, re.Match[str]], Forms]
_COMMUTING_RULES: list[tuple[re.Pattern[str], _Rule]] = [
    (re.compile(pattern), rule)
    for pattern, rule in (
        (r"CMOV\d+rr", _with_immediate(lambda condition, _: condition ^ 1)),
        (r"SH([LR])D(\d+)rri8", _double_shift),
        (r"(V?)CMP[PS](?!.*_Int)", _with_immediate(_mirrored_float_test)),
        (r"VPCMPU?[BWDQ]Z", _with_immediate(lambda test, _: _MIRRORED_INTEGER_TEST[test & 7])),
        (r"V?P?BLEND(PD|PS|D|W)(Y?)rri", _with_immediate(_other_lanes)),
        (r"V?PCLMULQDQ", _with_immediate(lambda halves, _: halves >> 4 & 1 | (halves & 1) << 4)),
        (r"VPERM2[FI]128", _with_immediate(lambda halves, _: halves ^ 0x22)),
        (r"V?DPP[SD]", _with_immediate(lambda lanes, _: lanes)),
        (r"(V?)MOVS([SD])rr", _low_element_move),
        (r"SHUFPDrri", _shuffle),
        (r"(V?)(MOVHLPS|UNPCKHPD)(Z|Z128|)rr$", _high_halves),
        (r"(VFN?M[A-Z]+)(132|213|231)", _fused_multiply_add),
        (r"VFN?M[A-Z]+4|VPMA(CS|DCS)|G_", _first_two),
        (r"VPTERNLOG", _truth_table),
        (r"VPERM([IT])2", _two_tables),
        (
            r"(ADC|ADD|AND|IMUL|X?OR|TEST)\d|K(ADD|AND|OR|XN?OR)[BWDQ]kk|PF(ADD|MUL|CMPEQ)",
            _last_two,
        ),
        (r"V?(ADD|MUL|MAXC|MINC|AND|X?OR|FMULC)([PS][HSD]|BF16)|V?GF2P8MULB", _last_two),
        (r"(V|MMX_)?P(ADD|AND(?!N)|X?OR|AVG|MAX|MIN|MUL|CMPEQ|MADDWD|MADD52|SADBW)", _last_two),
        (r"VPTESTN?M|VPDP[BW](SS|UU)D|VFMADDC", _last_two),
    )
]


def converted(semantics: Semantics, form: Form) -> Forms:
    name, operands = form.opcode.name, form.operands
    if arithmetic := _ARITHMETIC.fullmatch(name):
        if arithmetic[4]:
            # Its sources have no bits in common, so it is a sum.
            yield semantics.renamed(form._replace(is_exact=False), name.removesuffix("_DB"))
        for address in _addresses(arithmetic[1], *operands[1:]):
            sum_ = Form(form.opcode, (operands[0], *address, None), is_exact=False)
            narrow = ("LEA32r", "LEA64_32r", f"LEA64_{arithmetic[2]}r")
            yield from (
                semantics.renamed(sum_, n)
                for n in (["LEA64r"] if arithmetic[2] == "64" else narrow)
            )
    elif test := re.fullmatch(r"TEST(\d+)rr", name):
        if isinstance(operands[0], Input) and operands[0].is_same_register(operands[1]):
            yield semantics.renamed(form.changed(1, 0), f"CMP{test[1]}ri{'32' * (test[1] == '64')}")
    elif move := _MASKED_MOVE.fullmatch(name):
        blend = f"VPBLENDM{_ELEMENTS[move[1]]}" if move[1] else f"VBLENDM{move[2]}"
        yield semantics.renamed(form.swapped(1, 2), f"{blend}{move[3]}rrk")


def _addresses(operation: str, first: Hashable, second: Hashable = 1) -> list[tuple[Hashable, ...]]:
    """The bases, scales, indices and displacements that add up to the same."""
    if isinstance(second, Input):
        return [(first, 1, second, 0)] if operation == "ADD" else []
    if operation in ("ADD", "INC"):
        return [(first, 1, None, second)]
    if not isinstance(second, int):
        return []
    if operation != "SHL":
        return [(first, 1, None, -second)]
    doubled: list[tuple[Hashable, ...]] = [(first, 1, first, 0)] if second == 1 else []
    return [(None, 1 << second, first, 0), *doubled] if 0 < second < 4 else []
