"""What llc forgets when it stops and resumes, found by doing so with no other change.

MIR does not hold all that llc knows of a function. So the assembly of llc alone is compared with
that of a rehearsal, in which llc only stops and resumes. The order of the lines may differ. Then:

- a directive that llc is known to forget is put back into the real output;
- any other that has gone, such as an exception table, makes the point unusable;
- other differences are most often a frame laid out another way, and get a warning.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Final, NamedTuple

# The options that turn off a pass whose work llc would not remember until it lowers the frame.
FORGETFUL_PASSES: Final = {"x86-cf-opt": "-no-x86-call-frame-opt"}

# No machine pass has a say in these.
_RESTORED: Final = (".amdhsa_user_sgpr_count", ".variant_pcs", ".variant_cc")
# These follow the code, so there can be fewer of them.
_OF_THE_CODE: Final = re.compile(r"\.(p2align|loc|cfi_(?!lsda|personality)\w+|\S*:)$")
_COMMENT: Final = re.compile(r"(;|//|#+ |#+$).*")
# Counts that only inform: in the metadata, and as pairs of words in `.AMDGPU.config`.
_SPILL_COUNTS: Final = re.compile(r"\.[sv]gpr_spill_count:.*|\.long\t4\n.*\n\t\.long\t8\n.*")
_LINES_SHOWN: Final = 3


class Loss(NamedTuple):
    """The lines that only llc alone has, and those that only the rehearsal has."""

    gone: Counter[str]
    come: Counter[str]

    def __bool__(self) -> bool:
        return bool(self.gone or self.come)

    @property
    def is_fatal(self) -> bool:
        return bool(_directives(self.gone) - _directives(self.come))

    def __str__(self) -> str:
        lost = _directives(self.gone) - _directives(self.come)
        gone = sorted(self.gone, key=lambda line: _directive(line) not in lost)
        shown = [("-", gone[:_LINES_SHOWN]), ("+", list(self.come)[:_LINES_SHOWN])]
        return "\n".join(f"  {sign} {line}" for sign, lines in shown for line in lines)


def loss_between(alone: str, rehearsed: str) -> Loss:
    first, second = _lines(alone), _lines(restored(rehearsed, alone))
    return Loss(first - second, second - first)


def restored(assembly: str, alone: str) -> str:
    """The assembly, with the directives of `_RESTORED` as llc alone writes them."""
    for name in _RESTORED:
        line = re.compile(rf"^[ \t]*{re.escape(name)}\s.*\n", re.M)
        right, between = line.findall(alone), line.split(assembly)
        if len(between) == len(right) + 1:
            assembly = "".join(map("".join, zip(between, [*right, ""], strict=True)))
        else:
            assembly += "".join(each for each in right if each not in assembly)
    return assembly


def _lines(assembly: str) -> Counter[str]:
    lines = _COMMENT.sub("", _SPILL_COUNTS.sub("", assembly)).split("\n")
    return Counter(" ".join(words) for line in lines if (words := line.split()))


def _directive(line: str) -> str:
    """The name of a directive or of a key in the metadata. A label has nothing after it."""
    name, _, value = line.removeprefix("- ").partition(" ")
    is_key = name.endswith(":") and value
    return name if name.startswith(".") and (is_key or not _OF_THE_CODE.match(name)) else ""


def _directives(lines: Counter[str]) -> Counter[str]:
    return Counter(filter(None, map(_directive, lines.elements())))
