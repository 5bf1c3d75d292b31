"""Finds `killed` and `dead` flags on values that are still needed, which llc's verifier lets pass.

That verifier looks forward, takes any live part for the whole, and trusts live-in lists. Here each
block is walked backward, with what is needed next of each virtual register and physical one.
"""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.analysis import reserved_registers
from mirkit.ir import Block, Instruction, MachineFunction, MaskOperand, RegOperand, is_virtual
from mirkit.verify.machine.phis import inputs
from mirkit.verify.machine.problems import Findings, Problem

_ByEdge = dict[tuple[Block, Block], list[int]]


def stale_flags(function: MachineFunction) -> list[Problem]:
    """For a function that passes the verifier."""
    found, entering = Findings(function), _virtual_live_ins(function)
    merged = _phi_inputs(function)
    for block in function.blocks:
        walk = _Walk(block, entering, merged)
        stale = [each for head in reversed(block) for each in walk.step_back(head)]
        for operand, need in reversed(stale):
            name, flag = (
                function.registers.name(operand.reg),
                "dead" if operand.is_def else "killed",
            )
            found.at_operand(f"{name} is marked {flag}, but {need}", operand)
    return found.problems


def _reads(operand: RegOperand) -> bool:
    opcode = operand.instr.opcode
    return operand.reads and not (opcode.is_debug or opcode.is_phi or operand.is_internal)


def _virtual_live_ins(function: MachineFunction) -> dict[Block, set[int]]:
    """Those that have a flag somewhere. Each is followed up from its reads to its definitions."""
    entering: dict[Block, set[int]] = {block: set() for block in function.blocks}
    places = {instr: place for place, instr in enumerate(function.instructions())}
    for reg in function.registers.virtuals():
        operands = function.registers.operands(reg)
        if not any(operand.is_kill or operand.is_dead for operand in operands):
            continue
        defining = {operand.instr.block for operand in operands if operand.is_def}
        firsts: dict[Block, RegOperand] = {}
        for operand in sorted(operands, key=lambda each: (places[each.instr], not _reads(each))):
            if operand.is_def or _reads(operand):
                firsts.setdefault(operand.instr.block, operand)
        pending = [block for block, first in firsts.items() if _reads(first)]
        while pending:
            if reg not in entering[block := pending.pop()]:
                entering[block].add(reg)
                pending += (source for source in block.predecessors if source not in defining)
    return entering


def _phi_inputs(function: MachineFunction) -> _ByEdge:
    found: _ByEdge = {}
    for block in function.blocks:
        for value, origin in (each for phi in block.phis() for each in inputs(phi)):
            if value.reads:
                found.setdefault((origin, block), []).append(value.reg)
    return found


class _Walk:
    """`_needs` says, for each register that is live, what needs it."""

    def __init__(self, block: Block, entering: dict[Block, set[int]], merged: _ByEdge) -> None:
        function = block.function
        self._target = function.target
        self._name = function.registers.name
        self._reserved = function.analysis(reserved_registers)
        self._needs: dict[int, str] = {}
        for successor in block.successors:
            regs = [*entering[successor], *merged.get((block, successor), ())]
            if not successor.is_landing_pad:
                regs += (reg for reg, lanes in successor.live_ins if self._is_whole(reg, lanes))
            for reg in regs:
                self._need(reg, f"is live into {successor}")

    def _is_whole(self, reg: int, lanes: int) -> bool:
        return bool(reg) and all(held & lanes for _, held in self._target.unit_lanes(reg))

    def _with_parts(self, reg: int) -> tuple[int, ...]:
        return (reg,) if is_virtual(reg) else (reg, *self._target.subregs(reg))

    def _need(self, reg: int, why: str) -> None:
        self._needs |= dict.fromkeys(self._with_parts(reg), f"{self._name(reg)} {why}")

    def _forget(self, reg: int) -> None:
        for each in (reg,) if is_virtual(reg) else self._target.aliases(reg):
            self._needs.pop(each, None)

    def step_back(self, head: Instruction) -> Iterator[tuple[RegOperand, str]]:
        """Go above an instruction or a whole bundle. Yields its stale flags, the last first."""
        if head.is_inside_bundle or head.opcode.is_debug:
            return
        members = list(head.bundle())
        operands = [o for instr in members for o in instr.reg_operands if o.reg][::-1]
        definitions = [operand for operand in operands if operand.is_def]
        for operand in definitions:
            if not operand.is_dead or operand.subreg:
                self._forget(operand.reg)
        yield from self._stale([operand for operand in definitions if operand.is_dead])
        for operand in definitions:
            self._forget(operand.reg)
        for mask in (o for instr in members for o in instr.operands if isinstance(o, MaskOperand)):
            kept = mask.mask.preserved
            self._needs = {r: why for r, why in self._needs.items() if is_virtual(r) or r in kept}
        yield from self._stale([each for each in operands if each.is_kill and _reads(each)])
        for operand in filter(_reads, operands):
            self._need(operand.reg, f"is read on line {operand.instr.line}")

    def _stale(self, flagged: list[RegOperand]) -> Iterator[tuple[RegOperand, str]]:
        for operand in flagged:
            needs = (self._needs.get(reg) for reg in self._with_parts(operand.reg))
            if operand.reg not in self._reserved and (need := next(filter(None, needs), "")):
                yield operand, need
