"""Turning LLVM's answers into a description's tables, which say each thing once."""

from collections.abc import Iterable, Mapping
from typing import Any

from mirkit.describe.constant_names import find_constants
from mirkit.describe.operand_names import EXAMPLES
from mirkit.describe.program import Program, Tables
from mirkit.describe.variants import CONVENTIONS, MODES, VARIANTS, Choice
from mirkit.description.schedule import OPCODES_PER_RECORD

LAYOUT_TABLES = ("class_sizes", "subreg_ranges", "bank_sizes")
# In these fields 0 is a number like any other, and -1 stands for none.
NUMBERED_FIELDS = ("class", "base_class", "class_by_mode", "tied_to")


def runs(numbers: Iterable[int]) -> list[int | list[int]]:
    """The list with `[first, count]` in place of consecutive numbers."""
    found: list[list[int]] = []
    for number in numbers:
        if found and sum(found[-1]) == number:
            found[-1][1] += 1
        else:
            found.append([number, 1])
    return [run if run[1] > 1 else run[0] for run in found]


def bits(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


def without_defaults(record: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in record.items() if (v != -1 if k in NUMBERED_FIELDS else v)}


def dense(table: dict[int, Any]) -> list[Any]:
    return [table.get(number, -1) for number in range(max(table, default=-1) + 1)]


class Pool:
    """A table in which each distinct value is stored once."""

    def __init__(self, table: dict[int, Any]) -> None:
        self.table = table
        self.numbers: dict[str, int] = {}

    def number_of(self, value: object) -> int:
        number = self.numbers.setdefault(repr(value), len(self.numbers))
        self.table[number] = value
        return number

    def share(self, record: dict[str, Any], *fields: str) -> dict[str, Any]:
        record = without_defaults(record)
        return record | {name: self.number_of(record[name]) for name in fields if name in record}


def name_operands(tables: Tables, examples: str) -> None:
    ids = tables.pop("operand_ids", {})
    spellings: dict[int, str] = {}
    for opcode, *names in map(str.split, examples.strip().splitlines()):
        pairs = zip(ids[tables["opcode_numbers"][opcode]], names, strict=False)
        spellings |= {number: name for number, name in pairs if name != "_"}
    for opcode, numbers in ids.items():
        for operand, number in zip(tables["opcodes"][opcode]["operands"], numbers, strict=False):
            operand["name"] = spellings.get(number, "")


def compact_opcodes(tables: Tables, lists: Pool, target: str) -> None:
    tables["opcode_numbers"] = {record["name"]: n for n, record in tables["opcodes"].items()}
    name_operands(tables, EXAMPLES.get(target, ""))
    for number, record in tables["opcodes"].items():
        record["operands"] = list(map(without_defaults, record["operands"]))
        tables["opcodes"][number] = lists.share(record, "operands")


def compact_registers(tables: Tables, lists: Pool) -> None:
    for reg, record in tables["registers"].items():
        if reg:
            first = record["first_unit"] = record["units"][0]
            record["units"] = [unit - first for unit in record["units"]]
            tables["register_numbers"][record["name"].lower()] = reg
        shared = ("units", "unit_lanes", "indices", "subregs", "superregs")
        tables["registers"][reg] = lists.share(record, *shared)
    tables["masks"] = {name: runs(preserved) for name, preserved in tables["masks"].items()}
    for index, (name, _) in tables["subreg_indices"].items():
        tables["subreg_numbers"][name] = index


def compact_classes(tables: Tables, lists: Pool) -> None:
    classes = tables["classes"]
    tables["facts"]["allocatable_classes"] = bits(n for n in classes if classes[n]["allocatable"])
    for number, record in classes.items():
        record["registers"] = runs(record["registers"])
        record["subclasses"] = int(record["subclasses"], 16)
        classes[number] = {"registers": []} | without_defaults(record)
        tables["class_numbers"][record["name"].lower()] = number
    class_sets = Pool(tables["class_sets"])
    for number, record in tables["class_parts"].items():
        pairs = [(i, class_sets.number_of(int(digits, 16))) for i, digits in record["projections"]]
        record["projections"] = [item for pair in pairs for item in pair]
        tables["class_parts"][number] = lists.share(record, "with_subreg", "subreg_class")
    for number, record in tables["banks"].items():
        record["classes"] = bits(record["classes"])
        tables["bank_numbers"][record["name"].lower()] = number


def compact_schedules(tables: Tables) -> None:
    """A model's schedules come by the number of a class, or for a variant by an opcode's name."""
    classes = dense(tables.pop("schedule_classes"))
    for row, first in enumerate(range(0, len(classes), OPCODES_PER_RECORD)):
        tables["schedule_classes"][row] = classes[first : first + OPCODES_PER_RECORD]
    pool = Pool(tables["schedules"])
    for number, model in tables["schedule_models"].items():
        given = tables.pop(f"schedules.{number}", {}).items()
        pooled = {key: pool.number_of(each and without_defaults(each)) for key, each in given}
        model["classes"] = dense({key: n for key, n in pooled.items() if isinstance(key, int)})
        model["variants"] = {key: n for key, n in pooled.items() if isinstance(key, str)}


def add_mode(tables: Tables, name: str, answers: Tables, layouts: Pool) -> None:
    layout = {kind: dense(answers[kind]) for kind in LAYOUT_TABLES}
    number = layouts.number_of(layout)
    for kind in LAYOUT_TABLES:
        tables[kind][number] = layout[kind]
    costs = answers["costs"]
    tables["modes"][name] = answers["mode"] | {
        "layout": number,
        "operand_classes": dense(answers["operand_classes"]),
        "orders": {rc: runs(order) for rc, order in answers["orders"].items()},
        "costs": [
            [cost, runs(reg for reg in costs if costs[reg] == cost)]
            for cost in sorted(set(costs.values()))
        ],
    }
    for direction in ("numbers", "registers"):
        pairs = answers[f"dwarf_{direction}"]
        tables["dwarf"][f"{name}.{direction}"] = [runs(pairs), runs(pairs.values())]


def add_variants(tables: Tables, program: Program, target: str) -> None:
    cases = {
        (variant, convention): "\t".join([*choice, function])
        for variant, choice in VARIANTS[target].items()
        for convention, function in CONVENTIONS[target].items()
    }
    answers = program.ask("probe", text="\n".join(cases.values()))["probes"]
    for (variant, convention), case in cases.items():
        tables["callee_saved"][f"{variant} {convention}"] = runs(answers[case]["callee_saved"])
        widened = enumerate(answers[case]["superclasses"])
        tables["legal_superclasses"][variant] = [pair for pair in widened if pair[0] != pair[1]]


def facts(program: Program, target: str, choice: Choice) -> Tables:
    """What holds for every processor."""
    tables = program.ask("facts", *choice)
    tables["facts"]["constants"] = tables.pop("constants", {}) | find_constants(tables, target)
    compact_schedules(tables)
    lists = Pool(tables["lists"])
    compact_opcodes(tables, lists, target)
    compact_registers(tables, lists)
    compact_classes(tables, lists)
    return tables


def add_modes(tables: Tables, program: Program, modes: Mapping[str, tuple[str, ...]]) -> None:
    layouts = Pool({})
    for name, choice in modes.items():
        add_mode(tables, name, program.ask("mode", *choice), layouts)


def with_listed_variants(program: Program, target: str) -> Tables:
    tables = facts(program, target, next(iter(MODES[target].values())))
    add_modes(tables, program, MODES[target])
    add_variants(tables, program, target)
    return tables
