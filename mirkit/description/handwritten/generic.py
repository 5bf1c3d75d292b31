"""`banks:`, `legal:` and `rules:`: what takes generic instructions to the target's own."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any, Final

from mirkit.description.description import Description
from mirkit.description.handwritten.classes import Classes
from mirkit.description.handwritten.entries import Entry
from mirkit.errors import did_you_mean

_KINDS: Final = ("integers", "floats", "vectors")
_FIRST, _LAST = "G_ASSERT_SEXT", "G_UBFX"
_TYPE: Final = re.compile(r"(?:v([2-9]|[1-9]\d{1,3}))?s([1-9]\d{0,3})")

Tables = dict[str, dict[Any, Any]]


def fill_generic(
    top: Mapping[str, Entry], classes: Classes, tables: Tables, lender: Description
) -> None:
    """The generic opcodes are the same for every target, so those of `lender` serve."""
    if "banks" not in top:
        key = "legal" if "legal" in top else "rules"
        raise top[key].error(f"'{key}' needs 'banks' too")
    names = _add_opcodes(top["opcodes"], tables, lender)
    _add_banks(top["banks"], classes, tables)
    if "legal" in top:
        tables["legal_types"] = _legal_types(top["legal"], names)
    if "rules" in top:
        folder = os.path.dirname(top["rules"].position().file)
        path = tables["facts"]["rules"] = os.path.join(folder, top["rules"].text())
        if not os.path.isfile(path):
            raise top["rules"].error(f"there is no file '{path}'")


def _add_opcodes(own: Entry, tables: Tables, lender: Description) -> list[str]:
    numbers, theirs, names = tables["opcode_numbers"], lender.table("opcode_numbers"), []
    for number in range(theirs[_FIRST], theirs[_LAST] + 1):
        record = lender.table("opcodes")[number]
        if record["name"] in numbers:
            raise own.error(f"'{record['name']}' is the name of a generic opcode")
        names.append(record["name"])
        new = numbers[names[-1]] = len(numbers)
        tables["opcodes"][new] = {**record, "operands": lender.list_in(record, "operands")}
    return names


def _add_banks(entry: Entry, classes: Classes, tables: Tables) -> None:
    tables |= {"banks": {}, "bank_numbers": {}, "bank_classes": {}}
    banks, sizes = tables["banks"], []
    homes: dict[str, str] = {}
    for number, (name, each) in enumerate(entry.items()):
        fields = each.fields("classes", "holds")
        listed = [e.choice("class", classes.numbers) for e in fields["classes"].elements()]
        if not listed:
            raise fields["classes"].error("a bank needs a class")
        whole = [classes.all[classes.numbers[rc]] for rc in listed]
        within = [any(rc.members <= e.members for e in whole) for rc in classes.all]
        banks[number] = {"name": name.name(), "classes": sum(x << n for n, x in enumerate(within))}
        tables["bank_numbers"][name.name().lower()] = number
        tables["bank_classes"][name.name().lower()] = [rc.lower() for rc in listed]
        sizes.append(max(rc.bits for rc in whole))
        for kind in fields["holds"].elements() if "holds" in fields else ():
            if kind.choice("kind of value", _KINDS) in homes:
                raise kind.error(f"the bank '{homes[kind.text()]}' holds {kind.text()} already")
            homes[kind.text()] = name.name().lower()
    if not banks:
        raise entry.error("name at least one bank")
    tables["bank_sizes"] = {0: sizes}
    tables["facts"]["bank_homes"] = dict.fromkeys(_KINDS, banks[0]["name"].lower()) | homes


def _legal_types(entry: Entry, known: list[str]) -> dict[str, list[tuple[int, int]]]:
    """For each opcode, its types as a number of elements and their size."""
    legal: dict[str, list[tuple[int, int]]] = {}
    for key, each in entry.items():
        types = []
        for written in each.elements():
            if not (match := _TYPE.fullmatch(written.text())):
                raise written.error("expected a type such as s32 or v4s32")
            types.append((int(match[1] or 1), int(match[2])))
        for name in key.text().split():
            if name in legal or name not in known:
                hint = did_you_mean(name, known)
                cause = "is listed twice" if name in legal else f"is no generic opcode{hint}"
                raise key.error(f"'{name}' {cause}")
            legal[name] = types
    return legal
