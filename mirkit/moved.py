"""Lets a module that has moved be imported by its released name, with everything below it."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_ALLOCATION = (
    *("basic_allocator", "coalescer", "fast_allocator", "greedy", "linear_scan", "regalloc"),
    *("stack_slot_coloring", "virtual_rewriter"),
)
_ENGINE = ("calls", "nodes", "parser", "pattern", "predicates", "rule", "rule_file", "rule_set")
# An old name and its new one.
MOVED = {
    **{f"mirkit.select.{name}": f"mirkit.rewrite.{name}" for name in _ENGINE},
    "mirkit.select.known_bits": "mirkit.analysis.known_bits",
    "mirkit.select.sign_bits": "mirkit.analysis.sign_bits",
    "mirkit.select.values": "mirkit.analysis.generic_values",
    "mirkit.passes.instruction_select": "mirkit.passes.global_isel.instruction_select",
    **{f"mirkit.passes.{name}": f"mirkit.passes.allocation.{name}" for name in _ALLOCATION},
}
_OLD_NAMES = tuple(MOVED)


class Aliases:
    """A finder and a loader. It must be the first finder, or a submodule would be loaded twice."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        for old, new in MOVED.items() if name.startswith(_OLD_NAMES) else ():
            if name == old or name.startswith(f"{old}."):
                return ModuleSpec(name, self, origin=new + name.removeprefix(old))  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        sys.modules[module.__name__] = import_module(module.__spec__.origin)
