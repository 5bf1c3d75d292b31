"""`opcodes:`, with LLVM's standard ones before them and each class's spill opcodes after them."""

from __future__ import annotations

from typing import Any, Final

from mirkit.description.handwritten.classes import Classes
from mirkit.description.handwritten.entries import Entry
from mirkit.description.handwritten.registers import Registers
from mirkit.description.opcodes import IMMEDIATE_OPERAND, REGISTER_OPERAND
from mirkit.errors import Position

Record = dict[str, Any]

_IMMEDIATE: Final[Record] = {"type": IMMEDIATE_OPERAND}
_OTHER_OPERANDS: Final[dict[str, Record]] = {"imm": _IMMEDIATE, "block": {}, "any": {}}
_PROPERTIES: Final = {
    "load": "may_load",
    "store": "may_store",
    "side-effects": "has_side_effects",
    "commutable": "is_commutable",
    "rematerializable": "is_rematerializable is_as_cheap_as_a_move",
    "variadic": "is_variadic",
    "call": "is_call",
    "return": "is_return is_terminator is_barrier",
    "jump": "is_branch is_terminator is_barrier",
    "branch": "is_branch is_terminator",
}
_SPILL_FORMULAS: Final = "store(op1, op0)", "op0 = load(op1, width(op0))"
_SPILL: Final[Record] = {"stack_id": "default", "within": "", "is_recognised": True}
_MARKER: Final = "is_variadic is_meta"
# Each with its number of results, its operands and its flags.
_STANDARD: Final[dict[str, tuple[int, list[Record], str]]] = {
    "PHI": (1, [{}], "is_variadic"),
    "INLINEASM": (0, [], "is_variadic"),
    "KILL": (0, [], _MARKER),
    "EXTRACT_SUBREG": (1, [{}, {}, _IMMEDIATE], ""),
    "INSERT_SUBREG": (1, [{}, {"tied_to": 0}, {}, _IMMEDIATE], ""),
    "IMPLICIT_DEF": (1, [{}], "is_meta is_rematerializable is_as_cheap_as_a_move"),
    "SUBREG_TO_REG": (1, [{}, {}, {}, _IMMEDIATE], ""),
    "DBG_VALUE": (0, [], _MARKER),
    "REG_SEQUENCE": (1, [{}, {}], "is_variadic is_as_cheap_as_a_move"),
    "COPY": (1, [{}, {}], "is_as_cheap_as_a_move"),
    "BUNDLE": (0, [], "is_variadic"),
}


class Opcodes:
    def __init__(self, entry: Entry, registers: Registers, classes: Classes) -> None:
        self._registers = registers
        self._classes = classes
        self._records: dict[str, Record] = {
            name: {"defs": defs, "operands": operands, "flags": f"is_pseudo {flags}"}
            for name, (defs, operands, flags) in _STANDARD.items()
        }
        self._ending: dict[str, list[str]] = {"jump": [], "branch": []}
        self._spills: dict[str, list[str]] = {}
        self._formulas: dict[str, tuple[str, Position]] = {}
        for name, each in entry.items():
            self._add(name, self._read(name.name(), each))
        for rc in classes.all:
            operands = [self._register_operand(rc.name), {}]
            for defs, name in enumerate(rc.spills):
                flags = "may_load" if defs else "may_store"
                self._add(name, {"defs": defs, "operands": operands, "flags": flags})
                self._formulas[name.text()] = _SPILL_FORMULAS[defs], name.position()
        # A class without spill opcodes of its own takes those of a class around it.
        for rc in classes.all:
            around = [each for each in (rc, *classes.all) if rc.members <= each.members]
            if names := next((each.spills for each in around if each.spills), None):
                self._spills[rc.name.lower()] = [each.text() for each in names]

    def _add(self, name: Entry, record: Record) -> None:
        if name.name() in self._records:
            raise name.error(f"the opcode '{name.text()}' is already defined")
        self._records[name.text()] = record

    def _read(self, name: str, entry: Entry) -> Record:
        keys = "defs uses is tied early-clobber implicit-defs implicit-uses means"
        fields = entry.fields("", keys)
        if means := fields.pop("means", None):
            self._formulas[name] = means.text(), means.position()
        lists = {key: each.elements() for key, each in fields.items() if key != "tied"}
        classes = self._classes.numbers
        defs = [self._register_operand(e.choice("class", classes)) for e in lists.get("defs", ())]
        operands = defs + [self._use(each) for each in lists.get("uses", ())]
        for each in lists.get("early-clobber", ()):
            operands[_place(each, range(len(defs)))]["early_clobber"] = True
        uses = [n for n in range(len(defs), len(operands)) if "class" in operands[n]]
        for use, result in fields["tied"].items() if "tied" in fields else ():
            operands[_place(use, uses)]["tied_to"] = _place(result, range(len(defs)))
        flags = []
        for each in lists.get("is", ()):
            word = each.choice("property", _PROPERTIES)
            flags.append(_PROPERTIES[word])
            if word in self._ending:
                if [use.text() for use in lists.get("uses", ())][-1:] != ["block"]:
                    raise each.error(f"the last operand of a {word} is 'block'")
                self._ending[word].append(name)
        record: Record = {"defs": len(defs), "operands": operands, "flags": " ".join(flags)}
        for kind in ("defs", "uses"):
            named = map(self._registers.named, lists.get(f"implicit-{kind}", ()))
            record[f"implicit_{kind}"] = [reg for family in named for reg in family]
        return record

    def _use(self, entry: Entry) -> Record:
        kind = entry.choice("class or operand kind", [*self._classes.numbers, *_OTHER_OPERANDS])
        return _OTHER_OPERANDS[kind] if kind in _OTHER_OPERANDS else self._register_operand(kind)

    def _register_operand(self, class_name: str) -> Record:
        return {"type": REGISTER_OPERAND, "class": self._classes.numbers[class_name]}

    def fill(self, tables: dict[str, dict[Any, Any]]) -> None:
        named = [record | {"name": name} for name, record in self._records.items()]
        tables["opcodes"] = dict(enumerate(named))
        tables["opcode_numbers"] = {name: number for number, name in enumerate(self._records)}
        choices: dict[str, Any] = {"jump": next(([n, "block"] for n in self._ending["jump"]), None)}
        tables["spill_opcodes"] = {}
        for rc, (store, load) in self._spills.items():
            spill = {"store": [store, "value", "slot"], "load": [load, "value", "slot"]}
            choices[f"spill {rc}"] = record = _SPILL | spill
            tables["spill_opcodes"] |= {store: [record], load: [record]}
        tables["choices"] |= {question: [0, [answer]] for question, answer in choices.items()}
        tables["formulas"] = self._formulas
        branches = self._ending["branch"]
        tables["conditional_branches"] = {
            n: len(self._records[n]["operands"]) - 1 for n in branches
        }


def _place(entry: Entry, allowed: range | list[int]) -> int:
    if entry.number() not in allowed:
        numbers = ", ".join(map(str, allowed)) or "none"
        raise entry.error(f"operand {entry.text()} does not fit here; those that do: {numbers}")
    return entry.number()
