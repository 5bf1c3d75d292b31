"""llc's default register allocator."""

from .allocator import GreedyAllocator

__all__ = ["GreedyAllocator"]
