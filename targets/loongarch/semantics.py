"""What LoongArch's registers mean, for the validator."""

from mirkit.hooks.semantics import Semantics


class LoongArchSemantics(Semantics):
    storage_classes = ("lasx256",)
    zero_registers = ("r0",)
    frame_registers = ("r3", "r22", "r31")
    exception_registers = ("r4", "r5")
