"""Rewrites a dump's instruction as MIR spells it: register masks, inline assembly, metadata."""

from __future__ import annotations

import re
from functools import cache

from mirkit.ir import inline_asm
from mirkit.syntax import asm_comments
from mirkit.target import Target

PARTIAL_MASK = "a call's whole register mask, which -print-regmask-num-regs=-1 shows"

_STRING = r'"[^"]*"|`[^`]*`'
_NODE = r"(?:![0-9]+|<0x[0-9a-f]+>|!DILocation\(.*\))"
_COMMENT = re.compile(rf"({_STRING})|\s*;.*")
_METADATA = re.compile(
    rf"({_STRING})|,? (?:![a-z.]+|debug-location|pcsections|mmra|heap-alloc-marker) {_NODE}"
)
_NAMELESS_FLAGS = re.compile(rf"({_STRING})|target-flags\([^)]*<unknown[^)]*\) ")
_MASK = re.compile(r"<regmask((?: \$\w+)*)(?: and (\d+) more\.\.\.| \.\.\.)?>")
_ASM = re.compile(r'(.*?INLINEASM(?:_BR)? &(?:"[^"]*"|[-\w.$]*))((?: \[\w+\])*)(.*)')
_ASM_GROUP = re.compile(r", \$\d+:\[([^\]]*)\]")


class Respeller:
    """What MIR cannot be given is added to `losses`."""

    def __init__(self, target: Target, losses: set[str]) -> None:
        self._target = target
        self._losses = losses

    def instruction(self, text: str) -> str:
        """The instruction as MIR, or nothing for one that only describes a variable."""
        if text.startswith("DBG_"):
            self._losses.add("debug instructions")
            return ""
        text = _COMMENT.sub(r"\1", text) if ";" in text else text
        if ("!" in text or "<0x" in text) and (bare := _METADATA.sub(r"\1", text)) != text:
            self._losses.add("metadata and debug locations")
            text = bare
        if "<unknown" in text and (bare := _NAMELESS_FLAGS.sub(r"\1", text)) != text:
            self._losses.add("operand flags that LLVM has no name for")
            text = bare
        if "CFI_INSTRUCTION" in text:
            return re.sub(r"<mcsymbol [^>]*>", "", text)
        if asm := _ASM.fullmatch(text):
            return self._inline_asm(*asm.groups())
        return _MASK.sub(self._mask, text)

    def _mask(self, match: re.Match[str]) -> str:
        """A dump lists a mask's first registers, and counts the rest."""
        listed = match[1].split()
        fitting = _fitting_masks(self._target, tuple(listed), len(listed) + int(match[2] or 0))
        is_whole = match[0].endswith(f"{match[1]}>") and match[0] != "<regmask>"
        if len(fitting) == 1 and (is_whole or match[2]):
            return fitting[0]
        if not is_whole:
            self._losses.add(PARTIAL_MASK)
        if fitting and match[2]:
            common = frozenset.intersection(
                *(self._target.register_mask(n).preserved for n in fitting)
            )
            listed = [f"${self._target.register_name(reg)}" for reg in sorted(common)]
        return f"CustomRegMask({','.join(listed)})"

    def _inline_asm(self, head: str, effects: str, rest: str) -> str:
        word = sum(bit for bit, name in asm_comments.EFFECTS if f"[{name}]" in effects)
        word |= inline_asm.INTEL_DIALECT if "[inteldialect]" in effects else 0
        rest, colons, accesses = re.sub(rf", {_NODE}", "", rest).partition(" :: ")
        ungrouped, *parts = _ASM_GROUP.split(rest)
        text = f"{head}, {word}{ungrouped}"
        for index in range(0, len(parts), 2):
            description, operands = parts[index], parts[index + 1].split(", ")[1:]
            # The instruction's own implicit uses follow the last group.
            size = sum(not operand.startswith("implicit ") for operand in operands)
            text += f", {self._group_word(description, size)}{parts[index + 1]}"
        return text + colons + accesses

    def _group_word(self, description: str, size: int) -> int | str:
        """The word that `regdef:GR32` or `reguse tiedto:$0` spells out; else the text itself."""
        main, *extras = description.split() or [""]
        name, _, detail = main.partition(":")
        if name not in asm_comments.KINDS:
            return description
        word = asm_comments.KINDS.index(name) | size << 3
        if name == "mem" and detail in asm_comments.MEMORY_CONSTRAINTS.split():
            word |= asm_comments.MEMORY_CONSTRAINTS.split().index(detail) << 16
        elif detail:
            word |= self._target.register_class(detail.lower()).number + 1 << 16
        for extra in extras:
            tie = re.fullmatch(r"tiedto:\$(\d+)", extra)
            word |= 1 << 31 | int(tie[1]) << 16 if tie else asm_comments.MAY_FOLD
        return word


@cache
def _fitting_masks(target: Target, first: tuple[str, ...], count: int) -> list[str]:
    """A name for each distinct mask of `count` registers that starts with these."""
    wanted = [target.find_register(name[1:]) for name in first]
    fitting: dict[frozenset[int], str] = {}
    triple = target.triple_parts
    # Of equal masks, the one that is named for the system comes first.
    own = "csr_darwin_" if triple.is_darwin else "csr_win_" if triple.is_windows else ""
    for name in sorted(target.register_mask_names(), key=lambda name: not name.startswith(own)):
        preserved = target.register_mask(name).preserved
        # Older releases had fewer of the registers that only stand for the rest of another.
        real = [reg for reg in preserved if not target.is_artificial(reg)]
        if any(len(e) == count and sorted(e)[: len(first)] == wanted for e in (preserved, real)):
            fitting.setdefault(preserved, name)
    return list(fitting.values())
