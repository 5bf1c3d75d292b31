"""One walk over a function, which applies the rules in the order in which llc reports them."""

from __future__ import annotations

import re
from functools import cache

from mirkit.analysis import LiveIntervals, SlotIndexes, reserved_registers
from mirkit.description import Opcode
from mirkit.hooks.branches import Branches
from mirkit.ir import Block, Instruction, MachineFunction, Property, effects
from mirkit.target import Target
from mirkit.verify.machine import control_flow
from mirkit.verify.machine.instructions import OpcodeRules
from mirkit.verify.machine.liveness import Liveness
from mirkit.verify.machine.operands import Operands
from mirkit.verify.machine.problems import Findings, Problem


def verify(function: MachineFunction, analyses: bool = True) -> list[Problem]:
    """The rules that the function breaks and, with `analyses`, that its cached live intervals do.

    As in llc, a function whose instruction selection failed is not looked at. Nor is one with names
    that a lenient reading let through.
    """
    if function.opaque_names or Property.FAILED_ISEL in function.properties or not function.blocks:
        return []
    return _Verifier(function).run(analyses)


@cache
def _rules_by_opcode(target: Target) -> dict[Opcode, OpcodeRules]:
    return {}


class _Verifier:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.found = Findings(function)
        self.liveness = Liveness(self.found, function.analysis(reserved_registers))
        self.operands = Operands(self.liveness)
        self.rules = _rules_by_opcode(function.target)
        self.allows_phis = Property.NO_PHIS not in function.properties
        self.numbered: list[Instruction] = []

    def run(self, analyses: bool) -> list[Problem]:
        function, found = self.function, self.found
        opcodes = {instr.opcode for block in function.blocks for instr in block.listed()}
        control_flow.check_edges(function, found)
        if any(problem.title.endswith("part of the function.") for problem in found.problems):
            return found.problems
        self._check_frame(opcodes)
        if Property.NO_VREGS in function.properties and function.registers.virtual_count:
            found.in_function("Function has NoVRegs property but there are VReg operands")
        branches = function.target.hooks(Branches)
        for block in function.blocks:
            if self.allows_phis and self.liveness.is_tracked:
                self._check_live_ins(block)
            control_flow.check_exit(block, branches, found)
            self._check_instructions(block)
        if any(opcode.name.startswith("CONVERGENCECTRL_") for opcode in opcodes):
            from mirkit.verify.machine.convergence import check_convergence

            check_convergence(function, found)
        if len(function.blocks) > 1 or function.blocks[0].successors or function.blocks[0].phis():
            from mirkit.verify.machine.dataflow import Dataflow

            Dataflow(self.liveness).check()
        if analyses:
            self._check_analyses()
        self._check_debug_numbers()
        return found.problems

    def _check_frame(self, opcodes: set[Opcode]) -> None:
        function, target = self.function, self.function.target
        markers = {target.call_frame_setup_opcode, target.call_frame_destroy_opcode}
        if markers & opcodes or any("call-frame-size" in b.attributes for b in function.blocks):
            from mirkit.verify.machine.frames import check_call_frames

            check_call_frames(function, target.call_frame_setup_opcode, self.found)
        if guard := function.frame.stack_protector:
            from mirkit.verify.machine.frames import check_stack_protector

            check_stack_protector(function, guard, self.found)

    def _check_live_ins(self, block: Block) -> None:
        """While there are PHIs, values enter a block through them, unless the ABI brings them."""
        if block.prev is None or block.is_landing_pad or block.is_inline_asm_target:
            return
        for reg, _ in block.live_ins:
            if (
                reg
                and self.function.target.is_allocatable(reg)
                and reg not in self.liveness.reserved
            ):
                title = (
                    "MBB has allocatable live-in, but isn't entry, landing-pad, or "
                    "inlineasm-br-indirect-target."
                )
                detail = f"- p. register: {self.function.registers.name(reg)}"
                self.found.in_block(title, block, detail)

    def _check_instructions(self, block: Block) -> None:
        found, liveness = self.found, self.liveness
        liveness.enter(block)
        terminator: Instruction | None = None
        follows_non_phi = False
        for instr in block.listed():
            opcode, following = instr.opcode, instr.next
            ends_bundle = following is None or not following.is_inside_bundle
            if instr.is_inside_bundle:
                pass
            elif opcode.is_terminator or (not ends_bundle and effects.is_terminator(instr)):
                terminator = terminator or instr
            elif terminator is not None and terminator.opcode.name != "G_INVOKE_REGION_START":
                detail = f"First terminator was:\t{terminator}"
                found.at("Non-terminator instruction after the first terminator", instr, detail)
            if not opcode.is_phi:
                follows_non_phi = True
            else:
                if not self.allows_phis:
                    found.at("Found PHI instruction with NoPHIs property set", instr)
                if follows_non_phi:
                    found.at("Found PHI instruction after non-PHI", instr)
            rules = self.rules.get(opcode) or self.rules.setdefault(opcode, OpcodeRules(instr))
            rules.check(instr, found)
            self.operands.check(instr, rules.slots)
            if instr.debug_number:
                self.numbered.append(instr)
            if ends_bundle:
                liveness.end_bundle()

    def _check_analyses(self) -> None:
        indexes = self.function.cached_analysis(SlotIndexes)
        if indexes is not None:
            from mirkit.verify.machine.intervals import check_intervals, check_slots

            intervals = self.function.cached_analysis(LiveIntervals)
            if check_slots(self.function, indexes, self.found) and intervals is not None:
                check_intervals(intervals, self.found)

    def _check_debug_numbers(self) -> None:
        firsts = {instr.debug_number: instr for instr in reversed(self.numbered)}
        if len(firsts) < len(self.numbered) and _has_debug_info(self.function):
            for instr in self.numbered:
                if firsts[instr.debug_number] is not instr:
                    self.found.at("Instruction has a duplicated value tracking number", instr)


def _has_debug_info(function: MachineFunction) -> bool:
    header = rf'^\s*define [^@]*@"?{re.escape(function.name)}"?\([^{{]*!dbg '
    return re.search(header, function.module.ir_text, re.MULTILINE) is not None
