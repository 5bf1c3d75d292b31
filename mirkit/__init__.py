"""Run, check and validate LLVM machine passes on MIR, without LLVM.

The names here are imported on first use, so that a command pays only for the parts it runs.
"""

import sys
from typing import TYPE_CHECKING

from mirkit import moved, spelling
from mirkit.errors import MirkitError, Unsupported
from mirkit.lazy import on_first_use
from mirkit.version import VERSION

if TYPE_CHECKING:
    from mirkit.api import dump, dumps, load, loads, run_passes
    from mirkit.ir import Block, Instruction, MachineFunction, Module, Property
    from mirkit.pipeline import Pass
    from mirkit.running import run
    from mirkit.syntax import parse_instruction
    from mirkit.verify.validator import Outcome, Verdict, validate

__version__ = VERSION

__all__ = [
    "Block",
    "Instruction",
    "MachineFunction",
    "MirkitError",
    "Module",
    "Outcome",
    "Pass",
    "Property",
    "Unsupported",
    "Verdict",
    "dump",
    "dumps",
    "load",
    "loads",
    "parse_instruction",
    "run",
    "run_passes",
    "validate",
]

_HOMES = {
    "api": ("dump", "dumps", "load", "loads", "run_passes"),
    "ir": ("Block", "Instruction", "MachineFunction", "Module", "Property"),
    "pipeline": ("Pass",),
    "running": ("run",),
    "syntax": ("parse_instruction",),
    "verify.validator": ("Outcome", "Verdict", "validate"),
}


def _spell(code: object) -> str:
    from mirkit.syntax.printer import spell

    return spell(code)


def _symbols(module: "Module") -> object:
    from mirkit.syntax.symbols.globals import ModuleSymbols

    return ModuleSymbols(module)


def _view(owner: object, part: str) -> dict[str, object]:
    from mirkit.syntax.header.views import view

    return view(owner, part)


spelling.printer, spelling.symbols, spelling.view = _spell, _symbols, _view
sys.meta_path.insert(0, moved.Aliases())

if not TYPE_CHECKING:
    __getattr__ = on_first_use(__name__, _HOMES)
