"""`unreachable-mbb-elimination`."""

from mirkit.analysis.order import preorder
from mirkit.ir import Block, BlockOperand, Instruction, MachineFunction, define, use
from mirkit.pipeline import Pass


class UnreachableBlockElimination(Pass):
    """Erase the blocks that the entry cannot reach, and the PHIs that have one input."""

    name = "unreachable-mbb-elimination"

    def run(self, function: MachineFunction) -> None:
        remove_unreachable_blocks(function)


def remove_unreachable_blocks(function: MachineFunction) -> bool:
    """True if anything changed."""
    unreachable = set(function.blocks).difference(preorder(function))
    for block in unreachable:
        function.erase_block(block)
    changes = [_prune_phis(block) for block in function.blocks]
    function.renumber_blocks()
    return bool(unreachable) or any(changes)


def _prune_phis(block: Block) -> bool:
    is_changed = False
    predecessors = set(block.predecessors)
    for phi in block.phis():
        for index in range(len(phi.operands) - 1, 1, -2):
            source = phi.operands[index]
            if isinstance(source, BlockOperand) and source.block not in predecessors:
                phi.remove_operand(index)
                phi.remove_operand(index - 1)
                is_changed = True
        if len(phi.operands) == 3 and phi.reg(0) != phi.reg(1):
            _forward_only_input(phi)
            is_changed = True
    return is_changed


def _forward_only_input(phi: Instruction) -> None:
    function, block = phi.function, phi.block
    registers = function.registers
    result, source = phi.reg(0), phi.reg_operand(1)
    wanted = registers[result].reg_class
    is_whole = not source.subreg and wanted is not None and registers[source.reg].reg_class
    if is_whole and wanted and registers.constrain(source.reg, wanted) and not source.is_undef:
        registers.replace(result, source.reg)
    else:
        value = use(source.reg, source.subreg, undef=source.is_undef, kill=source.is_kill)
        block.insert(block.first_non_phi(), function.build("COPY", define(result), value, at=phi))
    phi.erase()
