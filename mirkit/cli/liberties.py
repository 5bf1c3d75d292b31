"""What `mirkit llc` accepts on its command line, but llc 22 refuses or takes another way.

mirkit's own passes and options are not among these: whoever names one knows that llc lacks it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from mirkit.cli.llc_options import input_path
from mirkit.cli.llvm_options import Arguments
from mirkit.errors import Detour, MirkitError
from mirkit.pipeline.registry import Registry, pass_names

_DENORMAL_MODES = ("ieee", "preserve-sign", "positive-zero", "dynamic")
_CHOICES = {
    "O": ("0", "1", "2", "3"),
    "code-model": ("tiny", "small", "kernel", "medium", "large"),
    "denormal-fp-math": _DENORMAL_MODES,
    "denormal-fp-math-f32": _DENORMAL_MODES,
    "filetype": ("asm", "obj", "null"),
    "frame-pointer": ("all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"),
    "global-isel-abort": ("0", "1", "2"),
    "relocation-model": ("static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"),
}
# A pass checks its options only when it runs, but llc checks them all.
_NUMBERS = (
    "aarch64-stack-hazard-size",
    "large-interval-freq-threshold",
    "large-interval-size-threshold",
    "late-remat-update-threshold",
    "regalloc-csr-first-time-cost",
    "stress-regalloc",
)
_FLAGS = (
    "disable-phi-elim-edge-splitting",
    "exhaustive-register-search",
    "greedy-regclass-priority-trumps-globalness",
    "greedy-reverse-local-assignment",
    "join-globalcopies",
    "join-liveintervals",
    "no-phi-elim-live-out-early-exit",
    "no-stack-slot-sharing",
    "phi-elim-split-all-critical-edges",
    "terminal-rule",
    "twoaddr-reschedule",
    "verify-coalescing",
)
# For each option: a regex of its values, and the words for them.
_VALUES = {
    **{name: ("|".join(words), f"one of {', '.join(words)}") for name, words in _CHOICES.items()},
    **dict.fromkeys(_NUMBERS, ("[0-9]{1,10}|0[xX][0-9a-fA-F]{1,8}", "a 32-bit number")),
    **dict.fromkeys(_FLAGS, ("|[01]|[tT]rue|TRUE|[fF]alse|FALSE", "true or false")),
}
_NOT_IN_NEW_MANAGER = ("none", "instruction-select", "regallocbasic")


def option_liberties(arguments: Arguments, registry: Registry) -> list[MirkitError]:
    """The values and the names of passes that llc would stop at."""
    found = [MirkitError(text) for text in (*_values(arguments), *_passes(arguments, registry))]
    if len(_new_pipelines(arguments)) > 1:
        found.append(Detour("llc runs only the last -passes: join them with commas"))
    return found


def stream_liberties(arguments: Arguments) -> list[MirkitError]:
    """Where llc would read another language, or write elsewhere. Its input is known to be MIR."""
    path, found = input_path(arguments), []
    if reads_ir(arguments):
        source = "standard input" if path == "-" else f"'{os.path.basename(path)}'"
        found.append(MirkitError(f"llc reads {source} as LLVM IR: add '-x mir'"))
    if path != "-" and "o" not in arguments and arguments.value("filetype") != "null":
        found.append(Detour("llc writes a file here, not standard output: add '-o -'"))
    return found


def is_mir(text: str) -> bool:
    return bool(re.search(r"(?m)^(?:name:|[^;\n]*\bbody: *\|)", text))


def reads_ir(arguments: Arguments) -> bool:
    language = arguments.value("x")
    return language != "mir" if language else not input_path(arguments).endswith(".mir")


def _values(arguments: Arguments) -> Iterator[str]:
    for name, (regex, wanted) in _VALUES.items():
        for value in arguments.values(name):
            # Of a level, llc reads only the first character.
            if not re.fullmatch(regex, value[:1] if name == "O" else value):
                yield f"llc takes {wanted} for '-{name}', not '{value}'"


def _new_pipelines(arguments: Arguments) -> list[str]:
    return [*arguments.aliases.get("passes", ()), *arguments.aliases.get("p", ())]


def _passes(arguments: Arguments, registry: Registry) -> Iterator[str]:
    new, legacy = _new_pipelines(arguments), list(arguments.values("run-pass"))
    for pipeline in new:
        legacy.remove(pipeline)
    if legacy and (new or arguments.flag("enable-new-pm")):
        yield f"llc cannot use -run-pass together with {'-passes' if new else '-enable-new-pm'}"
    if any(re.search(r"\s", pipeline) for pipeline in (*new, *legacy)):
        yield "llc takes no blank in a list of passes"
    for name in (name for pipeline in new for name in pass_names(pipeline)):
        *others, wanted = registry.spellings(name) or [name]
        if name in _NOT_IN_NEW_MANAGER:
            yield f"llc knows '{name}' only under -run-pass"
        elif name in others:
            yield f"under -passes, llc calls '{name}' '{wanted}'"
    for name in (name for pipeline in legacy for name in pipeline.split(",")):
        wanted, *others = registry.spellings(name) or [name]
        # This one exists under -run-pass too, though there it verifies the IR.
        if name in others and name != "verify":
            yield f"under -run-pass, llc calls '{name}' '{wanted}'"
        elif re.search("[<()]", name):
            yield f"llc knows '{name}' only under -passes"
