"""What MIPS's registers mean, for the validator."""

from mirkit.hooks.semantics import Semantics


class MipsSemantics(Semantics):
    storage_classes = ("gpr64", "msa128b")
    false_barriers = ("BAL", "JalB16")
    zero_registers = ("zero_64",)
    frame_registers = ("sp_64", "fp_64", "s7_64")
    exception_registers = ("a0_64", "a1_64")
