"""The opcodes that every target has: copies, the sub-register pseudos, and markers."""

from __future__ import annotations

from mirkit.hooks.semantics import Upper
from mirkit.ir import RegOperand, is_virtual
from mirkit.meaning.step import Step
from mirkit.meaning.table import NoMeaning, Table
from mirkit.meaning.terms import Term, concat, constant, undefined

TABLE = Table()

TABLE.without_effect(
    "CFI_INSTRUCTION|(?:EH|GC|ANNOTATION)_LABEL|LIFETIME_(?:START|END)|PSEUDO_PROBE|FAKE_USE"
    "|MEMBARRIER|JUMP_TABLE_DEBUG_INFO|RELOC_NONE|CONVERGENCECTRL_\\w+"
)


@TABLE.meaning("COPY|COPY_TO_REGCLASS|ARITH_FENCE")
def copy(step: Step) -> None:
    if not is_same_register(step.register(0), step.register(1)):
        step.write(0, *step.read_with_poison(1))


def is_same_register(a: RegOperand, b: RegOperand) -> bool:
    return (a.reg, a.subreg) == (b.reg, b.subreg)


@TABLE.meaning("IMPLICIT_DEF|INIT_UNDEF")
def _undefine(step: Step) -> None:
    step.write(0, undefined(step.width(0)))


@TABLE.meaning("KILL")
def _kill(step: Step) -> None:
    """It emits nothing, so only a virtual register can get a value from it."""
    if (results := step.instr.explicit_defs()) and is_virtual(results[0].reg) and step.inputs:
        copy(step)


@TABLE.meaning("INLINEASM")
def _empty_assembly(step: Step) -> None:
    if getattr(step.operand(0), "symbol", "") != '&""' or step.instr.defs():
        raise NoMeaning("mirkit does not read assembly")


@TABLE.meaning("EXTRACT_SUBREG")
def _extract(step: Step) -> None:
    source = step.read(1)
    step.write(0, concat(*(source[low : low + size] for low, size in _spans(step, 1, step.imm(2)))))


@TABLE.meaning("INSERT_SUBREG")
def _insert(step: Step) -> None:
    step.write(0, _inserted(step, step.read(1, step.width(0)), 2, step.imm(3)))


@TABLE.meaning("REG_SEQUENCE")
def _sequence(step: Step) -> None:
    value = undefined(step.width(0))
    for index in range(1, len(step.inputs), 2):
        value = _inserted(step, value, index, step.imm(index + 1))
    step.write(0, value)


@TABLE.meaning("SUBREG_TO_REG")
def _widen(step: Step) -> None:
    """It emits a copy at most, so the rest is zero only if the source's definition cleared it."""
    result, source, index = step.register(0), step.register(2), step.imm(3)
    width = step.width(0)
    if not is_virtual(result.reg) and step.target.subreg(result.reg, index) == source.reg:
        return
    part = step.lifter.storages.model(result.reg, index)[1]
    rest = constant(0, width) if _clears_above(step, source, part) else undefined(width)
    step.write(0, _inserted(step, rest, 2, index))


def _clears_above(step: Step, source: RegOperand, part: int) -> bool:
    lifter, registers = step.lifter, step.function.registers
    if not (part and lifter.storages.layout.tail(part)):
        return False
    pending, seen = [source], {source.reg}
    while pending:
        operand = pending.pop()
        if not is_virtual(operand.reg):
            # The convention, or the copy that is emitted, answers for it.
            continue
        for instr in (each.instr for each in registers[operand.reg].defs):
            if operand.subreg or instr.opcode.name == "IMPLICIT_DEF":
                return False
            if instr.opcode.is_copy or instr.opcode.is_phi:
                pending += [each for each in instr.uses() if each.reg not in seen]
                seen.update(each.reg for each in instr.uses())
            elif lifter.upper_bits(instr.opcode, part) is not Upper.CLEARED:
                return False
    return True


def _spans(step: Step, where: int, index: int) -> list[tuple[int, int]]:
    """Where the sub-register `index` is within the value of that operand."""
    operand, storages = step.register(where), step.lifter.storages
    whole = storages.slices(operand.reg, operand.subreg)
    spans = []
    for part in storages.slices(operand.reg, step.target.compose_subregs(operand.subreg, index)):
        start = 0
        for each in whole:
            if each.storage == part.storage and each.low <= part.low < each.low + each.size:
                spans.append((start + part.low - each.low, part.size))
            start += each.size
    return spans


def _inserted(step: Step, whole: Term, where: int, index: int) -> Term:
    spans = _spans(step, 0, index)
    part, done = step.read(where, sum(size for _, size in spans)), 0
    for low, size in spans:
        whole = whole.replaced(low, part[done : done + size])
        done += size
    return whole
