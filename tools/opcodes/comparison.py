"""Runs single instructions in mirkit's interpreter and, as llc encodes them, under qemu-user."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random

from machines import MEMORY, MEMORY_SIZE, SIZE, STATE, Machine, between, one_of

import mirkit
from mirkit.description import Opcode
from mirkit.description.opcodes import MEMORY_OPERAND
from mirkit.errors import Unsupported
from mirkit.execute.compiler import compile_step
from mirkit.execute.faults import Fault
from mirkit.execute.memory import Memory, Region, Regions
from mirkit.meaning import floating
from mirkit.meaning.lifter import Meanings, lifter_for

_TRIES = 30
_ELEMENT = re.compile(r"(?:v\d*[if]|[A-Z\d]i)(8|16|32|64)(?!imm)|[A-Z]([bhsd])$")


@dataclass
class Trial:
    """Each expected state has a mask of the bits that are defined."""

    opcode: str
    text: str
    inputs: list[bytes] = field(default_factory=list)
    expected: list[tuple[int, int]] = field(default_factory=list)


class Comparison:
    """`unreached` are the opcodes that could not be compared, by the reason."""

    def __init__(self, machine: Machine, folder: Path, suffix: str = "-22") -> None:
        self.unreached: dict[str, set[str]] = defaultdict(set)
        self._machine, self._folder, self._suffix = machine, folder, suffix
        self._addresses = machine.addresses
        self._target = self._function("").target
        self._wholes = {self._target.register(name): name for name in machine.registers}

    def opcodes(self) -> list[Opcode]:
        """The target's own that have a meaning."""
        table, target = self._target.hooks(Meanings).table, self._target
        found = [target.opcode(name) for name in target.opcode_names() if table.find(name)]
        return [each for each in found if not each.is_generic]

    def is_comparable(self, opcode: Opcode) -> bool:
        leaves = opcode.is_call or opcode.is_return or opcode.is_indirect_branch or opcode.is_trap
        is_apart = re.search(f"{self._machine.left_out}|{self._machine.errata}", opcode.name)
        return not (leaves or is_apart or opcode.uses_custom_inserter)

    def trials(self, opcode: Opcode, random: Random, count: int, inputs: int) -> list[Trial]:
        made: list[Trial] = []
        reason = "no register or input fits"
        for _ in range(3 * count):
            text = self._instruction(opcode, random)
            try:
                trial = text and self._predict(Trial(opcode.name, text), random, inputs)
            except Unsupported as error:
                trial, reason = None, error.message.partition(": ")[2]
            made += [trial] if trial and trial.inputs else []
            if len(made) == count:
                break
        if not made:
            self.unreached[reason].add(opcode.name)
        return made

    def differences(self, trials: list[Trial]) -> Iterator[str]:
        """A batch that llc or qemu gives up on is halved until the cause is found."""
        pending = [trials]
        while pending:
            batch = pending.pop()
            try:
                yield from self._compare(batch, self._run(batch))
            except subprocess.CalledProcessError as error:
                if len(batch) > 1:
                    pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
                elif error.returncode == -4 or error.cmd[-1] != "./program":
                    cause = re.search(r"(?i)(?<=error: ).*|(?<=code: ).*|$", error.stderr.decode())[
                        0
                    ]
                    self.unreached[f"{error.cmd[0]} refuses it ({cause[:80]})"].add(batch[0].opcode)
                else:
                    yield f"{batch[0].text}: only the machine faults"

    # Instructions

    def _instruction(self, opcode: Opcode, random: Random) -> str:
        target, words = self._target, []
        rows = self._machine.immediates.items()
        choices = [*next(each for pattern, each in rows if re.fullmatch(pattern, opcode.name))]
        start = next(
            (n for n, each in enumerate(opcode.operands) if each.type == MEMORY_OPERAND), None
        )
        start = 1 if opcode.name.startswith("LEA") else start
        address = (
            {}
            if self._machine.triple != "x86_64" or start is None
            else {start + 1: one_of(1, 2, 4, 8), start + 3: between(-32, 32, 16)}
        )
        for index, info in enumerate(opcode.operands):
            rc = target.operand_class(opcode, index)
            if info.tied_to >= 0:
                words.append(words[info.tied_to])
            elif rc is not None:
                pool = [
                    f"${target.register_name(reg)}" for reg in rc.registers if self._is_held(reg)
                ]
                # Hardware may refuse an access that writes one register twice.
                if (
                    opcode.may_load
                    or opcode.may_store
                    or any(each.is_early_clobber for each in opcode.operands)
                ):
                    pool = [each for each in pool if each[2:] not in [word[2:] for word in words]]
                if not pool and rc.name != "segment_reg":
                    return ""
                words.append(random.choice(pool or ["$noreg"]))
            elif opcode.is_branch and self._is_label(opcode, index):
                words.append("%bb.2")
            else:
                choose = address.get(index) or (choices.pop(0) if choices else one_of(0))
                words.append(str(choose(random, self._size(opcode))))
        implicit = [f"implicit-def ${target.register_name(reg)}" for reg in opcode.implicit_defs]
        implicit += [f"implicit ${target.register_name(reg)}" for reg in opcode.implicit_uses]
        results, sources = words[: opcode.num_defs], words[opcode.num_defs :] + implicit
        return f"{', '.join(results)}{' = ' * bool(results)}{opcode.name} {', '.join(sources)}"

    def _is_label(self, opcode: Opcode, index: int) -> bool:
        return index == (0 if self._machine.triple == "x86_64" else len(opcode.operands) - 1)

    def _is_held(self, reg: int) -> bool:
        """Whether the state has all its bits. X86's high bytes do not go with every operand."""
        target = self._target
        held = {unit for whole in self._wholes for unit in target.units(whole)}
        return set(target.units(reg)) <= held and not re.fullmatch(
            "[a-d]h", target.register_name(reg)
        )

    def _size(self, opcode: Opcode) -> int:
        if element := _ELEMENT.search(opcode.name):
            return int(element[1] or 8 << "bhsd".index(element[2]))
        rc = self._target.operand_class(opcode, 0)
        size = self._target.register_size(rc.registers[0]) if rc else 32
        return self._target.pointer_size() if "riscv" in self._machine.triple else size

    def _document(self, name: str, text: str) -> str:
        registers = [f"${each}" for each in self._machine.registers]
        live, kept = (
            f"liveins: {', '.join(registers)}",
            "".join(f", implicit {each}" for each in registers),
        )
        exits = [self._machine.jump.format(label) + kept for label in ("done", "taken")]
        blocks = [f"{live}\n    {text}", *(f"{live}\n    {each}" for each in exits)]
        body = "".join(f"  bb.{n}:\n    {each}\n" for n, each in enumerate(blocks))
        return f"---\nname: {name}\ntracksRegLiveness: true\nbody: |\n{body}...\n"

    def _function(self, text: str) -> mirkit.MachineFunction:
        machine = self._machine
        return mirkit.loads(
            self._document("f", text),
            triple=machine.triple,
            features=machine.features,
            verify=False,
        )["f"]

    # mirkit's side

    def _predict(self, trial: Trial, random: Random, count: int) -> Trial:
        function = self._function(trial.text)
        lifter, instr = lifter_for(function), function.blocks[0].first
        code = compile_step(lifter.lift(instr), lambda symbol: 0)
        slices = {name: lifter.storages.slices(reg)[0] for reg, name in self._wholes.items()}
        for _ in range(_TRIES * count):
            state = self._state(random, instr)
            regions = Regions()
            region = regions.add(Region("memory", MEMORY, MEMORY_SIZE, state[MEMORY - STATE :]))
            registers = {
                each.storage.key: (self._field(state, name) << each.low, 0)
                for name, each in slices.items()
            }
            try:
                is_taken = code(registers, {}, Memory(regions)) is not None
            except Fault:
                continue
            value = is_taken << 64 | int.from_bytes(region.data, "little") << 8 * (MEMORY - STATE)
            mask = 1 << 64 | int.from_bytes(
                bytes(~b & 255 for b in region.unknown), "little"
            ) << 8 * (MEMORY - STATE)
            for name, (storage, low, size) in slices.items():
                bits, unknown = (each >> low & (1 << size) - 1 for each in registers[storage.key])
                known = ~unknown & {"eflags": 0x8C5, "nzcv": 0xF << 28}.get(name, (1 << size) - 1)
                value |= bits << 8 * (self._addresses[name] - STATE)
                mask |= known << 8 * (self._addresses[name] - STATE)
            trial.inputs.append(state)
            trial.expected.append((value, mask))
            if len(trial.inputs) == count:
                break
        return trial

    def _field(self, state: bytes, name: str) -> int:
        start = self._addresses[name] - STATE
        return int.from_bytes(state[start : start + self._machine.registers[name]], "little")

    def _state(self, random: Random, instr: mirkit.Instruction) -> bytes:
        element, target = random.choice((8, 16, 32, 32, 64, 64)), self._target
        state = bytearray(
            random.randbytes(MEMORY - STATE) + _values(random, element, 64) * (MEMORY_SIZE // 64)
        )
        state[8] = 0
        addresses = instr.opcode.may_load or instr.opcode.may_store
        for reg, name in self._wholes.items():
            parts = [
                each.reg for each in instr.uses() if each.reg and target.overlaps(each.reg, reg)
            ]
            size, start = self._machine.registers[name], self._addresses[name] - STATE
            if not parts:
                continue
            data = _values(random, min(element, 8 * size), size)
            if name[0] == "f":
                # RISC-V takes a narrow value for a NaN unless it has ones above it.
                data = _values(random, width := target.register_size(parts[0]), width // 8).ljust(
                    8, b"\xff"
                )
            elif addresses and size <= 8 and random.random() < 0.8:
                pointer = MEMORY + 512 + random.randrange(0, 256, random.choice((1, 8, 32, 32)))
                data = random.choice((pointer, pointer, random.choice((0, 1, 4, 32)))).to_bytes(
                    size, "little"
                )
            state[start : start + size] = data
        return bytes(state)

    # The machine's side

    def _run(self, trials: list[Trial]) -> bytes:
        machine, folder = self._machine, self._folder
        (folder / "code.mir").write_text(
            "".join(self._document(f"f{n}", each.text) for n, each in enumerate(trials))
        )
        program = machine.program(self._addresses)
        (folder / "start.s").write_text(
            f".globl _start, done, taken\n{program}\n.bss\n.zero {2 * SIZE}\n"
        )
        target = f"-mattr={machine.features}", "-filetype=obj"
        self._tool(
            "llc",
            f"-mtriple={machine.triple}",
            *target,
            "-O0",
            "-start-after=prologepilog",
            "code.mir",
            "-o",
            "code.o",
        )
        self._tool("llvm-mc", f"-triple={machine.triple}", *target, "start.s", "-o", "start.o")
        self._tool("ld.lld", f"-Tbss={STATE:#x}", "start.o", "code.o", "-o", "program")
        symbols = {
            name: int(address, 16)
            for address, _, name in map(
                str.split, self._tool("llvm-nm", "program").decode().splitlines()
            )
        }
        (folder / "states").write_bytes(
            b"".join(
                symbols[f"f{n}"].to_bytes(8, "little") + state[8:]
                for n, trial in enumerate(trials)
                for state in trial.inputs
            )
        )
        with (folder / "states").open("rb") as states:
            return subprocess.run(
                [*machine.emulator, "./program"],
                cwd=folder,
                stdin=states,
                capture_output=True,
                check=True,
                timeout=300,
            ).stdout

    def _tool(self, name: str, *arguments: str) -> bytes:
        command = [name + self._suffix, *arguments]
        return subprocess.run(
            command,
            cwd=self._folder,
            capture_output=True,
            check=True,
            env={"LLVM_DISABLE_SYMBOLIZATION": "1", "PATH": os.environ["PATH"]},
        ).stdout

    def _compare(self, trials: list[Trial], output: bytes) -> Iterator[str]:
        states = (output[start : start + SIZE] for start in range(0, len(output), SIZE))
        for trial in trials:
            runs = [
                (given, next(states), *want)
                for given, want in zip(trial.inputs, trial.expected, strict=True)
            ]
            for given, got, value, mask in runs:
                if wrong := (int.from_bytes(got, "little") ^ value) & mask:
                    yield self._report(
                        trial,
                        given,
                        got,
                        value.to_bytes(SIZE, "little"),
                        wrong.to_bytes(SIZE, "little"),
                    )
                    break

    def _report(self, trial: Trial, given: bytes, got: bytes, want: bytes, wrong: bytes) -> str:
        uses = self._function(trial.text).blocks[0].first.uses()
        read = [
            name
            for reg, name in self._wholes.items()
            if any(each.reg and self._target.overlaps(each.reg, reg) for each in uses)
        ]
        lines = [
            trial.text,
            "with " + " ".join(f"{name}={self._field(given, name):#x}" for name in read),
        ]
        lines += [
            f"{name}: machine {self._field(got, name):#x}, mirkit {self._field(want, name):#x}"
            for name in self._addresses
            if self._field(wrong, name)
        ]
        return "\n  ".join(lines if len(lines) > 2 else [*lines, "memory or the branch differs"])


def _values(random: Random, size: int, length: int) -> bytes:
    """`length` bytes of elements, many of them at the edges of integers or floats."""
    count, edges = 8 * length // size, _edges(size)
    chosen = (
        random.choice(edges) if random.random() < 0.7 else random.getrandbits(size)
        for _ in range(count)
    )
    return b"".join((each % (1 << size)).to_bytes(size // 8, "little") for each in chosen)


@cache
def _edges(size: int) -> list[int]:
    top, small = 1 << size - 1, range(-70, 70, 23)
    edges = [0, 0, 1, 2, -1, -2, top, top - 1, top + 1, size, size - 1, -size, *small]
    if size > 8:
        f = floating.format_of(size)
        numbers = 1, 0.5, 1.5, 2.5, 0.1, 77.7, 255, *(2.0**n for n in (15, 31, 32, 63, 64))
        reals = [f.infinity, f.nan, f.nan + 5, f.infinity + 3, f.infinity - 1, 1 << f.fraction]
        reals += [floating.literal(each, size).number for each in numbers]
        edges = 2 * edges + [each | sign for each in reals for sign in (0, top)]
    return edges
