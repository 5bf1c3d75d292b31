"""Global memory, LDS and scratch are apart. A flat address may lead to any of them."""

from mirkit.hooks.memory import MemoryHooks


class AmdgpuMemory(MemoryHooks):
    separate_spaces = frozenset({1, 3, 5})
