"""Turns snapshots into a module, by rewriting their text as MIR. Messages point into the log."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mirkit.errors import MirkitError, Position
from mirkit.hooks.dumps import DumpHooks
from mirkit.ir import MachineFunction, Module
from mirkit.syntax.dumps.log import Line, Log, Snapshot
from mirkit.syntax.dumps.old_syntax import Modernizer, is_old, old_properties
from mirkit.syntax.dumps.operands import PARTIAL_MASK, Respeller
from mirkit.syntax.dumps.preamble import Preamble
from mirkit.syntax.dumps.stand_in import StandIn
from mirkit.syntax.header import keys
from mirkit.syntax.reader import parse_module
from mirkit.target import find_target
from mirkit.target.registry import find_target_in_file

_LABEL = re.compile(r"bb\.(\d+)(?:\.(.*?))?(?: \((.*)\))?:")
_CLASSED = re.compile(r"%(\d+|[-\w$]+)(?:\.\w+)?:(\w+)")
_UNMARKED_SPILLS = "which stack objects are spill slots"
_ALLOCATORS = ("greedy", "regallocfast", "regallocbasic", "regallocpbqp")
# Numbers are kept by declaring the registers between them, unless that takes this many.
_MOST_UNUSED_REGISTERS = 100_000


class TargetChoice(NamedTuple):
    """What the user says of the target. The log supplies the rest, if it can."""

    triple: str = ""
    cpu: str = ""
    features: str = ""
    abi: str = ""
    target_file: str = ""


class Imported(NamedTuple):
    """`losses` names what these dumps had, or needed, and could not give back."""

    module: Module
    losses: list[str]

    @property
    def blind_spots(self) -> list[str]:
        """The losses that can make sound code look wrong."""
        return [loss for loss in self.losses if loss in (PARTIAL_MASK, _UNMARKED_SPILLS)]


class Importer:
    def __init__(self, log: Log, choice: TargetChoice) -> None:
        self._log = log
        self._stand_in = StandIn(log.module_text)
        triple = choice.triple or self._stand_in.triple or log.argument("mtriple")
        cpu, features = choice.cpu or log.argument("mcpu"), choice.features or log.argument("mattr")
        if choice.target_file:
            self.target = find_target_in_file(choice.target_file, triple, cpu, features, choice.abi)
        elif triple or log.argument("march"):
            march = "" if triple else log.argument("march")
            self.target = find_target(triple, march, cpu, features, choice.abi)
        else:
            raise MirkitError(f"{log.name} does not name its target: give --mtriple and --mcpu")
        self._choice = TargetChoice(self.target.triple, cpu, features, *choice[3:])
        self._losses: set[str] = set()

    def read(self, snapshots: Sequence[Snapshot]) -> Imported:
        """A module of these snapshots, which are of different functions. Nothing is verified."""
        self._losses = set()
        self._stand_in.clear()
        documents = [(each, line) for each in snapshots for line in self._document(each)]
        choice = self._choice
        defaults = {"target-cpu": choice.cpu, "target-features": choice.features}
        ir = self._stand_in.text([each.function for each in snapshots], choice.triple, defaults)
        head = ["--- |", *(f"  {line}" for line in ir), "..."]
        first = snapshots[0]
        lines = [*((first, Line(first.line, text)) for text in head), *documents]
        source = _LogSource(self._log, [(each, line.number) for each, line in lines])
        texts = [line.text for _, line in lines]
        text = "\n".join([*texts, ""])
        try:
            module = parse_module(
                text, self._log.name, abi=choice.abi, target_file=choice.target_file, is_dump=True
            )
        except MirkitError as error:
            error.position = error.position and source.locate(error.position.line)
            raise
        by_name = {each.function: each for each in snapshots}
        module.functions = [function for function in module if function.name in by_name]
        for function in module:
            function.source = source
            _keep_block_numbers(function, texts)
            _recover_calls(function)
            function.frame.is_callee_saved_info_valid = self._has_prologue(by_name[function.name])
            function.target.hooks(DumpHooks).recover_info(function)
        return Imported(module, sorted(self._losses))

    def _document(self, snapshot: Snapshot) -> list[Line]:
        lines, properties = self._log.lines_of(snapshot), snapshot.properties
        if is_old(lines):
            lines = list(Modernizer(lines, self._losses).lines())
            properties = old_properties(properties)
        start = next((i for i, line in enumerate(lines) if _LABEL.match(line.text)), len(lines))
        body = self._body(snapshot.function, lines[start:])
        header = {"name": snapshot.function, **_property_keys(properties)}
        header |= self._declarations(snapshot, lines[:start], "\n".join(e.text for e in body))
        texts = [f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in header.items() if v != []]
        head = [Line(snapshot.line, text) for text in ("---", *texts)]
        if not header.get("noVRegs"):
            head += [Line(snapshot.line, text) for text in _register_list(body)]
        return [*head, Line(snapshot.line, "body: |"), *body, Line(snapshot.line, "...")]

    def _declarations(self, snapshot: Snapshot, lines: list[Line], body: str) -> dict[str, Any]:
        preamble = Preamble(lines, body, self._losses)
        local_area = self.target.hooks(DumpHooks).local_area_offset()
        found = preamble.frame(local_area, self._first_spill(snapshot))
        found["liveins"] = preamble.live_ins({name for name, _ in _CLASSED.findall(body)})
        found["constants"] = preamble.constants()
        if tables := preamble.jump_tables():
            self._losses.add("the kind of the jump tables")
            found["jumpTable"] = {"kind": "block-address", "entries": tables}
        return found

    def _first_spill(self, snapshot: Snapshot) -> int | None:
        """A dump does not mark spill slots. They are the objects made since allocation began."""
        previous = None
        for each in self._log.history(snapshot.function):
            has_begun = each.pass_name in _ALLOCATORS and each.when == "after"
            if has_begun or "NoVRegs" in each.properties:
                if previous is not None:
                    return len(re.findall(r"fi#\d+:", self._log.text_of(previous)))
                if "fi#0:" in self._log.text_of(snapshot):
                    self._losses.add(_UNMARKED_SPILLS)
                break
            if each is snapshot:
                break
            previous = each
        return None

    def _has_prologue(self, snapshot: Snapshot) -> bool:
        history = self._log.history(snapshot.function)
        lowered = (e for e in history if e.pass_name == "prologepilog" and e.when == "after")
        return any(each.number <= snapshot.number for each in lowered)

    def _body(self, function: str, lines: list[Line]) -> list[Line]:
        respeller = Respeller(self.target, self._losses)
        body: list[Line] = []
        successors_at = 0
        for number, text in lines:
            if label := _LABEL.fullmatch(text):
                body.append(Line(number, f"  {self._stand_in.adopt(function, _label(label))}"))
                # Without the list, the reader would take the block to fall through.
                successors_at = len(body)
                body.append(Line(number, "    successors:"))
            elif text.startswith("successors:"):
                body[successors_at] = Line(number, f"    {text.partition(';')[0]}")
            elif text := respeller.instruction(text):
                body.append(Line(number, f"    {self._stand_in.adopt(function, text)}"))
        return body


class _LogSource:
    """`origins` has, for each line of the MIR that was read, its snapshot and line in the log."""

    __slots__ = ("_log", "_origins")

    def __init__(self, log: Log, origins: list[tuple[Snapshot, int]]) -> None:
        self._log = log
        self._origins = origins

    def locate(self, line: int, operand: int | None = None) -> Position:
        return self._log.position(*self._origins[min(line, len(self._origins)) - 1])


def _keep_block_numbers(function: MachineFunction, lines: list[str]) -> None:
    """The reader counts blocks from the top, but a person compares them with the log."""
    for block in function.blocks:
        block.number = int(re.findall(r"\d+", lines[block.line - 1])[0])
        function.block_limit = max(function.block_limit, block.number + 1)


def _label(match: re.Match[str]) -> str:
    number, name, listed = match.groups("")
    kept = [each for each in listed.split(", ") if each and not each.startswith("%ir-block.")]
    label = f"bb.{number}.{name}" if re.fullmatch(r"[-\w.$]+", name, re.A) else f"bb.{number}"
    return f"{label} ({', '.join(kept)}):" if kept else f"{label}:"


def _property_keys(text: str) -> dict[str, bool]:
    held = re.findall(r"\w+", text)
    found = {key: True for key, property in keys.PROPERTIES.items() if property.value in held}
    return found if "Unknown" in held else {"isSSA": False} | found


def _register_list(body: list[Line]) -> list[str]:
    """The reader numbers registers as it meets them, so this list keeps the log's numbers."""
    named = (pair for line in body for pair in _CLASSED.findall(line.text))
    classes = {int(name): kind for name, kind in named if name.isdecimal()}
    if not classes or max(classes) - len(classes) > _MOST_UNUSED_REGISTERS:
        return []
    filler = next(iter(classes.values()))
    entries = (
        f"  - {{ id: {n}, class: {classes.get(n, filler)} }}" for n in range(max(classes) + 1)
    )
    return ["registers:", *entries]


def _recover_calls(function: MachineFunction) -> None:
    opcodes = {instr.opcode for instr in function.instructions()}
    has_calls = any(opcode.is_call and not opcode.is_return for opcode in opcodes)
    function.frame.has_calls = has_calls
    function.frame.adjusts_stack = has_calls or function.target.call_frame_setup_opcode in opcodes
