"""Reads the keys that say more about instructions, and the target's own information."""

from __future__ import annotations

from typing import Any

from mirkit.ir import Instruction
from mirkit.syntax.documents import Item
from mirkit.syntax.header import keys, records
from mirkit.syntax.header.fields import Entry, Fields


def read_references(fields: Fields) -> None:
    function, given = fields.function, fields.given
    function.entry_values = [
        fields.value(item, keys.ENTRY_VALUE) for item in fields.items(given.get("entry_values"))
    ]
    for values, entry in zip(function.entry_values, fields.entries("entry_values"), strict=True):
        values.update(fields.debug_info(entry))
    if items := fields.items(given.get("debugValueSubstitutions")):
        substitutions = [fields.value(each, keys.SUBSTITUTION) for each in items]
        records.HEADER.store(function, "debugValueSubstitutions", substitutions, function)
    function.call_sites = {
        _call_at(fields, entry, "call site info"): _call_site(fields, entry)
        for entry in fields.entries("callSites", "bb", "offset")
    }
    function.called_globals = {
        _call_at(fields, entry, "called global"): _called_global(fields, entry)
        for entry in fields.entries("calledGlobals", "bb", "offset", "callee", "flags")
    }
    if nodes := fields.scope.metadata:
        function.machine_metadata_nodes = [f"{name} = {text}" for name, text in nodes.items()]
    _read_function_info(fields)


def _read_function_info(fields: Fields) -> None:
    function, scope = fields.function, fields.scope
    item = fields.given.get("machineFunctionInfo")
    values = fields.read(item, scope.hooks.info_schema)
    # Stack objects are numbered anew, without the gaps that dead ones left.
    renamed = {f"%stack.{number}": f"%stack.{place}" for place, number in enumerate(scope.stack)}
    for key, value in values.items() if renamed else ():
        if isinstance(value, str) and value in renamed:
            values[key] = renamed[value]
    info_keys, info = records.info_of(function)
    for problem in (*info_keys.fill(info, values, function), *scope.hooks.info_errors(function)):
        if scope.vocabulary.excuses(f"machineFunctionInfo's {problem.path[0]}"):
            continue
        for step in problem.path:
            item = fields.items(item)[step] if isinstance(step, int) else fields.mapping(item)[step]
        raise fields.error(problem.message, item or fields.document.header, problem.within)


def _call_at(fields: Fields, entry: Entry, what: str) -> Instruction:
    """llc prints the number in the block's label, and reads the block's place. Either will do."""
    function = fields.function
    number, offset = fields.integer(entry["bb"]), fields.integer(entry["offset"])
    placed = function.blocks[number] if 0 <= number < len(function.blocks) else None
    found = None
    for block in filter(None, (fields.scope.blocks.get(number), placed)):
        found = next((instr for index, instr in enumerate(block) if index == offset), None)
        if found is not None and (found.opcode.is_call or found.opcode.number < 0):
            return found
    if placed is None:
        problem = f"instruction block out of range. Unable to reference bb:{number}"
    elif found is None:
        problem = "instruction offset out of range. Unable to reference instruction"
        problem += f" at bb: {number} at offset:{offset}"
    else:
        problem = f"{what} should reference call instruction. Instruction at bb:{number}"
        problem += f" at offset:{offset} is not a call instruction"
    raise fields.error(f"{function.name} {problem}", entry["bb"])


def _call_site(fields: Fields, entry: Entry) -> dict[str, Any]:
    arguments = fields.items(entry.get("fwdArgRegs"))
    for argument in arguments:
        fields.physical(fields.mapping(argument, "arg", "reg")["reg"])
    forwarded = [fields.value(each, keys.FORWARDED_ARGUMENT) for each in arguments]
    return {"fwdArgRegs": forwarded} | _other_keys(fields, entry)


def _called_global(fields: Fields, entry: Entry) -> dict[str, Any]:
    callee: Item = entry["callee"]
    if not fields.scope.ir.has_global(fields.text(callee)):
        raise fields.error(f"use of undefined global '{callee.value}'", callee)
    return _other_keys(fields, entry)


def _other_keys(fields: Fields, entry: Entry) -> dict[str, Any]:
    known = ("bb", "offset", "fwdArgRegs")
    return {key: fields.untyped(item) for key, item in entry.items() if key not in known}
