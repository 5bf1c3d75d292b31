"""What follows a run instruction by instruction: the trace, and the check of waits."""

from __future__ import annotations

from collections.abc import Callable
from typing import TextIO

from mirkit.errors import MirkitError
from mirkit.execute.compiler import Bits, Code, lanes
from mirkit.execute.faults import Fault
from mirkit.execute.machine import Watcher, Wave
from mirkit.execute.memory import digits
from mirkit.execute.program import Operation
from mirkit.ir import Block, Instruction, RegOperand, is_virtual
from mirkit.meaning.lifter import Meanings
from mirkit.meaning.step import Step
from mirkit.meaning.table import NoMeaning
from mirkit.meaning.terms import TRUE, Term
from mirkit.syntax.as_written import spelled
from mirkit.target import Target


class Registers:
    """Reads an instruction's registers as text, for the active threads."""

    def __init__(self) -> None:
        self._readers: dict[tuple[Instruction, bool], tuple[list[tuple[str, int]], Code]] = {}

    def shown(self, wave: Wave, instr: Instruction, are_defs: bool) -> list[str]:
        if (instr, are_defs) not in self._readers:
            self._readers[instr, are_defs] = self._reader(wave, instr, are_defs)
        labels, code = self._readers[instr, are_defs]
        [(active, _)], *values = wave.perform(code)
        return [
            f"{name}={_of_threads(value, poison, active, width)}"
            for (name, width), value, poison in zip(labels, values[::2], values[1::2], strict=True)
        ]

    def _reader(
        self, wave: Wave, instr: Instruction, are_defs: bool
    ) -> tuple[list[tuple[str, int]], Code]:
        labels: list[tuple[str, int]] = []

        def build(step: Step) -> list[Term]:
            step.instr, terms = instr, [TRUE if step.threads is None else step.threads]
            for operand in instr.defs() if are_defs else instr.uses():
                name = _name(operand)
                if not operand.reg or operand.is_dead or (operand.is_undef and not are_defs):
                    continue
                if name not in dict(labels):
                    twin = RegOperand(operand.reg, operand.subreg)
                    try:
                        terms += step.read_with_poison(twin)
                    except NoMeaning:
                        continue
                    labels.append((name, terms[-1].width))
            return terms

        return labels, wave.machine.routine(instr.function).code(build)


def _name(operand: RegOperand) -> str:
    registers = operand.instr.function.registers
    name = registers.name(operand.reg, operand.subreg)
    written = registers[operand.reg].spelling if is_virtual(operand.reg) else ""
    return name.replace(registers.name(operand.reg), written, 1) if written else name


def _of_threads(values: list[Bits], poison: list[Bits], active: int, width: int) -> str:
    def shown(lane: int) -> str:
        mask, doubt = poison[lane % len(poison)]
        return "poison" if mask & ~doubt else digits(*values[lane % len(values)], width)

    texts = [shown(lane) for lane in (lanes(active) if len(values) > 1 else [0])]
    return texts[0] if len(set(texts)) == 1 else f"[{' '.join(texts)}]"


class Trace(Watcher):
    """Prints each instruction with its line, and under it what it read and wrote."""

    def __init__(self, out: TextIO, names_waves: bool) -> None:
        self._out = out
        self._names_waves = names_waves
        self._registers = Registers()
        self._read: list[str] = []

    def before(self, wave: Wave, operation: Operation) -> None:
        self._heading(wave, operation.instr)
        self._read = self._registers.shown(wave, operation.instr, False)
        wave.memory.log = []

    def after(self, wave: Wave, operation: Operation) -> None:
        is_complete = operation.exit is None
        written = self._registers.shown(wave, operation.instr, True) if is_complete else []
        for each in dict.fromkeys(wave.memory.log or ()):
            text = f"[{each.address:#x}]={digits(each.value, each.unknown, 8 * each.size)}"
            (written if each.is_store else self._read).append(text)
        self._values(self._read, written)

    def crossed(self, wave: Wave, source: Block, sink: Block) -> None:
        for phi in sink.phis():
            self._heading(wave, phi)
            self._values([], self._registers.shown(wave, phi, True))

    def _heading(self, wave: Wave, instr: Instruction) -> None:
        who = f"wave {wave.number}: " if self._names_waves else ""
        print(f"{who}{instr.line:5}: {spelled(instr).partition(' :: ')[0]}", file=self._out)

    def _values(self, read: list[str], written: list[str]) -> None:
        if read or written:
            print(" " * 10, *read, *["->"] * bool(written), *written, file=self._out)


class Waits(Watcher):
    """Reports a register that is used before the wait for its load."""

    def __init__(self, target: Target) -> None:
        self._meanings = target.hooks(Meanings)
        self._checkers: dict[Wave, Callable[[Instruction], str] | None] = {}
        if self._meanings.wait_checker() is None:
            raise MirkitError(f"{target.name} has no waits to check")

    def before(self, wave: Wave, operation: Operation) -> None:
        if wave not in self._checkers:
            self._checkers[wave] = self._meanings.wait_checker()
        checker = self._checkers[wave]
        if checker and operation.meaning is None and (complaint := checker(operation.instr)):
            raise Fault(complaint)
