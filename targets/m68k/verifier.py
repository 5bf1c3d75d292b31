"""M68k's exception to the machine verifier."""

from mirkit.hooks.verifier import InstructionChecks


class M68kChecks(InstructionChecks):
    allows_relative_registers = True
