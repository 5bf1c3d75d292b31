"""What is legal among loads, stores and atomic operations."""

from __future__ import annotations

from mirkit.ir import LowLevelType, scalar
from mirkit.legalize import Ladder, Query, Table
from mirkit.legalize.table import access
from mirkit.legalize.types import S8, S16, S32, S64, is_power_of_two, with_count

from . import accesses
from .processor import Processor
from .shapes import (
    CONSTANT_32,
    P0,
    P1,
    P2,
    P3,
    P4,
    P5,
    P6,
    V2S16,
    V2S32,
    V2S64,
    V4S32,
    in_words,
    is_resource,
)

_INTEGER_ATOMICS = "XCHG ADD SUB AND OR XOR MAX MIN UMAX UMIN UINC_WRAP UDEC_WRAP"


def describe(table: Table, cpu: Processor) -> None:
    for name in ("G_LOAD", "G_STORE"):
        _Transfers(cpu, name == "G_LOAD").describe(table(name))

    places = {P1, P3, P4, P5, *[P0] * cpu.has("flat-address-space")}
    extending = table("G_SEXTLOAD G_ZEXTLOAD")
    extending.legal(access(S32, places, S8), access(S32, places, S16, 16))
    extending.legal(_Transfers(cpu, True).is_one_access).custom(accesses.load, (None, P6))
    extending.clamp(0, S32, S32).widen_to_power_of_two(0).lower()

    _atomics(table, cpu)
    table("G_MEMCPY G_MEMCPY_INLINE G_MEMMOVE G_MEMSET G_ATOMIC_CMPXCHG_WITH_SUCCESS").lower()


class _Transfers:
    """The rungs of plain loads, or of stores."""

    def __init__(self, cpu: Processor, is_load: bool) -> None:
        self.cpu, self.is_load = cpu, is_load

    def describe(self, ladder: Ladder) -> None:
        cpu = self.cpu
        free = cpu.has("unaligned-access-mode") and cpu.has("unaligned-buffer-access")
        byte, half, word = (0, 0, 0) if free else (8, 16, 32)
        ladder.legal(
            access({S32, S64, V2S16, V2S32, V4S32, V2S64}, P1, None, word),
            access(S32, P1, S8, byte),
            access(S32, P1, S16, half),
            access({S32, S64, V2S32}, P3, None, 32),
            access({S32, V2S16}, {P3, P5}, None, 32),
            access(S32, {P3, P5}, S8),
            access(S32, {P3, P5}, S16, 16),
            access({S32, S64, V2S32, V4S32}, P4, None, word),
            self.is_one_access,
        )
        lowering = accesses.load if self.is_load else accesses.store
        ladder.custom(lowering, lambda q: is_resource(q[0]), (None, P6))
        ladder.bitcast(
            lambda q: cpu.is_cast_for_memory(q[0], q.memory), 0, lambda q: in_words(q[0])
        )
        ladder.custom(lowering, self.may_read_more, when=self.is_load)
        ladder.narrow(lambda q: not q[0].is_vector and self.must_split(q), 0, self.scalar_part)
        ladder.fewer(lambda q: q[0].is_vector and self.must_split(q), 0, self.vector_part)
        ladder.at_least(0, S32)
        ladder.narrow(_extends_past_a_word, 0, lambda q: scalar(q.memory.size))
        ladder.widen_to_power_of_two(0)
        ladder.more(lambda q: q[0].is_vector and q[0].size < 32, 0, _filling_a_word).lower()

    def widest(self, q: Query) -> int:
        return self.cpu.widest_access(q[1].address_space, self.is_load, bool(q.ordering))

    def is_one_access(self, q: Query) -> bool:
        cpu, ty, size, space = self.cpu, q[0], q.memory.size, q[1].address_space
        if not cpu.is_register_type(ty) or is_resource(ty) or cpu.moves_only_as_words(ty):
            return False
        if space == CONSTANT_32 or (size != ty.size and (ty.is_vector or ty.size != 32)):
            return False
        exists = size in (8, 16, 32, 64, 128, 256, 512) or (size == 96 and cpu.has_three_words)
        is_aligned = q.alignment >= size or cpu.allows_misaligned(size, space, q.alignment // 8)
        return exists and is_aligned and size <= self.widest(q)

    def may_read_more(self, q: Query) -> bool:
        space, alignment = q[1].address_space, q.alignment // 8
        return not q.ordering and self.cpu.may_read_more(q.memory.size, space, alignment)

    def must_split(self, q: Query) -> bool:
        words = (q.memory.size + 31) // 32
        exists = self.cpu.has_three_words if words == 3 else is_power_of_two(words)
        is_extending_vector = q[0].is_vector and q[0].size > q.memory.size
        return is_extending_vector or q.memory.size > self.widest(q) or not exists

    def scalar_part(self, q: Query) -> LowLevelType:
        size = q.memory.size
        if q[0].size > size:
            return scalar(size)
        return scalar(self.widest(q) if size > self.widest(q) else q.alignment)

    def vector_part(self, q: Query) -> LowLevelType:
        ty, size, widest = q[0], q.memory.size, self.widest(q)
        each = ty.element.size
        if size > widest:
            if widest % each == 0:
                return with_count(ty, widest // each)
            pieces = size // widest
            is_even = 1 < pieces < ty.count and ty.count % pieces == 0
            return with_count(ty, ty.count // pieces if is_even else 1)
        if ty.size > size or is_power_of_two(ty.size):
            return ty.element
        return with_count(ty, max((1 << ty.size.bit_length() - 1) // each, 1))


def _extends_past_a_word(q: Query) -> bool:
    size = q.memory.size
    return not q[0].is_vector and is_power_of_two(size) and q[0].size > max(size, 32)


def _filling_a_word(q: Query) -> LowLevelType:
    each = q[0].element.size
    return with_count(q[0], (32 + each - 1) // each)


def _atomics(table: Table, cpu: Processor) -> None:
    has, words = cpu.has, {S32, S64}
    flat = [P0] * has("flat-address-space")
    names = " ".join(f"G_ATOMICRMW_{each}" for each in _INTEGER_ATOMICS.split())
    table(names).legal((words, {P1, P2, P3, *flat}))
    table("G_ATOMICRMW_USUB_COND G_ATOMICRMW_USUB_SAT").legal((S32, {P1, P2, P3, *flat}))
    exchange = table("G_ATOMIC_CMPXCHG").custom(accesses.exchange, (words, {P0, P1}))
    exchange.legal((words, {P2, P3}))

    table("G_ATOMICRMW_NAND G_ATOMICRMW_FSUB").lower()

    add = table("G_ATOMICRMW_FADD").legal((S32, {P2, P3}), when=has("gfx8-insts"))
    add.legal((S64, P3), when=has("gfx90a-insts") or has("gfx1250-insts"))
    add.legal((V2S16, P3), when=has("atomic-ds-pk-add-16-insts"))
    add.legal((S32, P1), when=has("atomic-fadd-rtn-insts") or has("atomic-fadd-no-rtn-insts"))
    add.legal((S32, P0), when=has("flat-atomic-fadd-f32-inst"))
    add.legal((S32, P1), (S64, {P0, P1}), when=has("gfx90a-insts") or has("gfx1250-insts"))
    packed = "atomic-buffer-global-pk-add-f16-insts", "atomic-buffer-global-pk-add-f16-no-rtn-insts"
    add.legal((V2S16, P1), when=any(map(has, packed)) or has("atomic-global-pk-add-bf16-inst"))
    add.legal((V2S16, P0), when=has("atomic-flat-pk-add-16-insts"))

    extreme = table("G_ATOMICRMW_FMIN G_ATOMICRMW_FMAX").legal((words, P3))
    for ty in words:
        kinds = (f"atomic-fmin-fmax-{kind}-f{ty.size}" for kind in ("global", "flat"))
        extreme.legal(ty, when=any(map(has, kinds)))
