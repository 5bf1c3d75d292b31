"""A target that is written by hand in YAML, as the tables that a generated description has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from mirkit.description.description import Description
from mirkit.description.handwritten.classes import Classes
from mirkit.description.handwritten.entries import Entry
from mirkit.description.handwritten.generic import fill_generic
from mirkit.description.handwritten.opcodes import Opcodes
from mirkit.description.handwritten.registers import Registers

VERSION: Final = 1


def read_description(text: str, path: str, lender: Callable[[], Description]) -> Description:
    """The fact `name` is the first word of the target's triples.

    `lender` gives a description that has the generic opcodes, if the file needs those.
    """
    top = Entry.parse(text, path).fields(
        "version name registers classes opcodes",
        "pointer-bits callee-saved processors banks legal rules",
    )
    if top["version"].number() != VERSION:
        raise top["version"].error(f"this mirkit reads target files of version {VERSION}")
    registers = Registers(top["registers"])
    classes = Classes(top["classes"], registers)
    opcodes = Opcodes(top["opcodes"], registers, classes)
    bits = top["pointer-bits"].bits() if "pointer-bits" in top else 64
    tables: dict[str, dict[Any, Any]] = {
        "facts": {"name": top["name"].name()},
        "modes": {"default": {"data_layout": f"e-p:{bits}:{bits}", "subregister_liveness": True}},
        "processors": {"generic": {}},
        "choices": {},
    }
    for name, entry in top["processors"].items() if "processors" in top else ():
        features = [each.choice("feature", registers.features) for each in entry.elements()]
        tables["processors"][name.name()] = {"features": features}
    if "callee-saved" in top:
        families = map(registers.named, top["callee-saved"].elements())
        saved = list(dict.fromkeys(reg for family in families for reg in family))
        names = [registers.records[reg]["name"].lower() for reg in saved]
        tables["choices"]["callee_saved"] = [0, [names]]
        tables["masks"] = {"csr": registers.preserved_with(saved)}
    registers.fill(tables)
    classes.fill(tables)
    opcodes.fill(tables)
    if top.keys() & {"banks", "legal", "rules"}:
        fill_generic(top, classes, tables, lender())
    return Description(tables)
