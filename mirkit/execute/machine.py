"""The interpreter's loop. A wave runs until it ends or reaches a barrier; a CPU is one wave."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from mirkit.errors import Unsupported
from mirkit.execute.compiler import Bits, Code, Registers
from mirkit.execute.faults import Fault, OutOfSteps
from mirkit.execute.frames import Activation
from mirkit.execute.image import Image
from mirkit.execute.memory import Memory, Region, Regions
from mirkit.execute.program import Operation, Routine
from mirkit.ir import Block, Instruction, MachineFunction
from mirkit.meaning.step import Exit
from mirkit.meaning.table import Table

# A block is worth compiling as a whole once it has run so many times.
_OFTEN = 100
_DEEPEST_CALL = 10_000


class Watcher:
    """It is told of each instruction that a wave runs."""

    def before(self, wave: Wave, operation: Operation) -> None:
        pass

    def after(self, wave: Wave, operation: Operation) -> None:
        pass

    def crossed(self, wave: Wave, source: Block, sink: Block) -> None:
        """The PHIs of that edge have their values."""


class Machine:
    """What the waves of one run share."""

    def __init__(
        self, entry: MachineFunction, regions: Regions, tables: Sequence[Table], max_steps: int
    ) -> None:
        self.entry = entry
        self.regions = regions
        self.image = Image(entry, regions)
        self.routines: dict[MachineFunction, Routine] = {}
        self.watchers: list[Watcher] = []
        self.max_steps = self.steps_left = max_steps
        self._tables = tables
        self.first_object = 0
        self._links: dict[Operation | None, tuple[int, Code]] = {}

    def displace(self, distance: int) -> None:
        """Move the globals and the stack objects that have no place yet. A result may not care."""
        self.first_object += distance
        self.image.next_address += distance

    def routine(self, function: MachineFunction) -> Routine:
        if function not in self.routines:
            self.routines[function] = Routine(function, self.image, self._tables)
        return self.routines[function]

    def callee(self, address: Bits, call: Instruction) -> Routine:
        name = None if address[1] else self.image.function_at(address[0])
        if name is None:
            raise Fault("it calls an address that is undefined, or not a function's")
        for function in self.entry.module:
            if function.name == name and function.blocks:
                return self.routine(function)
        message = f"'{name}' is not in this file, and mirkit has no meaning for it"
        raise Unsupported(message, call.position())

    def linking(self, routine: Routine, call: Operation | None) -> tuple[int, Code]:
        if call not in self._links:
            self._links[call] = routine.linking(len(self._links))
        return self._links[call]


class Wave:
    """`last` is the instruction by which it left the first function."""

    def __init__(self, machine: Machine, number: int) -> None:
        self.machine = machine
        self.number = number
        self.registers: Registers = {}
        self.memory = Memory(machine.regions)
        self.calls: list[Activation] = []
        self.last: Instruction | None = None
        for each in machine.image.segments:
            if each.is_per_thread and each.size:
                region = self.memory.own.add(Region(f"the {each.name}", each.address, each.size))
                region.is_per_thread = True

    def perform(self, code: Code) -> Any:
        return code(self.registers, self.calls[-1].locals if self.calls else {}, self.memory)

    def run(self) -> Iterator[None]:
        """It yields at each barrier."""
        routine = self.machine.routine(self.machine.entry)
        try:
            self._call(routine, routine, None)
            while self.calls:
                operation, destination = self._advance(self.calls[-1])
                if operation.exit is Exit.BARRIER:
                    yield
                elif operation.halts:
                    del self.calls[1:]
                    return
                else:
                    self._transfer(operation, destination)
        except Fault as fault:
            raise self._located(fault) from None

    def _advance(self, call: Activation) -> tuple[Operation, Bits]:
        """Run up to the next exit."""
        machine, routine, watchers = self.machine, call.routine, self.machine.watchers
        registers, locals, memory = self.registers, call.locals, self.memory
        while True:
            block, outcome = call.block, None
            operations = routine.block(block)
            if not (call.index or watchers):
                if stretch := routine.stretches.get(block):
                    stretch.code(registers, locals, memory)
                    stretch.count += 1
                    machine.steps_left -= stretch.length
                    call.index = stretch.length
                elif operations and operations[0].count == _OFTEN:
                    routine.fuse(block)
            try:
                for operation in operations[call.index :] if call.index else operations:
                    code = operation.code or routine.compile(operation)
                    operation.count += 1
                    machine.steps_left -= 1
                    for watcher in watchers:
                        watcher.before(self, operation)
                    outcome = code(registers, locals, memory)
                    if operation.clobbers and operation.exit is None:
                        self._clobber(routine, operation.instr)
                    for watcher in watchers:
                        watcher.after(self, operation)
                    if outcome is not None:
                        break
            except Fault as fault:
                fault.instr = operation.instr
                raise
            if machine.steps_left < 0:
                raise self._out_of_steps(block)
            if isinstance(outcome, tuple):
                call.index = operations.index(operation, call.index) + 1
                self.last = operation.instr
                return operation, outcome
            self._cross(call, outcome or self._following(block))

    def _following(self, block: Block) -> Block:
        # An empty loop executes nothing, and must end too.
        self.machine.steps_left -= not self.calls[-1].routine.block(block)
        if block.next is None or block.next not in block.successors:
            fault = Fault(f"control runs off the end of {block}")
            fault.instr = block.last or self.last
            raise fault
        return block.next

    def _cross(self, call: Activation, sink: Block) -> None:
        source, call.block, call.index = call.block, sink, 0
        if (code := call.routine.edge(source, sink)) is not None:
            code(self.registers, call.locals, self.memory)
            for watcher in self.machine.watchers:
                watcher.crossed(self, source, sink)

    def _transfer(self, operation: Operation, destination: Bits) -> None:
        call = self.calls[-1]
        if operation.exit is Exit.CALL:
            call.call = operation
            self._call(call.routine, self.machine.callee(destination, operation.instr), operation)
            return
        call.close(self.registers, self.memory)
        if operation.exit is Exit.TAIL_CALL:
            callee = self.machine.callee(destination, operation.instr)
            self.calls.pop()
            if not call.routine.is_frame_lowered:
                self._relink(call)
            self._enter(callee, call.return_address)
            return
        is_checked = call.routine.is_frame_lowered and call.routine.has_caller
        if is_checked and destination != (call.return_address, 0):
            raise Fault("it does not return to its caller: the return address is lost")
        self.perform(call.routine.popping)
        self.calls.pop()
        if self.calls and (waiting := self.calls[-1].call) is not None:
            self._clobber(self.calls[-1].routine, waiting.instr)

    def _call(self, caller: Routine, callee: Routine, site: Operation | None) -> None:
        if len(self.calls) == _DEEPEST_CALL:
            raise Fault(f"calls are nested deeper than the limit of {_DEEPEST_CALL:,}")
        address, code = self.machine.linking(caller, site)
        if callee.has_caller:
            self.perform(code)
        self._enter(callee, address)

    def _relink(self, ended: Activation) -> None:
        """Bring back the return address, as the epilogue will."""
        site = self.calls[-1].call if self.calls else None
        self.perform(ended.routine.popping)
        self.perform(self.machine.linking(ended.routine, site)[1])

    def _enter(self, routine: Routine, return_address: int) -> None:
        free = (
            self.calls[-1].free
            if self.calls
            else routine.convention.objects.address + self.machine.first_object
        )
        self.calls.append(Activation(routine, return_address, free))
        self.calls[-1].open(self.registers, self.memory)

    def _clobber(self, routine: Routine, call: Instruction) -> None:
        [[(active, _)]] = self.perform(routine.active_threads)
        for key, bits in self.registers.items():
            if isinstance(key, int) and (lost := routine.lifter.lost_bits(call, key)):
                if isinstance(bits, list):
                    self.registers[key] = [
                        (value & ~lost, mask | lost) if active >> lane & 1 else (value, mask)
                        for lane, (value, mask) in enumerate(bits)
                    ]
                else:
                    self.registers[key] = bits[0] & ~lost, bits[1] | lost

    def _out_of_steps(self, block: Block) -> OutOfSteps:
        message = f"the run has not ended after {self.machine.max_steps:,} steps"
        return OutOfSteps(message, block.last.position() if block.last else None)

    def _located(self, fault: Fault) -> Fault:
        instr = fault.instr or self.last
        function = self.calls[-1].routine.function if self.calls else self.machine.entry
        size = self.machine.routine(function).convention.wave_size()
        who = (
            f"wave {self.number}"
            if fault.lane is None
            else f"thread {self.number * size + fault.lane}"
        )
        where = f"in '{function.name}', {who}" if size else f"in '{function.name}'"
        located = Fault(f"{where}: {fault.message}", fault.lane)
        located.instr, located.position = instr, instr.position() if instr else None
        return located
