"""Which registers still wait for their loads, as the counters of `s_waitcnt` tell.

A wait for at most N settles a load if N is 0, or if N later operations must return after it. Those
of vector memory return in order, and so do those of LDS. Scalar loads return in any order.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from mirkit.errors import Unsupported
from mirkit.ir import Instruction, RegOperand, is_physical
from mirkit.target import Target

from ..subtarget import generation
from .spaces import LOCAL

_VECTOR_MEMORY = re.compile("(GLOBAL|SCRATCH|T?BUFFER|IMAGE)_(LOAD|STORE|ATOMIC|SAMPLE|GATHER)")
_SINGLE_WAIT = re.compile("S_WAITCNT_(VM|LGKM)CNT")


class _Load(NamedTuple):
    """`place` counts the ordered operations up to this one, or is None if it is not ordered."""

    instr: Instruction
    place: int | None


class PendingLoads:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._generation = generation(target)
        if self._generation > 11:
            raise Unsupported("mirkit knows the counters of waits only up to gfx11")
        self._issued: Counter[str] = Counter()
        # By counter, and then by register unit.
        self._pending: dict[str, dict[int, _Load]] = {"vmcnt": {}, "lgkmcnt": {}}

    def check(self, instr: Instruction) -> str:
        """What it uses too early, if anything."""
        for counter, most in self._waits(instr).items():
            self._pending[counter] = {
                unit: load
                for unit, load in self._pending[counter].items()
                if most and (load.place is None or self._issued[counter] - load.place < most)
            }
        if instr.opcode.is_meta:
            return ""
        counters = self._counters(instr)
        for operand in (*instr.uses(), *instr.defs()):
            if complaint := self._complaint(operand, counters):
                return complaint
        for counter, is_ordered in counters.items():
            self._issued[counter] += is_ordered
            load = _Load(instr, self._issued[counter] if is_ordered else None)
            for result in filter(is_physical, (each.reg for each in instr.explicit_defs())):
                self._pending[counter].update(dict.fromkeys(self._target.units(result), load))
        return ""

    def _complaint(self, operand: RegOperand, counters: dict[str, bool]) -> str:
        instr = operand.instr
        declared = instr.opcode.implicit_defs if operand.is_def else instr.opcode.implicit_uses
        is_real = not operand.is_implicit or any(
            self._target.overlaps(operand.reg, each) for each in declared
        )
        if not (is_physical(operand.reg) and is_real) or (operand.is_undef and not operand.is_def):
            return ""
        for counter, loads in self._pending.items():
            for load in filter(None, map(loads.get, self._target.units(operand.reg))):
                if not (operand.is_def and counters.get(counter) and load.place is not None):
                    name = instr.function.registers.name(operand.reg)
                    verb = "overwrites" if operand.is_def else "reads"
                    late = f"the load of line {load.instr.line}"
                    return f"it {verb} {name} before a wait on {counter} has let {late} arrive"
        return ""

    def _counters(self, instr: Instruction) -> dict[str, bool]:
        """Those that it raises, and whether it is in order there."""
        name = instr.opcode.name
        is_counted = bool(instr.opcode.num_defs) or self._generation < 10
        if _VECTOR_MEMORY.match(name):
            return {"vmcnt": True} if is_counted else {}
        if name.startswith("FLAT_"):
            spaces = {each.address_space for each in instr.memory_operands} or {0}
            reached = {"vmcnt": is_counted and spaces != {LOCAL}, "lgkmcnt": spaces & {0, LOCAL}}
            is_ordered = self._generation >= 10 or not all(reached.values())
            return {counter: is_ordered for counter, is_reached in reached.items() if is_reached}
        if name.startswith(("DS_", "S_LOAD", "S_BUFFER_LOAD")):
            return {"lgkmcnt": name[0] == "D"}
        return {}

    def _waits(self, instr: Instruction) -> dict[str, int]:
        if single := _SINGLE_WAIT.fullmatch(instr.opcode.name):
            return {f"{single[1].lower()}cnt": instr.imm(1)}
        if instr.opcode.name not in ("S_WAITCNT", "S_WAITCNT_soft"):
            return {}
        code = instr.imm(0)
        if self._generation == 11:
            return {"vmcnt": code >> 10 & 63, "lgkmcnt": code >> 4 & 63}
        high = code >> 10 & 48 if self._generation >= 9 else 0
        return {
            "vmcnt": code & 15 | high,
            "lgkmcnt": code >> 8 & (63 if self._generation == 10 else 15),
        }
