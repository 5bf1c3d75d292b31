"""One of the two functions, with what does not change while a proof is sought."""

from __future__ import annotations

from functools import cached_property

from mirkit.analysis.loops import Loops
from mirkit.ir import Block, Instruction, MachineFunction, Property, is_physical
from mirkit.meaning.lifter import lifter_for, name_of
from mirkit.meaning.step import Step
from mirkit.meaning.table import Meaning, NoMeaning
from mirkit.verify.refinement.frames import Layout
from mirkit.verify.refinement.unknown import Event, is_opaque, lift_opaque, only_names_registers
from mirkit.verify.validator.verdict import Note, undecided


class Side:
    """`order` has the blocks that can be reached, each after all that lead to it but by a loop."""

    def __init__(self, function: MachineFunction, layout: Layout) -> None:
        self.function = function
        self.layout = layout
        self.lifter = lifter_for(function)
        self.loops = Loops(function)
        self.order = _ordered(function)
        self.headers = [each for each in self.order if self.loops.is_header(each)]
        self.refusals: dict[str, NoMeaning] = {}
        """For each opcode that is taken as unknown, why."""
        self.events: dict[Step, Event] = {}
        self._steps: dict[Block, list[Step]] = {}
        self._edges: dict[tuple[Block, Block], Step | None] = {}
        places = {block: n for n, block in enumerate(self.order)}
        for block in self.order:
            if block.is_landing_pad or block.is_inline_asm_target:
                raise undecided(Note(f"no branch says how control gets to {block}"))
            for sink in block.successors:
                if places[sink] <= places[block] and not self.is_within(sink, block):
                    raise undecided(Note(f"the loop through {sink} has several entries"))

    def is_within(self, header: Block, block: Block) -> bool:
        loop = self.loops.loop_of(header)
        return loop is not None and loop.header is header and self.loops.contains(loop, block)

    def steps(self, block: Block) -> list[Step]:
        if block not in self._steps:
            self._steps[block] = [self._lift(*each) for each in self.lifter.schedule(block)]
        return self._steps[block]

    def _lift(self, instr: Instruction, meaning: Meaning | None) -> Step:
        try:
            step = self.lifter.lift(instr, meaning)
            if meaning is None and only_names_registers(step):
                raise NoMeaning("only its implicit operands say what this does", instr.position())
            return step
        except NoMeaning as refusal:
            if not is_opaque(instr):
                raise
            self.refusals.setdefault(name_of(instr), refusal)
        step, event = lift_opaque(self.lifter, instr)
        if event is not None:
            self.events[step] = event
        return step

    def edge(self, source: Block, sink: Block) -> Step | None:
        if (source, sink) not in self._edges:
            self._edges[source, sink] = self.lifter.lift_edge(source, sink)
        return self._edges[source, sink]

    def all_steps(self) -> list[Step]:
        return [step for block in self.order for step in self.steps(block)]

    @property
    def is_generic(self) -> bool:
        return Property.SELECTED not in self.function.properties and self._has_generic_opcodes

    @cached_property
    def _has_generic_opcodes(self) -> bool:
        return any(each.opcode.is_generic for each in self.function.instructions())

    @cached_property
    def has_calls(self) -> bool:
        return any(each.opcode.is_call for each in self.function.instructions())

    @cached_property
    def passes_on_stack(self) -> bool:
        """Whether any of its calls may have arguments there."""
        frame, instrs = self.function.frame, list(self.function.instructions())
        sizes = [e.operands[0] for e in instrs if e.opcode.name.startswith("ADJCALLSTACK")]
        has_tail_call = any(each.opcode.is_call and each.opcode.is_return for each in instrs)
        is_reused = has_tail_call and any(each.kind == "default" for each in frame.fixed_objects)
        return (
            is_reused
            or bool(frame.max_call_frame_size)
            or any(getattr(e, "value", 1) for e in sizes)
        )

    @cached_property
    def has_invariant_loads(self) -> bool:
        instrs = self.function.instructions()
        return any(access.is_invariant for each in instrs for access in each.memory_operands)

    @cached_property
    def written(self) -> set[int]:
        """The units of the machine registers that it may write."""
        keys = {storage.key for step in self.all_steps() for storage in step.writes}
        regs = (each for each in keys if isinstance(each, int) and each > 0 and is_physical(each))
        return {unit for reg in regs for unit in self.function.target.units(reg)}


def _ordered(function: MachineFunction) -> list[Block]:
    entry = function.blocks[0]
    done, seen, pending = [], {entry}, [(entry, iter(entry.successors))]
    while pending:
        successors = pending[-1][1]
        if (sink := next((each for each in successors if each not in seen), None)) is None:
            done.append(pending.pop()[0])
        else:
            seen.add(sink)
            pending.append((sink, iter(sink.successors)))
    return done[::-1]
