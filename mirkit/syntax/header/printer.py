"""Prints the keys of a function's document, other than its body."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import FIRST_VIRTUAL, MachineFunction, StackObject
from mirkit.syntax.header import keys, records
from mirkit.syntax.instruction_printer import InstructionPrinter, class_name
from mirkit.syntax.names import renumbered
from mirkit.syntax.schema import Flow, FlowList, Plain, Schema, arranged, write_mapping


class HeaderPrinter:
    """`node_names` has the new names of metadata nodes."""

    def __init__(
        self,
        function: MachineFunction,
        printer: InstructionPrinter,
        simplify: bool,
        node_names: Mapping[str, str],
    ):
        self._node_names = node_names
        self._function = function
        self._printer = printer
        self._simplify = simplify
        self._header = records.HEADER.spelled(function, function)

    def lines(self) -> list[str]:
        function = self._function
        top = {"name": function.name, "alignment": function.alignment, **self._flags()}
        unknown = {
            k: v
            for k, v in function.other.items()
            if k not in keys.FLAGS and k not in keys.STRUCTURES
        }
        registers = self._registers()
        if registers or not self._simplify:
            registers.insert(0, "registers:" if registers else "registers:       []")
        return [*write_mapping(top), *registers, *write_mapping(self._structures() | unknown)]

    def _flags(self) -> dict[str, bool]:
        function = self._function
        flags = {key: self._header.get(key, False) for key in keys.FLAGS}
        flags |= {key: held in function.properties for key, held in keys.PROPERTIES.items()}
        return {
            k: v for k, v in flags.items() if v or not self._simplify or k in keys.COMPUTED_FLAGS
        }

    def _registers(self) -> list[str]:
        registers, lines = self._function.registers, []
        for number in range(registers.virtual_count):
            entry = registers.entries[FIRST_VIRTUAL + number]
            if entry.name:
                continue
            digits, kind = str(number), class_name(entry)
            hint = registers.name(entry.hints[0]) if entry.hints and entry.hints[0] else ""
            before, after = _around_hint(len(digits), kind, len(hint), entry.flags, self._simplify)
            lines.append(f"  - {{ id: {digits}{before}{hint}{after}")
        return lines

    def _flow(self, values: dict[str, Any], schema: Schema) -> Flow:
        return Flow(arranged(values, schema, self._simplify))

    def _structures(self) -> dict[str, Any]:
        function, printer = self._function, self._printer
        header, frame, registers = self._header, function.frame, function.registers
        live_ins = [
            self._flow(
                {
                    "reg": registers.name(reg),
                    "virtual-reg": (virtual and registers.name(virtual)) or "",
                },
                keys.LIVE_IN,
            )
            for reg, virtual in registers.live_ins
        ]
        saved = registers.callee_saved
        constants = header["constants"]
        nodes = function.machine_metadata_nodes
        schema = function.target.hooks(SyntaxHooks).info_schema
        usual = {
            "liveins": live_ins,
            "calleeSavedRegisters": None
            if saved is None
            else FlowList(map(printer.physical, saved)),
            "frameInfo": self._frame_info(),
            "fixedStack": self._objects(frame.fixed_objects[::-1], keys.FIXED_OBJECT),
            "stack": self._objects(frame.objects, keys.STACK_OBJECT),
            "entry_values": [Flow(v | self._debug_info(v)) for v in function.entry_values],
            "callSites": [Flow(site) for site in self._calls("callSites")],
            "debugValueSubstitutions": header["debugValueSubstitutions"],
            "constants": [
                c if self._simplify else c | {"isTargetSpecific": False} for c in constants
            ],
            "machineFunctionInfo": arranged(records.spelled_info(function), schema, self._simplify),
            "jumpTable": self._jump_tables(),
            "machineMetadataNodes": [renumbered(node, self._node_names) for node in nodes] or None,
            "calledGlobals": self._calls("calledGlobals") or None,
        }
        return {
            key: value
            for key, value in usual.items()
            if value is not None and not (self._simplify and type(value) is list and not value)
        }

    def _frame_info(self) -> dict[str, Any]:
        info = records.FRAME.spelled(self._function.frame, self._function)
        for key in ("stackProtector", "functionContext"):
            if isinstance(item := info.get(key), StackObject):
                info[key] = self._printer.stack_object(item)
        points: dict[str, Any] = {}
        for key in keys.POINTS:
            blocks: Any = info.pop(key, None)
            saved: Any = info.pop(keys.POINTS[key], {})
            if blocks:
                points[key] = [
                    dict(self._flow({"point": str(b), "registers": saved.get(b, [])}, keys.POINT))
                    for b in sorted(blocks, key=lambda block: block.number)
                ]
        return arranged(info, keys.FRAME_INFO, self._simplify) | points

    def _objects(self, objects: list[StackObject], schema: Schema) -> list[Plain]:
        """Spill slots come by the thousand, and most read like the one before but for their ids."""
        lines, previous, rest = [], None, ""
        for number, item in enumerate(objects):
            if item.is_dead:
                continue
            digits, values = str(number), self._object(item)
            if (len(digits), values) != previous:
                previous = len(digits), values
                flow = self._flow({"id": number, **values, **self._debug_info(values)}, schema)
                for key in keys.LACKED_BY_KIND.get(item.kind, ()):
                    flow.pop(key, None)
                rest = _after_id(flow)
            lines.append(Plain(f"{{ id: {digits}{rest}"))
        return lines

    def _object(self, item: StackObject) -> dict[str, Any]:
        values: dict[str, Any] = {
            "type": Plain(item.kind),
            "offset": item.offset,
            "size": item.size,
            "alignment": item.alignment,
            "stack-id": Plain(item.stack_id),
        }
        if item.is_fixed:
            values["isImmutable"], values["isAliased"] = item.is_immutable, item.is_aliased
        else:
            values["name"] = item.name
        return values | records.DETAILS.spelled(item, self._function)

    def _debug_info(self, values: dict[str, Any]) -> dict[str, str]:
        return {k: renumbered(values[k], self._node_names) for k in keys.DEBUG_INFO if k in values}

    def _calls(self, key: str) -> list[dict[str, Any]]:
        calls = self._header[key]
        return [
            {"bb": block.number, "offset": offset, **calls[instr]}
            for block in (self._function.blocks if calls else ())
            for offset, instr in enumerate(block)
            if calls and instr in calls
        ]

    def _jump_tables(self) -> dict[str, Any] | None:
        tables = self._function.jump_tables
        entries = [{"id": n, "blocks": FlowList(map(str, table))} for n, table in enumerate(tables)]
        kind = Plain(self._function.jump_table_kind or "block-address")
        return {"kind": kind, "entries": entries} if tables else None


def _after_id(entry: Flow) -> str:
    """The text of a list's entry, after the id that it starts with."""
    return write_mapping({"list": [entry]})[1].partition("id: ")[2].lstrip("0123456789")


@lru_cache(maxsize=1024)
def _around_hint(
    id_length: int, kind: str, hint_length: int, flags: tuple[str, ...], simplify: bool
) -> tuple[str, str]:
    """A register's declaration after its id, which llc wraps by these lengths."""
    head, hint = {"id": 10 ** (id_length - 1), "class": kind}, "%" * hint_length
    values = {"preferred-register": hint, "flags": FlowList(flags)}
    pieces = _after_id(Flow(head | arranged(values, keys.REGISTER, simplify))).split("%")
    return pieces[0], pieces[-1] if hint else ""
