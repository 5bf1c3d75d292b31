"""Rewrites a dump of LLVM 5 or earlier in today's dump syntax.

    %vreg1<def> = NEG %EAX<kill>, %EFLAGS<imp-def,dead>; GR32:%vreg1

becomes

    %1:gr32 = NEG killed $eax, implicit-def dead $eflags
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator

from mirkit.syntax.dumps.log import Line

_BLOCK = re.compile(r"BB#(\d+):(?: derived from LLVM BB %([^,]*))?(.*)")
_BLOCK_ATTRIBUTES = {"EH LANDING PAD": "landing-pad", "ADDRESS TAKEN": "address-taken"}
_SUCCESSOR = re.compile(r"BB#(\d+)(?:\((0x[0-9a-f]+|\d+)\b)?")
_REGISTER = re.compile(r"(?:pred:|opt:)?%(\w+)(?::(\w+))?(?:<([-\w,]*)>)?")
_VIRTUAL = re.compile(r"v?reg(\d+)")
_CLASS = re.compile(r"(\w+):((?:%v?reg\d+,?)+)")
_REFERENCE = re.compile(r"<(BB#|fi#|cp#|jt#|ga:|es:)([^>]*?)([-+]\d+)?>(\[TF=\d+\])?")
_FLOAT = re.compile(r"-?\d\.\d+e[-+]\d+")
_OPERAND = re.compile(r"(?:<[^>]*>|\[[^\]]*\]|[^,<\[])+")
_ACCESS = re.compile(r"(Volatile )?(LD|ST|LDST)(\d+)\[(.*?)\]((?:\(\w+(?:=[^)]*)?\))*)")
_DIRECTIONS = {"LD": "load", "ST": "store", "LDST": "load store"}
_FLAGS = {
    "imp-def": "implicit-def",
    "imp-use": "implicit",
    "kill": "killed",
    "read-undef": "undef",
    "earlyclobber": "early-clobber",
    "debug": "debug-use",
}
_INSTRUCTION_FLAGS = {"FrameSetup": "frame-setup", "FrameDestroy": "frame-destroy"}
_PREAMBLE = ("Frame Objects:", "fi#", "Constant Pool:", "cp#", "Jump Tables:")
# A virtual register's number had this bit set where it was printed raw.
_VIRTUAL_BIT = 1 << 31


def is_old(lines: list[Line]) -> bool:
    return any(line.text.startswith("BB#") for line in lines)


def old_properties(text: str) -> str:
    """Before LLVM 3.9 a dump named only what did not hold, and before 3.1 nothing at all."""
    if re.search("TracksLiveness|IsSSA|NoVRegs", text):
        return text
    ssa = "IsSSA" if text.strip().startswith("SSA") else "" if "Post SSA" in text else "Unknown"
    return ssa + ("" if "not tracking liveness" in text else ", TracksLiveness")


class Modernizer:
    """What today's syntax cannot be given is added to `losses`."""

    def __init__(self, lines: list[Line], losses: set[str]) -> None:
        self._lines = lines
        self._losses = losses
        self._fixed_count = sum(line.text.startswith("fi#-") for line in lines)
        self._classes = {
            number: name.lower()
            for line in lines
            for name, registers in _CLASS.findall(line.text.partition(";")[2])
            for number in _VIRTUAL.findall(registers)
        }

    def lines(self) -> Iterator[Line]:
        for number, text in self._lines:
            yield from (Line(number, each) for each in self._rewrite(text))

    def _rewrite(self, text: str) -> list[str]:
        head, _, rest = text.partition(":")
        if block := _BLOCK.match(text):
            return [_label(block)]
        if head == "Function Live Ins":
            rest = re.sub(r"reg%(\d+)", lambda m: f"%vreg{int(m[1]) & ~_VIRTUAL_BIT}", rest)
            return [f"{head}:{_REGISTER.sub(lambda m: _register_name(m[1]), rest)}"]
        if head == "Live Ins":
            names = (re.sub(r":(?!0x)", ":0x", name[1:].lower()) for name in rest.split())
            return [f"liveins: {', '.join(f'${name}' for name in names)}"]
        if head == "Successors according to CFG":
            edges = (f"%bb.{n}({p})" if p else f"%bb.{n}" for n, p in _SUCCESSOR.findall(rest))
            return [f"successors: {', '.join(edges)}"]
        if head.startswith("jt#"):
            return re.sub(r"\s*jt#", "\n%jump-table.", text.replace("BB#", "%bb.")).split("\n")[1:]
        if head in ("Predecessors according to CFG", "Function Live Outs", "Alignment"):
            return []
        return [text if text.startswith(_PREAMBLE) else self._instruction(text)]

    def _instruction(self, text: str) -> str:
        code, _, comment = text.partition(";")
        results, _, rest = code.rpartition(" = ")
        opcode, _, operands = rest.partition(" ")
        flags = [new for old, new in _INSTRUCTION_FLAGS.items() if old in comment]
        parts = [f"{self._operands(results, True)} ="] if results else []
        parts += [*flags, opcode, self._operands(operands, False)]
        accesses = map(self._access, _ACCESS.finditer(comment.partition("mem:")[2]))
        return " :: ".join(filter(None, [" ".join(parts), ", ".join(accesses)]))

    def _operands(self, text: str, are_results: bool) -> str:
        return ", ".join(
            self._operand(each.strip(), are_results) for each in _OPERAND.findall(text)
        )

    def _operand(self, text: str, is_result: bool) -> str:
        if register := _REGISTER.fullmatch(text):
            return self._register(register, is_result)
        if reference := _REFERENCE.fullmatch(text):
            return self._reference(reference)
        if text.startswith("<regmask"):
            return text.replace("%", "$").lower()
        if _FLOAT.fullmatch(text):
            self._losses.add("the types of floating-point immediates")
            return f"{'float' if _is_single(float(text)) else 'double'} {text}"
        if re.fullmatch(r"[a-z]\w*", text):
            return f"%subreg.{text}"
        return text.removeprefix("pred:")

    def _register(self, match: re.Match[str], is_result: bool) -> str:
        name, subreg, listed = match.groups("")
        flags = [_FLAGS.get(flag, flag) for flag in filter(None, listed.split(","))]
        kept = [f for f in flags if not f.startswith("tied") and not (is_result and f == "def")]
        text = _register_name(name) + (f".{subreg}" if subreg else "")
        if (virtual := _VIRTUAL.fullmatch(name)) and virtual[1] in self._classes:
            text += f":{self._classes[virtual[1]]}"
        return " ".join([*kept, text])

    def _reference(self, match: re.Match[str]) -> str:
        kind, name, offset, target_flags = match.groups("")
        if target_flags:
            self._losses.add("operands' target flags")
        if kind == "fi#":
            return self._frame_object(int(name + offset))
        sigil = {"BB#": "%bb.", "cp#": "%const.", "jt#": "%jump-table.", "ga:": "", "es:": "&"}
        return sigil[kind] + name + (f" {offset[0]} {offset[1:]}" if offset else "")

    def _frame_object(self, index: int) -> str:
        return f"%stack.{index}" if index >= 0 else f"%fixed-stack.{index + self._fixed_count}"

    def _access(self, match: re.Match[str]) -> str:
        volatile, direction, size, place, details = match.groups("")
        words = [volatile.lower(), "invariant " * ("(invariant)" in details)]
        words.append(f"{_DIRECTIONS[direction]} (s{int(size) * 8})")
        preposition = {"LD": "from", "ST": "into", "LDST": "on"}[direction]
        if slot := re.fullmatch(r"FixedStack(-?\d+)", place):
            words.append(f" {preposition} {self._frame_object(int(slot[1]))}")
        elif value := re.fullmatch(r"%([-\w.$]+)", place):
            words.append(f" {preposition} %ir.{value[1]}")
        for key in "align", "addrspace":
            words += [f", {key} {n}" for n in re.findall(rf"\({key}=(\d+)\)", place + details)[-1:]]
        return f"({''.join(words)})"


def _label(block: re.Match[str]) -> str:
    number, name, rest = block.groups("")
    attributes = [new for old, new in _BLOCK_ATTRIBUTES.items() if old in rest]
    attributes += [f"align {size}" for size in re.findall(r"Align \d+ \((\d+) bytes", rest)]
    label = f"bb.{number}.{name}" if name and not name.isdigit() else f"bb.{number}"
    return f"{label} ({', '.join(attributes)}):" if attributes else f"{label}:"


def _register_name(name: str) -> str:
    virtual = _VIRTUAL.fullmatch(name)
    return "$noreg" if name == "reg0" else f"%{virtual[1]}" if virtual else f"${name.lower()}"


def _is_single(value: float) -> bool:
    return abs(value) < 2**127 and struct.unpack("f", struct.pack("f", value)) == (value,)
