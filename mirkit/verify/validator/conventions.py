"""The registers that instructions rely on without naming them.

A callee and a caller see the reserved registers. Once the frame is lowered, a caller also sees the
callee-saved ones. Whatever touches memory may rely on the stack pointer. A signal handler may look
at any time, so a reserved register may only be given the values that it had before.
"""

from __future__ import annotations

from collections.abc import Container, Iterator

from mirkit.analysis.places import STORAGE_SHIFT, Place
from mirkit.hooks.registers import RegisterHooks
from mirkit.hooks.semantics import Form, Semantics
from mirkit.ir import Block, MachineFunction, Property, flags, is_physical
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.values import Computation, Move, Read, Step
from mirkit.verify.validator.verdict import note, undecided


def is_frame_lowered(function: MachineFunction) -> bool:
    frame = function.frame
    if frame.is_callee_saved_info_valid or frame.stack_size:
        return True
    marks = flags.FRAME_SETUP | flags.FRAME_DESTROY
    return any(instr.flags & marks for instr in function.instructions())


class Conventions:
    """Adds those reads to both programs.

    Calls leave the storages in `unchanging` alone. `settings` has, for each block and reserved
    storage, a step after each write that reads what was written.
    """

    def __init__(self, before: Program, after: Program) -> None:
        self._programs = before, after
        self._layout = before.locations.layout
        target = self._target = before.function.target
        hooks, semantics = target.hooks(RegisterHooks), target.hooks(Semantics)
        written: dict[int, bool] = {}
        for program in self._programs:
            for storage, matters in self._written(program.function):
                written[storage] = matters or written.get(storage, False)
        named = {s for each in self._programs for s in self._named(each.function)}
        sets = [hooks.reserved_registers(each.function) for each in self._programs]
        reserved = {storage for storage in named if any(storage in each for each in sets)}
        constant = set(filter(target.is_constant_register, named))
        own = {
            s for name in semantics.frame_registers for s in self._storages(target.register(name))
        }
        is_late = Property.NO_VREGS in before.function.properties
        temporaries = semantics.temporaries(before.function) if is_late else ()
        spare = {storage for reg in temporaries for storage in self._storages(reg)}
        self._check_reads(reserved - constant - own - spare - set(self._named(before.function)))
        self.unchanging = constant | (reserved - written.keys())
        # A callee gives back the mask of active threads as it got it.
        for name in semantics.ambient_registers:
            self.unchanging.update(self._storages(target.register(name)))
        status = spare | set(map(target.register, semantics.status_registers))
        watched = {s for s in reserved - constant - status if written.get(s)}
        self.settings: dict[Block, dict[int, list[Computation]]] = {}
        for program in self._programs:
            self._add_settings(program, watched)
        self._observe_boundaries(sorted(watched), named)
        self._observe_frame([target.register(name) for name in semantics.frame_registers])

    def _storages(self, reg: int) -> list[int]:
        return [address >> STORAGE_SHIFT for address, _ in self._layout.physical(reg)]

    def _named(self, function: MachineFunction) -> list[int]:
        return [s for reg in function.registers.physicals() for s in self._storages(reg)]

    def _written(self, function: MachineFunction) -> Iterator[tuple[int, bool]]:
        """The storages that it defines, and whether it does more than clobber each."""
        for reg in function.registers.physicals():
            if definitions := function.registers[reg].defs:
                matters = not all(each.is_dead and each.is_implicit for each in definitions)
                yield from ((storage, matters) for storage in self._storages(reg))

    def _check_reads(self, strangers: set[int]) -> None:
        """A register may be reserved because the processor lacks it."""
        for body in self._programs[1].bodies.values() if strangers else ():
            for step in body.steps:
                if isinstance(step, Move):
                    places = [origin for _, origin in step.pairs if origin]
                else:
                    places = [read.place for read in step.reads if read not in step.implicit]
                if any(at >> STORAGE_SHIFT in strangers for place in places for at, _ in place):
                    message = "this reads a reserved register that was not named before"
                    raise undecided(note(message, step.instr))

    def _add_settings(self, program: Program, watched: set[int]) -> None:
        function = program.function
        setters = {
            definition.instr
            for reg in function.registers.physicals()
            if not watched.isdisjoint(self._storages(reg))
            for definition in function.registers[reg].defs
        }
        for block in {instr.block for instr in setters} & program.bodies.keys():
            body, found = program.bodies[block], self.settings.setdefault(block, {})
            steps: list[Step] = []
            counts = [0]
            for step in body.steps:
                steps.append(step)
                for place in self._set_by(step, watched) if step.instr in setters else ():
                    steps.append(observer := Computation(step.instr))
                    observer.reserved = [Read(place)]
                    observer.form = Form(self._target.opcode("KILL"), ())
                    found.setdefault(place[0][0] >> STORAGE_SHIFT, []).append(observer)
                counts.append(len(steps))
            body.steps = steps
            body.early_exits = {each: counts[n] for each, n in body.early_exits.items()}

    def _set_by(self, step: Step, watched: Container[int]) -> list[Place]:
        """What an effect defines implicitly is compared along with it."""
        if isinstance(step, Move):
            places = [place for place, origin in step.pairs if origin and origin != place]
        else:
            operands = [result.operand for result in step.results if result.operand]
            named = [
                o.reg for o in operands if not (o.is_implicit and (step.is_effect or o.is_dead))
            ]
            places = [self._layout.physical(reg) for reg in named if is_physical(reg)]
        return [
            (span,) for place in places for span in place if span[0] >> STORAGE_SHIFT in watched
        ]

    def _observe_boundaries(self, watched: list[int], named: set[int]) -> None:
        function = self._programs[0].function
        places = list(map(self._layout.physical, watched))
        saved: list[Place] = []
        if is_frame_lowered(function):
            registers = self._target.hooks(RegisterHooks).callee_saved_registers(function)
            named = named - self._still_to_allocate(function)
            kept = [reg for reg in registers if not named.isdisjoint(self._storages(reg))]
            saved = list(map(self._layout.physical, kept))
        for program in self._programs:
            for block, body in program.bodies.items():
                if not block.successors:
                    body.reserved = list(map(Read, places))
                for effect in body.effects:
                    opcode = effect.form.opcode
                    if opcode.is_call or opcode.is_return:
                        effect.reserved = list(map(Read, places + saved * opcode.is_return))

    def _still_to_allocate(self, function: MachineFunction) -> set[int]:
        """AMDGPU saves its SGPRs early. The prologue will save what later rounds hand out."""
        registers = function.registers
        used = (reg for reg in registers.virtuals() if not registers.is_unreferenced(reg))
        classes = {registers[reg].reg_class for reg in used}
        return {s for rc in classes if rc for reg in rc.registers for s in self._storages(reg)}

    def _observe_frame(self, registers: list[int]) -> None:
        moved = [reg for reg in registers if any(reg in each for each in self.settings.values())]
        if not moved:
            return
        after = self._programs[1]
        frame = after.function.frame
        has_base = frame.has_variable_sized_objects or frame.has_opaque_sp_adjustment
        if after.spill_slots and not has_base:
            message = f"${self._target.register_name(moved[0])} is set, and it locates this slot"
            raise undecided(note(message, next(iter(after.spill_slots.values()))))
        for program in self._programs:
            for step in program.computations():
                if step.reads_memory or step.form.opcode.may_store:
                    step.reserved += [Read(self._layout.physical(reg)) for reg in moved]
