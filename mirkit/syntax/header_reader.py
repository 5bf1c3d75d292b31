"""Reads the keys of a function's document, other than its body."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mirkit.description import RegisterClass
from mirkit.errors import MirkitError
from mirkit.ir import Block, Instruction, StackObject
from mirkit.syntax import keys
from mirkit.syntax.documents import Document, Item, RegisterLine
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import PARSER, Fault
from mirkit.syntax.operand_reader import metadata_text
from mirkit.syntax.schema import ItemReader, Plain
from mirkit.syntax.scope import Scope

_STACK_IDS = (
    *("default", "sgpr-spill", "scalable-vector", "scalable-predicate-vector"),
    *("wasm-local", "noalloc"),
)
_STACK_IDS_IN_FRAME = ("default", "scalable-vector", "scalable-predicate-vector")
_DEBUG_KINDS = ("DILocalVariable", "DIExpression", "DILocation")


class HeaderReader:
    """Its three steps come before the labels, after them, and after the instructions."""

    def __init__(self, items: ItemReader, document: Document, scope: Scope) -> None:
        self._items = items
        self._document = document
        self._scope = scope
        self._function = scope.function
        self.given = items.mapping(document.header)

    def _entries(self, key: str, *required: str) -> Iterator[dict[str, Item]]:
        for item in self._items.items(self.given.get(key)):
            yield self._items.mapping(item, *required)

    @contextmanager
    def _within(self, item: Item) -> Iterator[None]:
        """Place a fault in the text of this item."""
        try:
            yield
        except Fault as fault:
            raise self._items.error(fault.message, item, fault.at) from None

    def _token(self, item: Item, kinds: tuple[str, ...], what: str) -> Node:
        token, *rest = PARSER.tokens(self._items.text(item))
        if token.kind not in kinds:
            raise self._items.error(f"expected {what}", item, token.at)
        if len(rest) > 1:
            subject = "register" if "register" in what else what.removeprefix("a ")
            message = (
                f"expected end of string after the {subject.removesuffix(' reference')} reference"
            )
            raise self._items.error(message, item, rest[0].at)
        return token

    def _physical(self, item: Item) -> int:
        token = self._token(item, ("PHYSICAL",), "a named register")
        with self._within(item):
            return self._scope.vocabulary.register(token.text[1:], token.at)

    def _block(self, item: Item) -> Block:
        with self._within(item):
            return self._scope.block(
                self._token(item, ("BLOCK",), "a machine basic block reference")
            )

    def _new_id(self, entry: dict[str, Item], known: dict[int, Any], what: str) -> int:
        number = self._items.integer(entry["id"])
        if number in known:
            raise self._items.error(f"redefinition of {what}.{number}'", entry["id"])
        return number

    # Before the labels

    def read_declarations(self) -> None:
        function, given, items = self._function, self.given, self._items
        function.header["alignment"] = items.alignment(given.get("alignment"))
        for key, item in given.items():
            if key in keys.FLAGS:
                function.header[key] = items.value(item, False)
            elif key not in keys.STRUCTURES:
                function.header[key] = items.untyped(item)
        for key, held in keys.PROPERTIES.items():
            if key not in keys.COMPUTED_FLAGS and function.header.pop(key, False):
                function.properties.add(held)
        self._read_registers()
        self._read_live_ins()
        if "calleeSavedRegisters" in given:
            saved = items.items(given["calleeSavedRegisters"])
            function.registers.callee_saved = tuple(map(self._physical, saved))
        self._read_constants()
        self._read_metadata()

    def _read_registers(self) -> None:
        source, items = self._items.source, self._items
        declared: set[int] = set()
        for line in self._document.registers:
            try:
                self._declare(line, declared)
            except Fault as fault:
                field = ("id: ", "class: ", "preferred-register: '")[fault.at]
                offset = source.lines[line.line - 1].index(field) + len(field)
                raise source.error(fault.message, line.line, offset) from None
        for entry in self._entries("registers", "id", "class"):
            fields = [entry["id"], entry["class"], entry.get("preferred-register", Item("", 0, 0))]
            number = str(items.integer(fields[0]))
            try:
                reg = self._declare(RegisterLine(0, number, *map(items.text, fields[1:])), declared)
            except Fault as fault:
                raise items.error(fault.message, fields[fault.at], 0) from None
            for flag in items.items(entry.get("flags")):
                if flag.value not in self._scope.hooks.register_flags:
                    raise items.error(f"use of undefined register flag '{flag.value}'", flag)
                self._function.registers[reg].flags += (items.text(flag),)

    def _declare(self, line: RegisterLine, declared: set[int]) -> int:
        """A fault's offset is the number of the field: id, class or hint."""
        scope = self._scope
        reg = scope.virtual(line.id)
        if reg in declared:
            raise Fault(f"redefinition of virtual register '%{line.id}'", 0)
        declared.add(reg)
        entry = self._function.registers.entries[reg]
        kind = scope.vocabulary.class_or_bank(line.reg_class, 1)
        scope.declare(entry, kind)
        if line.hint:
            if not isinstance(kind, RegisterClass):
                raise Fault("preferred register can only be set for normal vregs", 1)
            if not re.fullmatch(r"[%$][-\w$]+", line.hint):
                raise Fault("expected either a named or virtual register", 2)
            name = line.hint[1:]
            is_virtual = line.hint[0] == "%"
            entry.hints = (
                scope.virtual(name) if is_virtual else scope.vocabulary.register(name, 2),
            )
        return reg

    def _read_live_ins(self) -> None:
        for entry in self._entries("liveins", "reg"):
            physical, virtual = self._physical(entry["reg"]), 0
            if (item := entry.get("virtual-reg")) and item.value:
                name = self._token(item, ("VIRTUAL",), "a virtual register").text[1:]
                virtual = self._scope.virtual(name)
            self._function.registers.live_ins.append((physical, virtual))

    def _read_constants(self) -> None:
        from mirkit.syntax.constants import ConstantPool

        pool = ConstantPool(self._items, self._function.target)
        for entry in self._entries("constants", "id"):
            number = self._new_id(entry, self._scope.constants, "constant pool item '%const")
            self._scope.constants[number] = pool.add(entry)
        self._function.header["constants"] = pool.entries

    def _read_metadata(self) -> None:
        nodes = self._items.items(self.given.get("machineMetadataNodes"))
        for item in nodes:
            name, equals, definition = self._items.text(item).partition("=")
            if not (equals and re.fullmatch(r"![0-9]+\s*", name)):
                raise self._items.error("expected a metadata node", item, 0)
            if name.strip() in self._scope.metadata:
                raise self._items.error("Metadata id is already used", item, 0)
            self._scope.metadata[name.strip()] = definition
        for item in nodes:
            for reference in re.finditer(r'"[^"]*"|(![0-9]+)', self._items.text(item)):
                with self._within(item):
                    reference[1] and self._scope.metadata_node(reference[1], reference.start())
        if nodes:
            self._function.header["machineMetadataNodes"] = list(map(self._items.text, nodes))

    # After the labels

    def read_frame(self) -> None:
        frame, items, scope = self._function.frame, self._items, self._scope
        given = items.mapping(self.given.get("frameInfo"))
        frame.info = items.read(self.given.get("frameInfo"), keys.FRAME_INFO)
        frame.info["maxAlignment"] = items.alignment(given.get("maxAlignment"))
        for key in ("savePoint", "restorePoint"):
            if key in given:
                self._read_points(key, given[key])
        for entry in self._entries("fixedStack", "id"):
            number = self._new_id(entry, scope.fixed_stack, "fixed stack object '%fixed-stack")
            scope.fixed_stack[number] = self._read_object(entry, True)
            frame.fixed_objects.append(scope.fixed_stack[number])
        for entry in self._entries("stack", "id"):
            number = self._new_id(entry, scope.stack, "stack object '%stack")
            scope.stack[number] = self._read_object(entry, False)
            frame.objects.append(scope.stack[number])
        for key in ("stackProtector", "functionContext"):
            if frame.info[key]:
                with self._within(given[key]):
                    token = self._token(given[key], ("STACK",), "a stack object")
                    frame.info[key] = scope.stack_object(token)
        self._read_jump_tables()

    def _read_points(self, key: str, item: Item) -> None:
        """Up to LLVM 21 there was one block, or an empty text."""
        if isinstance(item.value, str):
            points = [item] if item.value else []
        else:
            points = [
                self._items.mapping(each, "point")["point"] for each in self._items.items(item)
            ]
        self._function.frame.info[key] = [self._block(point) for point in points]

    def _read_object(self, entry: dict[str, Item], is_fixed: bool) -> StackObject:
        items, info = self._items, self._function.frame.info
        place = entry["id"]
        schema = keys.FIXED_OBJECT if is_fixed else keys.STACK_OBJECT
        values = items.read(Item(entry, place.line, place.offset), schema)
        kind, stack_id = values.pop("type"), values.pop("stack-id")
        if kind not in ("default", "spill-slot", "variable-sized")[: 3 - is_fixed]:
            raise items.error("unknown enumerated scalar", entry["type"])
        if stack_id not in _STACK_IDS:
            raise items.error("unknown enumerated scalar", entry["stack-id"])
        if kind == "variable-sized" and "size" in entry:
            raise items.error("unknown key 'size'", entry["size"], -len("size: "))
        for key in ("isImmutable", "isAliased") if kind == "spill-slot" else ():
            if key in entry:
                raise items.error(f"unknown key '{key}'", entry[key], -len(f"{key}: "))
        if kind != "variable-sized" and "size" not in values:
            raise items.error("missing required key 'size'", place, -len("{ id: "))
        found = StackObject(
            values.pop("size", 0), items.alignment(entry.get("alignment")), kind, is_fixed
        )
        found.name, found.offset = values.pop("name", ""), values.pop("offset")
        found.stack_id = stack_id
        found.is_immutable = values.pop("isImmutable", False)
        found.is_aliased = values.pop("isAliased", False)
        if found.name and not self._scope.ir_body.values.get(found.name, "").startswith("alloca"):
            owner = self._function.name
            message = (
                f"alloca instruction named '{found.name}' isn't defined in the function '{owner}'"
            )
            raise items.error(message, entry["name"])
        if stack_id in _STACK_IDS_IN_FRAME:
            info["maxAlignment"] = max(info["maxAlignment"], found.alignment)
        if values["callee-saved-register"]:
            self._physical(entry["callee-saved-register"])
            info["isCalleeSavedInfoValid"] = True
        else:
            values["callee-saved-restored"] = True
        values.update(self._debug_info(entry))
        found.details = {k: v for k, v in values.items() if k not in ("id", "alignment")}
        return found

    def _debug_info(self, entry: dict[str, Item]) -> Iterator[tuple[str, str]]:
        for key, kind in zip(keys.DEBUG_INFO, _DEBUG_KINDS, strict=True):
            if (item := entry.get(key)) and item.value:
                token = self._token(item, ("METADATA", "EXPRESSION", "LOCATION"), "a metadata node")
                with self._within(item):
                    is_reference = token.kind == "METADATA"
                    text = self._scope.metadata_node(token.text, 0) if is_reference else token.text
                    if f"!{kind}(" not in text:
                        message = f"expected a reference to a '{kind}' metadata node"
                        raise self._items.error(message, item)
                    yield (
                        key,
                        text
                        if token.kind == "LOCATION"
                        else metadata_text(token.text, 0, self._scope),
                    )

    def _read_jump_tables(self) -> None:
        items, scope, function = self._items, self._scope, self._function
        table = items.mapping(self.given.get("jumpTable"), "kind")
        for item in items.items(table.get("entries")):
            entry = items.mapping(item, "id")
            blocks = [self._block(each) for each in items.items(entry.get("blocks"))]
            number = self._new_id(entry, scope.jump_tables, "jump table entry '%jump-table")
            scope.jump_tables[number] = len(function.jump_tables)
            function.jump_tables.append(blocks)
            function.header["jumpTable"] = Plain(items.text(table["kind"]))

    # After the instructions

    def read_references(self) -> None:
        function, items, hooks = self._function, self._items, self._scope.hooks
        for key, like in (
            ("entry_values", keys.ENTRY_VALUE),
            ("debugValueSubstitutions", keys.SUBSTITUTION),
        ):
            function.header[key] = [
                items.value(item, like) for item in items.items(self.given.get(key))
            ]
        for values, entry in zip(
            function.header["entry_values"], self._entries("entry_values"), strict=True
        ):
            values.update(self._debug_info(entry))
        for key in ("callSites", "calledGlobals"):
            function.header[key] = {
                self._call_at(key, entry): self._call_details(key, entry)
                for entry in self._entries(key, "bb", "offset")
            }
        info = self.given.get("machineFunctionInfo")
        function.info = items.read(info, hooks.info_schema)
        for problem in hooks.info_errors(function):
            for step in problem.path:
                info = (
                    items.items(info)[step] if isinstance(step, int) else items.mapping(info)[step]
                )
            raise items.error(problem.message, info or self._document.header, problem.within)

    def _call_at(self, key: str, entry: dict[str, Item]) -> Instruction:
        function = self._function
        number, offset = self._items.integer(entry["bb"]), self._items.integer(entry["offset"])
        what = "call site info" if key == "callSites" else "called global"
        if not 0 <= number < len(function.blocks):
            problem = f"instruction block out of range. Unable to reference bb:{number}"
        elif not 0 <= offset < len(instrs := list(function.blocks[number])):
            problem = "instruction offset out of range. Unable to reference instruction"
            problem += f" at bb: {number} at offset:{offset}"
        elif not instrs[offset].opcode.is_call:
            problem = f"{what} should reference call instruction. Instruction at bb:{number}"
            problem += f" at offset:{offset} is not a call instruction"
        else:
            return instrs[offset]
        raise self._items.error(f"{function.name} {problem}", entry["bb"])

    def _call_details(self, key: str, entry: dict[str, Item]) -> dict[str, Any]:
        items = self._items
        details = {k: items.untyped(item) for k, item in entry.items() if k not in ("bb", "offset")}
        if key == "callSites":
            arguments = items.items(entry.get("fwdArgRegs"))
            for argument in arguments:
                self._physical(items.mapping(argument, "arg", "reg")["reg"])
            forwarded = [items.value(each, keys.FORWARDED_ARGUMENT) for each in arguments]
            return {"fwdArgRegs": forwarded} | details | {"fwdArgRegs": forwarded}
        callee = items.mapping(Item(entry, entry["bb"].line, 0), "callee", "flags")["callee"]
        if not self._scope.ir.has_global(items.text(callee)):
            raise items.error(f"use of undefined global '{callee.value}'", callee)
        return details

    def settle_flags(self) -> None:
        """Work out the flags that the file leaves open, and check those that it claims."""
        function, registers = self._function, self._function.registers
        opcodes = {instr.opcode for instr in function.instructions()}
        entries = [registers.entries[reg] for reg in registers.virtuals()]
        is_ssa = all(len(e.defs) < 2 and not any(d.subreg for d in e.defs) for e in entries)
        facts = (
            ("noPhis", not any(o.is_phi for o in opcodes), "NoPhi, but contains at least one PHI"),
            ("isSSA", is_ssa, "IsSSA, but is not valid SSA"),
            ("noVRegs", not entries, "NoVRegs, but contains virtual registers"),
        )
        for key, holds, denial in facts:
            if function.header.pop(key, holds):
                if not holds:
                    raise self._denied(key, denial)
                function.properties.add(keys.PROPERTIES[key])
        has_fake_uses = any(opcode.name == "FAKE_USE" for opcode in opcodes)
        if not function.header.setdefault("hasFakeUses", has_fake_uses) and has_fake_uses:
            raise self._denied("hasFakeUses", "hasFakeUses=false, but contains fake uses")

    def _denied(self, key: str, denial: str) -> MirkitError:
        message = f"{self._function.name} has explicit property {denial}"
        return self._items.error(message, self.given[key])
