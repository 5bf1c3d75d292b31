"""`processimpdefs`: turn what `IMPLICIT_DEF` says into `undef` flags on the uses."""

from mirkit.analysis import Dominators, Loops
from mirkit.ir import (
    Instruction,
    MachineFunction,
    MaskOperand,
    Property,
    RegOperand,
    is_physical,
    is_virtual,
)
from mirkit.pipeline import Pass

_ONLY_MOVES = frozenset({"COPY", "SUBREG_TO_REG", "INSERT_SUBREG", "REG_SEQUENCE", "PHI"})


class ProcessImplicitDefs(Pass):
    """Replace IMPLICIT_DEF instructions with undef flags."""

    name = "processimpdefs"
    requires = (Property.IS_SSA,)
    preserves = (Dominators, Loops)

    def run(self, function: MachineFunction) -> None:
        for block in function.blocks:
            pending = {}
            for instr in block.listed():
                if instr.opcode.name == "IMPLICIT_DEF":
                    pending[instr] = True
            while pending:
                instr, _ = pending.popitem()
                if is_virtual(instr.reg(0)):
                    pending.update(dict.fromkeys(_undefine_virtual(instr), True))
                else:
                    _undefine_physical(instr)


def _undefine_virtual(definition: Instruction) -> list[Instruction]:
    """Returns the users that this leaves moving nothing; they are now `IMPLICIT_DEF` too."""
    function = definition.function
    emptied = []
    for use in function.registers.uses(definition.reg(0)):
        use.is_undef = True
        user = use.instr
        if user.opcode.name in _ONLY_MOVES and not any(other.reads for other in user.uses()):
            user.set_opcode(definition.opcode)
            emptied.append(user)
    definition.erase()
    return emptied


def _undefine_physical(definition: Instruction) -> None:
    """It stays if a larger register is read, or if other blocks may need it."""
    reg, target = definition.reg(0), definition.function.target
    readers: list[RegOperand] = []
    is_redefined = False
    instr = definition.next
    while instr is not None and not is_redefined:
        for operand in instr.reg_operands:
            if not is_physical(operand.reg) or not target.overlaps(reg, operand.reg):
                continue
            is_within = operand.reg == reg or target.is_subreg(reg, operand.reg)
            if operand.is_def and (operand.reg == reg or target.is_subreg(operand.reg, reg)):
                is_redefined = True
            elif operand.is_def or not is_within:
                return
            else:
                readers.append(operand)
        if readers and instr.opcode.is_call:
            masks = [each.mask for each in instr.operands if isinstance(each, MaskOperand)]
            is_redefined |= any(mask.clobbers(reg) for mask in masks)
        instr = instr.next
    live_out = (live for block in definition.block.successors for live, _ in block.live_ins)
    if is_redefined or (readers and not any(target.overlaps(reg, live) for live in live_out)):
        for reader in readers:
            reader.is_undef = True
        definition.erase()
    else:
        while len(definition.operands) > 1:
            definition.remove_operand(len(definition.operands) - 1)
