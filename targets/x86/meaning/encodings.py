"""The instructions of APX and AVX-512 that are older ones in another encoding."""

from __future__ import annotations

import re

from mirkit.meaning import Table
from mirkit.meaning.table import Meaning

# A name's groups, put together, are the older one's. Masks, broadcasts and rounding match none.
_TWINS = (
    r"((?:ADD|ADC|SUB|SBB|AND|X?OR|INC|DEC|NEG|NOT|IMUL|SH[LR]D?|SAR|RO[LR])\d+[a-zCL\d]+)_ND",
    r"((?:ANDN|SH[LR]X|SARX|RORX|CRC|MOVBE)\d+[a-z\d]+)_EVEX",
    r"(V(?:ADD|SUB|MUL|DIV|SQRT|MOV|CVTS[SD]2|CVTSI(?:64)?2)S[SD])Z([rm]+(?:_alt)?)",
    r"(VCVTT?S[SD]2SI(?:64)?)Z(r[rm])",
    r"(V(?:ADD|SUB|MUL|DIV|SQRT|MOV[AU])P[SD]|VP(?:ADD|SUB|MULL)[BWDQ])Z(?:128|256)?([rm]+)",
    r"(VP(?:AND|X?OR))[DQ]Z(?:128|256)?(r[rm])",
    r"(VMOVDQ[AU])64Z(?:128|256)?([rm]+)",
)


class TableWithTwins(Table):
    def find(self, name: str) -> Meaning | None:
        return super().find(name) or super().find(_older(name))


def _older(name: str) -> str:
    twin = next(filter(None, (re.fullmatch(each, name) for each in _TWINS)), None)
    return "".join(twin.groups()) if twin else name
