"""The validator against an oracle that shares nothing with it: running both functions.

Each instruction computes a hash of its opcode and inputs, and None stands for an undefined value.
A random change to an allocation that alters what a run stores, calls or returns is never proved.
"""

import zlib
from collections import defaultdict
from random import Random

import pytest

import mirkit
from mirkit.ir import BlockOperand, FrameOperand, ImmOperand, MaskOperand, is_virtual
from mirkit.ir.clone import clone
from mirkit.testing.fuzz import fuzz_targets, generate
from mirkit.verify.validator.proof import prove
from mirkit.verify.validator.verdict import NotProved

BLOCKS_IN_A_RUN = 25
(RISCV,) = fuzz_targets("riscv64")


def mix(*parts):
    return None if None in parts else zlib.crc32(repr(parts).encode())


class Machine:
    def __init__(self, function, seed):
        self.function, self.chance = function, Random(seed)
        self.cells = {unit: mix(unit) for unit in range(RISCV.num_units)}
        self.effects = []
        self.stack = defaultdict(list)

    def cells_of(self, operand):
        if not is_virtual(operand.reg):
            return RISCV.units(operand.reg)
        model = self.function.registers.class_of(operand.reg).registers[-1]
        part = RISCV.units(RISCV.subreg(model, operand.subreg))
        return [(operand.reg, unit) for unit in part]

    def read(self, operand):
        return [None if operand.is_undef else self.cells.get(c) for c in self.cells_of(operand)]

    def write(self, operand, values):
        if operand.is_undef:
            self.cells = {c: v for c, v in self.cells.items() if not is_part(c, operand.reg)}
        self.cells.update(zip(self.cells_of(operand), values, strict=False))

    def step(self, instr):
        opcode, operands = instr.opcode, instr.operands
        slots = [
            o.object for o in operands if isinstance(o, FrameOperand) and o.object.is_spill_slot
        ]
        if slots and opcode.may_store:
            self.cells[slots[0]] = self.read(operands[0])
        elif slots or opcode.name == "IMPLICIT_DEF":
            self.write(operands[0], self.cells.get(slots[0] if slots else None, [None] * 8))
        elif opcode.is_copy:
            self.write(operands[0], self.read(operands[1]))
        elif opcode.name != "KILL":
            self.compute(instr)

    def compute(self, instr):
        opcode = instr.opcode
        uses = [each for each in instr.uses() if opcode.is_call or opcode.is_return or not each.is_implicit]  # fmt: skip
        inputs = [value for each in uses for value in self.read(each)]
        numbers = [each.value for each in instr.operands if isinstance(each, ImmOperand)]
        # Accesses to different words of the local array may come in any order.
        is_local = any(isinstance(each, FrameOperand) for each in instr.operands)
        history = self.stack[numbers[0] // 8] if is_local else self.effects
        if opcode.may_store or opcode.is_call or opcode.is_terminator:
            history.append((opcode.name, inputs))
        if opcode.is_commutable and None not in inputs:
            inputs.sort()
        moment = len(history) if opcode.may_load or opcode.is_call else 0
        for mask in (each.mask for each in instr.operands if isinstance(each, MaskOperand)):
            kept = {unit for reg in mask.preserved for unit in RISCV.units(reg)}
            self.cells.update({u: mix(u, moment) for u in range(RISCV.num_units) if u not in kept})
        for each in instr.defs():
            if opcode.is_call or not each.is_implicit:
                self.write(each, [mix(opcode.name, moment, n, *numbers, *inputs) for n in range(8)])

    def run(self):
        block = self.function.blocks[0]
        for _ in range(BLOCKS_IN_A_RUN):
            following = block.next
            for instr in block:
                self.step(instr)
                targets = [o.block for o in instr.operands if isinstance(o, BlockOperand)]
                if targets and (instr.opcode.is_barrier or self.chance.random() < 0.5):
                    following = targets[0]
                    break
            if not block.successors:
                break
            block = following
        return self.effects + [each for word in sorted(self.stack) for each in self.stack[word]]


def is_part(cell, reg):
    return isinstance(cell, tuple) and cell[0] == reg


def behaves_alike(before, after):
    for seed in range(4):
        olds, news = Machine(before, seed).run(), Machine(after, seed).run()
        if [name for name, _ in olds] != [name for name, _ in news]:
            return False
        for (_, wanted), (_, found) in zip(olds, news, strict=True):
            if any(a is not None and a != b for a, b in zip(wanted, found, strict=False)):
                return False
    return True


def mutate(function, chance):
    """Drop an instruction, swap two, or change a register to another of its size."""
    instrs = [each for each in function.instructions() if not each.opcode.is_terminator]
    instr, roll = chance.choice(instrs), chance.random()
    named = [o for i in instrs for o in i.reg_operands if o.is_renamable and not o.tied]
    if roll < 0.2:
        instr.erase()
    elif roll < 0.4 and (previous := instr.prev) is not None:
        instr.erase()
        previous.insert_before(instr)
    else:
        operand = chance.choice(named)
        alike = RISCV.register_name(operand.reg)[0], RISCV.register_size(operand.reg)
        operand.set_reg(
            chance.choice(
                [
                    each.reg
                    for each in named
                    if (RISCV.register_name(each.reg)[0], RISCV.register_size(each.reg)) == alike
                ]
            )
        )


@pytest.mark.parametrize("seed", range(8))
def test_no_change_of_behaviour_is_proved(seed):
    text = generate(RISCV, seed, ssa=False)
    before = mirkit.loads(text, triple=RISCV.triple, features=RISCV.requested_features).functions[0]
    allocated = clone(before)
    mirkit.run_passes(allocated, "regallocfast")
    assert behaves_alike(before, allocated)
    chance, harmful = Random(seed), 0
    for _ in range(15):
        mutant = clone(allocated)
        mutate(mutant, chance)
        if not behaves_alike(before, mutant):
            harmful += 1
            # The verifier has no say, so the proof alone must find the fault.
            with pytest.raises(NotProved):
                prove(before, mutant)
    assert harmful
