"""What register allocators share. To write one, subclass `Allocator`: see docs/allocation.md."""

from mirkit.allocation.allocator import Allocator
from mirkit.allocation.assignment import Assignment
from mirkit.allocation.failure import OutOfRegisters, out_of_registers
from mirkit.allocation.matrix import Interference, InterferenceMatrix
from mirkit.allocation.rewriter import rewrite
from mirkit.allocation.state import AllocationState, Candidates
from mirkit.allocation.weights import UNSPILLABLE
from mirkit.analysis.allocation_orders import AllocationOrders

__all__ = [
    "UNSPILLABLE",
    "AllocationOrders",
    "AllocationState",
    "Allocator",
    "Assignment",
    "Candidates",
    "Interference",
    "InterferenceMatrix",
    "OutOfRegisters",
    "out_of_registers",
    "rewrite",
]
