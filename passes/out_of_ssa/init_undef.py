"""`init-undef`: give a value to the undefined inputs of an instruction with an early clobber.

An undefined input is live nowhere, so an allocator could put it in the early-clobber result's
register, which the hardware forbids. `INIT_UNDEF` defines it and emits no code.
"""

from mirkit.analysis import Dominators, Loops
from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import Instruction, MachineFunction, RegOperand, define, is_virtual, use
from mirkit.pipeline import Pass

from .dead_lanes import LaneFlow


class InitUndef(Pass):
    """Keep undefined inputs out of the registers of early-clobber results."""

    name = "init-undef"
    preserves = (Dominators, Loops)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        if not function.target.hooks(TwoAddress).separates_undefined_inputs:
            return
        flow = LaneFlow(function) if function.registers.tracks_subregs else None
        for instr in function.instructions():
            _fill_missing_tied_input(instr)
            if any(operand.is_early_clobber for operand in instr.explicit_defs()):
                inputs = [each for each in instr.uses() if is_virtual(each.reg) and not each.tied]
                for operand in inputs:
                    if flow is not None:
                        _initialize_lanes(operand, flow.undefined_but_used(operand.reg))
                for operand in inputs:
                    _initialize_whole(operand)


def _define_before(instr: Instruction, opcode: str, reg: int) -> int:
    instr.insert_before(instr.function.build(opcode, define(reg), at=instr))
    return reg


def _fill_missing_tied_input(instr: Instruction) -> None:
    """Selection leaves `$noreg` for a tied input whose value does not matter."""
    tied = instr.reg_operands[0].tied if instr.opcode.num_defs and instr.reg_operands else None
    if tied is not None and not tied.reg:
        function = instr.function
        rc = function.target.operand_class(instr.opcode, tied.index)
        tied.set_reg(_define_before(instr, "IMPLICIT_DEF", function.registers.create(rc)))


def _initialize_whole(operand: RegOperand) -> None:
    registers = operand.instr.function.registers
    origins = (each.instr.opcode.name for each in registers.defs(operand.reg))
    if operand.is_undef or "IMPLICIT_DEF" in origins:
        fresh = registers.create(registers.class_of(operand.reg))
        operand.set_reg(_define_before(operand.instr, "INIT_UNDEF", fresh))
        operand.is_undef = False


def _initialize_lanes(operand: RegOperand, lanes: int) -> None:
    instr = operand.instr
    function, registers = instr.function, instr.function.registers
    rc = registers.class_of(operand.reg)
    indices = (function.target.covering_subregs(rc, lanes) or ()) if lanes else ()
    classes = {index: function.target.subreg_class(rc, index) for index in indices}
    if None in classes.values():
        return  # A lane that no register holds on its own cannot be defined on its own.
    for index, part_class in classes.items():
        part = registers.create(part_class)
        _define_before(instr, "INIT_UNDEF", part)
        whole = registers.create(rc)
        parts = define(whole), use(operand.reg), use(part), index
        instr.insert_before(function.build("INSERT_SUBREG", *parts, at=instr))
        operand.set_reg(whole)
