"""AMDGPU's banks.

| Bank | Holds |
|---|---|
| `sgpr` | A value that is the same in all threads. A boolean there is widened to 32 bits. |
| `vgpr`, `agpr` | A value for each thread. Only matrix instructions want the second. |
| `vcc` | A boolean for each thread, as a mask. |

Nothing is copied to `sgpr`, so a result is there only if the inputs are, and the scalar unit has
the operation. `tables` and `mappings` choose the banks. Each unit lacks some operations, and
`widening`, `halves`, `products`, `indexing` and `memory` build those of others. Where an operand
must be scalar and is not, `uniform` reads it from one thread, or loops over its values.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final

from mirkit.hooks.banks import BankMapping, Banks, StandIns
from mirkit.ir import Instruction

from . import mappings

_HOMES: Final = dict.fromkeys(("integers", "floats", "vectors"), "vgpr")
_ACCUMULATOR_COPY_COST: Final = 4


class AMDGPUBanks(Banks):
    locates_repairs = True

    def homes(self) -> Mapping[str, str]:
        return _HOMES

    def mapping(self, instr: Instruction) -> BankMapping | None:
        return mappings.mapping(self, instr)

    def alternatives(self, instr: Instruction) -> Iterable[BankMapping]:
        return mappings.alternatives(instr)

    def copy_cost(self, to: str, source: str, size: int) -> int | None:
        if to == "sgpr" and (source != "sgpr" or size == 1):
            return None
        return _ACCUMULATOR_COPY_COST if to == source == "agpr" else int(to != source)

    def apply(self, instr: Instruction, mapping: BankMapping, stand_ins: StandIns) -> str:
        from .rewrites import rewrite

        return rewrite(self, instr, mapping, stand_ins)
