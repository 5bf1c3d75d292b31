"""Reads what a body's lines refer to: registers, constants and metadata."""

from __future__ import annotations

import re
from typing import Final

from mirkit.description import RegisterClass
from mirkit.errors import MirkitError
from mirkit.syntax.documents import Item
from mirkit.syntax.header import keys, records
from mirkit.syntax.header.fields import Fields
from mirkit.syntax.lines import Fault
from mirkit.syntax.scope import Scope
from mirkit.syntax.source import SourceFile

# A fault in a register's declaration has one of these in place of an offset.
_ID, _CLASS, _HINT = range(3)
_HINT_SPELLING: Final = re.compile(r"[%$][-\w$]+")
_FIELD_STARTS: Final = ("id: ", "class: ", "preferred-register: '")


def read_declarations(fields: Fields) -> None:
    function, given = fields.function, fields.given
    _read_plain_keys(fields)
    _read_registers(fields)
    _read_live_ins(fields)
    if "calleeSavedRegisters" in given:
        saved = fields.items(given["calleeSavedRegisters"])
        function.registers.callee_saved = tuple(map(fields.physical, saved))
    if fields.items(given.get("constants")):
        from mirkit.syntax.header.constants import read_constants

        read_constants(fields)
    _read_metadata(fields)


def _read_plain_keys(fields: Fields) -> None:
    function = fields.function
    function.alignment = fields.alignment(fields.given.get("alignment"))
    for key, item in fields.given.items():
        if key not in keys.FLAGS:
            if key not in keys.STRUCTURES:
                function.other[key] = fields.untyped(item)
        elif fields.value(item, False) and key not in keys.COMPUTED_FLAGS:
            if key in keys.PROPERTIES:
                function.properties.add(keys.PROPERTIES[key])
            else:
                records.HEADER.store(function, key, True, function)


def _read_registers(fields: Fields) -> None:
    scope, declarations = fields.scope, fields.document.declarations
    declared: set[int] = set()
    registers, kinds, virtuals = fields.function.registers, scope.vocabulary.kinds, scope.virtuals
    for place, name in enumerate(declarations.ids):
        kind, hint = declarations.details[place]
        known = kinds.get(kind)
        # Nearly all are a new number and a class.
        if isinstance(known, RegisterClass) and not (hint or name[0] == "0" or name in virtuals):
            declared.add(reg := registers.create(known))
            virtuals[name], registers.entries[reg].spelling = reg, f"%{name}"
            continue
        try:
            _declare(scope, name, kind, hint, declared)
        except Fault as fault:
            raise _located(fault, fields.source, declarations.first_line, place) from None
    for entry in fields.entries("registers", "id", "class"):
        items = entry["id"], entry["class"], entry.get("preferred-register", Item("", 0, 0))
        name, kind, hint = str(fields.unsigned(items[0])), *map(fields.text, items[1:])
        try:
            reg = _declare(scope, name, kind, hint, declared)
        except Fault as fault:
            raise fields.error(
                fault.message, items[fault.at], 0 if fault.at == _HINT else None
            ) from None
        for item in fields.items(entry.get("flags")):
            flag = fields.text(item)
            if flag not in scope.hooks.register_flags and not scope.vocabulary.excuses(flag):
                raise fields.error(f"use of undefined register flag '{flag}'", item)
            scope.function.registers[reg].flags += (flag,)


def _located(fault: Fault, source: SourceFile, first_line: int, place: int) -> MirkitError:
    """The fault of the declaration at this place, among those from `first_line` on."""
    numbers = range(first_line, len(source.lines) + 1)
    line = [n for n in numbers if _FIELD_STARTS[_ID] in source.lines[n - 1]][place]
    start = _FIELD_STARTS[fault.at]
    line = next(n for n in range(line, numbers.stop) if start in source.lines[n - 1])
    return source.error(fault.message, line, source.lines[line - 1].index(start) + len(start))


def _declare(scope: Scope, name: str, kind_name: str, hint: str, declared: set[int]) -> int:
    reg = scope.virtual(name)
    if reg in declared:
        raise Fault(f"redefinition of virtual register '%{name}'", _ID)
    declared.add(reg)
    entry, vocabulary = scope.entries[reg], scope.vocabulary
    kind = vocabulary.class_or_bank(
        kind_name, _CLASS, "use of undefined register class or register bank"
    )
    if isinstance(kind, RegisterClass):
        entry.reg_class = kind
    else:
        scope.declare(entry, kind)
    if hint:
        if entry.reg_class is None:
            raise Fault("preferred register can only be set for normal vregs", _CLASS)
        if not _HINT_SPELLING.fullmatch(hint):
            raise Fault("expected either a named or virtual register", _HINT)
        if hint[0] == "%":
            entry.hints = (scope.virtual(hint[1:]),)
        else:
            entry.hints = (vocabulary.register(hint[1:], _HINT),)
    return reg


def _read_live_ins(fields: Fields) -> None:
    for entry in fields.entries("liveins", "reg"):
        physical, virtual = fields.physical(entry["reg"]), 0
        if (item := entry.get("virtual-reg")) and item.value:
            token = fields.token(item, ("VIRTUAL",), "a virtual register")
            virtual = fields.scope.virtual(token.text[1:])
        fields.function.registers.live_ins.append((physical, virtual))


def _read_metadata(fields: Fields) -> None:
    scope = fields.scope
    nodes = fields.items(fields.given.get("machineMetadataNodes"))
    for item in nodes:
        name, equals, definition = fields.text(item).partition("=")
        if not (equals and re.fullmatch(r"![0-9]+\s*", name)):
            raise fields.error("expected a metadata node", item, 0)
        if name.strip() in scope.metadata:
            raise fields.error("Metadata id is already used", item, 0)
        scope.metadata[name.strip()] = definition.strip()
    for item in nodes:
        for reference in re.finditer(r'"[^"]*"|(![0-9]+)', fields.text(item)):
            if reference[1]:
                with fields.within(item):
                    scope.metadata_node(reference[1], reference.start())
