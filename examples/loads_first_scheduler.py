"""A scheduler that starts every load as early as it can, whatever that costs in registers.

mirkit run-pass loads-first examples/blur-rows.mir --plugin examples/loads_first_scheduler.py
"""

from mirkit.ir import effects
from mirkit.scheduling import Node, Scheduler


class LoadsFirst(Scheduler):
    """Put each load as high as its dependences allow."""

    name = "loads-first"

    def priority(self, node: Node) -> int:
        return 0 if effects.may_load(node.instr) else 1
