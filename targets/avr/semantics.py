"""AVR's instructions that skip the next one."""

from mirkit.hooks.semantics import Semantics


class AVRSemantics(Semantics):
    false_barriers = ("CPSE", "SBIC", "SBIS", "SBRC", "SBRS")
