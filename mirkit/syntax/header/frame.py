"""Reads the frame, its objects and the jump tables, all of which may name blocks."""

from __future__ import annotations

from typing import Any, Final

from mirkit.errors import did_you_mean
from mirkit.ir import Block, StackObject
from mirkit.syntax.documents import Item
from mirkit.syntax.header import keys, records
from mirkit.syntax.header.fields import Entry, Fields

_STACK_IDS_IN_FRAME: Final = ("default", "scalable-vector", "scalable-predicate-vector")
_STACK_IDS: Final = (*_STACK_IDS_IN_FRAME, "sgpr-spill", "wasm-local", "noalloc")
_TABLE_KINDS: Final = (
    *("block-address", "gp-rel64-block-address", "gp-rel32-block-address"),
    *("label-difference32", "label-difference64", "inline", "custom32"),
)
_FIXED_KINDS: Final = ("default", "spill-slot")


def read_frame(fields: Fields) -> None:
    function, frame, scope = fields.function, fields.function.frame, fields.scope
    given = fields.mapping(fields.given.get("frameInfo"))
    values = fields.read(fields.given.get("frameInfo"), keys.FRAME_INFO)
    values["maxAlignment"] = fields.alignment(given.get("maxAlignment"))
    references = [key for key in ("stackProtector", "functionContext") if values.pop(key)]
    for key, registers_key in keys.POINTS.items():
        if key in given:
            values[registers_key] = _points(fields, given[key])
            values[key] = list(values[registers_key])
    records.FRAME.fill(frame, values, function)
    for entry in fields.entries("fixedStack", "id"):
        number = fields.new_id(entry, scope.fixed_stack, "fixed stack object", "%fixed-stack")
        scope.fixed_stack[number] = _object(fields, entry, True)
    for entry in fields.entries("stack", "id"):
        number = fields.new_id(entry, scope.stack, "stack object", "%stack")
        scope.stack[number] = _object(fields, entry, False)
    frame.fixed_objects += scope.fixed_stack.values()
    frame.objects += scope.stack.values()
    for key in references:
        item = given[key]
        tamed = Item(fields.odd_names.tame(fields.text(item))[0], item.line, item.offset)
        token = fields.token(tamed, ("STACK",), "a stack object")
        with fields.within(item):
            records.FRAME.store(frame, key, scope.stack_object(token), function)
    _read_jump_tables(fields)


def _points(fields: Fields, item: Item) -> dict[Block, list[str]]:
    """Each block with its registers. Up to LLVM 21 there was one block, or an empty text."""
    if isinstance(item.value, str):
        return {fields.block(item): []} if item.value else {}
    points: dict[Block, list[str]] = {}
    for each in fields.items(item):
        entry = fields.mapping(each, "point")
        names = points.setdefault(fields.block(entry["point"]), [])
        registers = map(fields.physical, fields.items(entry.get("registers")))
        names += map(fields.function.registers.name, registers)
    return points


def _object(fields: Fields, entry: Entry, is_fixed: bool) -> StackObject:
    function, frame, place = fields.function, fields.function.frame, entry["id"]
    schema = keys.FIXED_OBJECT if is_fixed else keys.STACK_OBJECT
    values = fields.read(Item(entry, place.line, place.offset), schema)
    _check_object(fields, entry, values, is_fixed)
    alignment = fields.alignment(entry.get("alignment"))
    alignment = alignment if is_fixed else fields.scope.hooks.object_alignment(alignment)
    found = StackObject(values.pop("size", 0), alignment, values.pop("type"), is_fixed)
    found.function = function
    found.name = values.pop("name", "")
    found.offset = values.pop("offset")
    found.stack_id = values.pop("stack-id")
    found.is_immutable = values.pop("isImmutable", False)
    found.is_aliased = values.pop("isAliased", False)
    if found.stack_id in _STACK_IDS_IN_FRAME:
        frame.max_alignment = max(frame.max_alignment, alignment)
    if values.pop("callee-saved-register"):
        found.callee_saved_register = fields.physical(entry["callee-saved-register"])
        frame.is_callee_saved_info_valid = True
    else:
        del values["callee-saved-restored"]
    del values["id"]
    values.pop("alignment", None)
    records.DETAILS.fill(found, values | fields.debug_info(entry), function)
    return found


def _check_object(fields: Fields, entry: Entry, values: dict[str, Any], is_fixed: bool) -> None:
    kind, name = values["type"], values.get("name")
    if kind not in _FIXED_KINDS and (is_fixed or kind != "variable-sized"):
        raise fields.error("unknown enumerated scalar", entry["type"])
    if values["stack-id"] not in _STACK_IDS:
        raise fields.error("unknown enumerated scalar", entry["stack-id"])
    if values["stack-id"] not in {"default", "noalloc"}.union(fields.scope.hooks.stack_ids):
        fields.take_liberty("StackID is not supported by target", entry["id"])
    for key in keys.LACKED_BY_KIND.get(kind, ()):
        if key in entry:
            raise fields.error(f"unknown key '{key}'", entry[key].key or entry[key])
    if kind != "variable-sized" and "size" not in values:
        first = next(iter(entry.values()))
        raise fields.error("missing required key 'size'", first.key or first)
    if name and (is_fixed or not fields.scope.ir_body.is_alloca(name)):
        owner = fields.function.name
        message = f"alloca instruction named '{name}' isn't defined in the function '{owner}'"
        raise fields.error(message, entry["name"])


def _read_jump_tables(fields: Fields) -> None:
    scope, function = fields.scope, fields.function
    table = fields.mapping(fields.given.get("jumpTable"), "kind")
    if table and (kind := fields.text(table["kind"])) not in _TABLE_KINDS:
        hint = did_you_mean(kind, _TABLE_KINDS)
        fields.take_liberty(f"unknown enumerated scalar{hint}", table["kind"])
    for item in fields.items(table.get("entries")):
        entry = fields.mapping(item, "id")
        blocks = [fields.block(each) for each in fields.items(entry.get("blocks"))]
        number = fields.new_id(entry, scope.jump_tables, "jump table entry", "%jump-table")
        scope.jump_tables[number] = len(function.jump_tables)
        function.jump_tables.append(blocks)
        function.jump_table_kind = fields.text(table["kind"])
