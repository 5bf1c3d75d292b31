"""One run: it passes the inputs, runs the waves in turn, and collects the results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from mirkit.analysis.spills import spill_accesses
from mirkit.errors import MirkitError, Unsupported
from mirkit.execute.compiler import Bits
from mirkit.execute.faults import Fault
from mirkit.execute.image import GAP
from mirkit.execute.inputs import Inputs, backed_regions, completed, signature_of
from mirkit.execute.machine import Machine, Watcher, Wave
from mirkit.execute.memory import Region, digits
from mirkit.execute.values import Argument, bits_of, decode, encode
from mirkit.ir import Instruction, MachineFunction, Property, is_physical
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter
from mirkit.meaning import integers, threads
from mirkit.meaning.convention import Launch
from mirkit.meaning.passing import Extension
from mirkit.meaning.step import Step
from mirkit.meaning.table import Table
from mirkit.meaning.terms import Term, concat, constant

MAX_STEPS = 10_000_000
_MOST_THREADS = 1024
# A 64-bit pointer that is cut to 32 bits then points at nothing.
_FIRST_BUFFERS = {32: 0x4000_0000, 64: 0x7_4000_0000}


@dataclass
class Execution:
    """What a run gave. `results` has each thread's return value as bits, if the IR has its type.

    Otherwise `registers` has those that the return reads, as digits for each thread. `memory` has
    the regions that were given by their addresses. The counts are of each wave's instructions.
    """

    inputs: Inputs
    result_type: IRType | None = None
    results: list[int] = field(default_factory=list)
    registers: dict[str, list[str]] = field(default_factory=dict)
    buffers: list[bytes] = field(default_factory=list)
    memory: dict[int, bytes] = field(default_factory=dict)
    instructions: int = 0
    spills: int = 0
    reloads: int = 0
    spilled_bytes: int = 0
    """Of spills and reloads together, for one thread."""

    @property
    def result(self) -> int | float | list[int | float] | None:
        """The first thread's return value."""
        return decode(self.results[0], self.result_type) if self.result_type else None


class Runner:
    """Add to `machine.watchers` before calling `run`."""

    def __init__(
        self,
        function: MachineFunction,
        inputs: Inputs,
        tables: Sequence[Table] = (),
        max_steps: int = MAX_STEPS,
    ) -> None:
        _check_runnable(function)
        self.inputs = completed(inputs, function)
        self.machine = Machine(function, backed_regions(inputs.seed), tables, max_steps)
        self._function = function
        self._routine = self.machine.routine(function)
        self._convention = self._routine.convention
        self._signature = signature_of(function)
        self._buffers: list[Region] = []

    def run(self, *watchers: Watcher) -> Execution:
        self.machine.watchers += watchers
        given = {
            address: self._observed(f"the memory at {address:#x}", address, data)
            for address, data in self.inputs.memory.items()
        }
        arguments = self._arguments()
        waves = [self._start(number, arguments) for number in range(self._wave_count())]
        running: list[Iterator[None]] = [wave.run() for wave in waves]
        while running:
            running = [each for each in running if next(each, self) is None]
        execution = Execution(self.inputs)
        for wave in waves:
            self._collect(wave, execution)
        execution.buffers = [bytes(each.data) for each in self._buffers]
        execution.memory = {address: bytes(each.data) for address, each in given.items()}
        self._count(execution)
        return execution

    # The start

    def _wave_count(self) -> int:
        size, count = self._convention.wave_size(), self.inputs.threads
        if not 1 <= count <= (_MOST_THREADS if size else 1):
            limit = f"1 to {_MOST_THREADS} threads" if size else "one thread"
            raise MirkitError(f"a function for {self._function.target.name} runs with {limit}")
        return -(-count // (size or 1))

    def _observed(self, name: str, address: int, data: bytes) -> Region:
        region = Region(name, address, len(data), data)
        region.is_observed = True
        return self.machine.regions.add(region) if data else region

    def _arguments(self) -> list[Term]:
        given = self.inputs.arguments
        if self._signature is None or (self.inputs.registers and not given):
            if given:
                name = self._function.name
                raise MirkitError(f"no IR gives '{name}' parameters: set its registers instead")
            return []
        parameters = self._signature.parameters
        if len(given) != len(parameters):
            count = f"{len(parameters)} argument{'s' * (len(parameters) != 1)}"
            raise MirkitError(f"'{self._function.name}' takes {count}, and got {len(given)}")
        return [
            self._argument(n, *pair) for n, pair in enumerate(zip(parameters, given, strict=True))
        ]

    def _argument(self, number: int, parameter: Parameter, value: Argument) -> Term:
        type = parameter.type
        try:
            if type.kind == "pointer" and isinstance(value, bytes):
                return self._buffer(value, type)
            return constant(bits_of(value, type), type.bits)
        except MirkitError as error:
            raise MirkitError(f"argument {number} does not fit: {error.message}") from None

    def _buffer(self, data: bytes, type: IRType) -> Term:
        first = _FIRST_BUFFERS[64 if type.bits >= 64 else 32]
        free = max(
            [first, *(each.end + GAP for each in self._buffers if each.start >> 32 == first >> 32)]
        )
        pointer = constant(free + -free % GAP, type.bits)
        address = self._convention.flat_address(self._function, pointer, type.address_space).number
        assert address is not None
        self._buffers.append(self._observed(f"buffer {len(self._buffers)}", address, data))
        return pointer

    def _start(self, number: int, arguments: list[Term]) -> Wave:
        wave, routine, convention = Wave(self.machine, number), self._routine, self._convention
        for storage, (_, reg) in routine.preserved.items():
            # Undefined, yet with a pattern by which its return can be checked.
            pattern = crc32(reg.to_bytes(4, "little")) * (1 + (1 << 32)) % (1 << storage.width)
            bits = pattern, (1 << storage.width) - 1
            wave.registers[storage.key] = (
                [bits] * convention.wave_size() if storage.is_per_thread else bits
            )
        wave.perform(
            routine.code(lambda step: convention.start(step, Launch(self.inputs.threads, number)))
        )
        signature = self._signature
        if signature is not None and (arguments or not signature.parameters):
            wave.perform(routine.code(lambda s: convention.pass_arguments(s, signature, arguments)))
        wave.perform(routine.code(lambda step: self._set_registers(step, number)))
        return wave

    def _set_registers(self, step: Step, wave: int) -> None:
        for spelling, value in self.inputs.registers.items():
            name = spelling.removeprefix("$")
            model = step.read_register(name)
            numbers = [value] if isinstance(value, int) else value
            if len(numbers) > 1 and (len(numbers) != self.inputs.threads or not model.is_varying):
                wanted = "one for each thread, or one for all" if model.is_varying else "one"
                raise MirkitError(f"${name} has {len(numbers)} values, and takes {wanted}")
            terms = [constant(encode(each, model.width, False), model.width) for each in numbers]
            size = self._convention.wave_size()
            own = terms[wave * size : (wave + 1) * size] if len(terms) > 1 else terms
            step.write_register(name, integers.pick(own[:-1], threads.LANE, own[-1]))

    # The end

    def _collect(self, wave: Wave, execution: Execution) -> None:
        size, last = self._convention.wave_size(), wave.last
        count = min(size, self.inputs.threads - wave.number * size) or 1
        assert last is not None

        def each_thread(bits: list[Bits]) -> list[Bits]:
            return bits[:count] if len(bits) > 1 else bits * count

        if self._signature is None:
            for name, width, bits in self._returned_registers(wave, last):
                self._check_defined(
                    wave, last, [(v, u & 1) for v, u in each_thread(bits)], f"${name}"
                )
                shown = [digits(*each, width) for each in each_thread(bits)]
                execution.registers.setdefault(name, []).extend(shown)
        elif (type := self._signature.result.type).kind != "void":
            value, is_extended = map(each_thread, wave.perform(self._routine.code(self._result)))
            self._check_defined(wave, last, value, "the result")
            if any(each != (1, 0) for each in is_extended):
                raise self._fault(last, "the result is not extended as its attribute promises")
            execution.result_type = type
            execution.results += [bits for bits, _ in value]

    def _result(self, step: Step) -> list[Term]:
        assert self._signature is not None
        pieces, values, is_extended = (
            self._convention.locate(self._signature).result,
            [],
            constant(1, 1),
        )
        for piece in pieces:
            whole = self._convention.fetch(step, piece)
            values.append(whole[: piece.size])
            if piece.extension in (Extension.SIGN, Extension.ZERO):
                is_extended &= piece.extension.apply(values[-1], piece.width).eq(whole)
        return [concat(*values), is_extended]

    def _returned_registers(
        self, wave: Wave, last: Instruction
    ) -> list[tuple[str, int, list[Bits]]]:
        target, kept = self._function.target, self._routine.preserved
        storages = self._routine.lifter.storages
        regs = [each.reg for each in last.uses() if each.is_implicit and not each.is_undef]
        names = [
            target.register_name(reg)
            for reg in filter(is_physical, regs)
            if reg not in last.opcode.implicit_uses and storages.slices(reg)[0].storage not in kept
        ]
        terms: list[Term] = []

        def read(step: Step) -> list[Term]:
            terms.extend(map(step.read_register, names))
            return terms

        values = wave.perform(self._routine.code(read)) or []
        return [
            (name, term.width, bits) for name, term, bits in zip(names, terms, values, strict=True)
        ]

    def _check_defined(self, wave: Wave, last: Instruction, bits: list[Bits], what: str) -> None:
        size = self._convention.wave_size()
        for lane, (_, unknown) in enumerate(bits):
            if unknown:
                who = f", thread {wave.number * size + lane}" if size else ""
                raise self._fault(last, f"{what} is undefined or poison", who)

    def _fault(self, last: Instruction, message: str, who: str = "") -> Fault:
        fault = Fault(f"in '{last.function.name}'{who}: {message}")
        fault.instr, fault.position = last, last.position()
        return fault

    def _count(self, execution: Execution) -> None:
        for function, routine in self.machine.routines.items():
            counts: Counter[Instruction] = Counter()
            for operation, count in routine.counts():
                counts[operation.instr] = max(counts[operation.instr], count)
            execution.instructions += sum(
                n for each, n in counts.items() if not each.opcode.is_meta
            )
            for instr, access in spill_accesses(function).items():
                execution.spills += counts[instr] * access.is_store
                execution.reloads += counts[instr] * (not access.is_store)
                execution.spilled_bytes += counts[instr] * access.size


def _check_runnable(function: MachineFunction) -> None:
    if not function.blocks:
        raise MirkitError(f"'{function.name}' has no body")
    if Property.FAILED_ISEL in function.properties:
        raise Unsupported(f"instruction selection failed on '{function.name}': it has no meaning")
    if function.target.data_layout.startswith("E"):
        raise Unsupported("mirkit runs only little-endian targets")
