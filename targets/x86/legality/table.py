"""X86's legal types: integers of 8 bits up to a register's, and the vectors of each SSE and AVX."""

from __future__ import annotations

from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.legalize import Ladder, Query, Table
from mirkit.legalize.table import Condition, access
from mirkit.legalize.types import S1, S8, S16, S32, S64, S128
from mirkit.target import Target

from . import lowerings

S80 = scalar(80)
LANES = (S8, S16, S32, S64)
_LIBRARY = """G_FPOW G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10 G_FSIN G_FCOS G_FTAN G_FASIN
    G_FACOS G_FATAN G_FATAN2 G_FSINH G_FCOSH G_FTANH G_FPOWI G_FSINCOS G_FCEIL G_FFLOOR
    G_MEMCPY G_MEMMOVE G_MEMSET"""


def _vectors(size: int, *lanes: LowLevelType) -> set[LowLevelType]:
    return {vector(size // ty.size, ty) for ty in lanes or LANES}


class Description:
    def __init__(self, target: Target, table: Table) -> None:
        self.table, self.has = table, target.has_feature
        self.is_64 = self.has("64bit-mode")
        self.word = S64 if self.is_64 else S32
        self.integers = {S8, S16, S32, self.word}
        self.pointer = pointer(0, target.pointer_size())
        self.has_x87 = self.has("x87") and not self.has("soft-float")
        self.sse = self._where(sse={S32}, sse2={S64})

    def _where(self, **by_feature: set[LowLevelType]) -> set[LowLevelType]:
        return {ty for feature, types in by_feature.items() if self.has(feature) for ty in types}

    def _widest(self, **by_feature: int) -> int:
        return max([128, *(size for feature, size in by_feature.items() if self.has(feature))])

    def _fit(
        self, ladder: Ladder, small: int, large: int, lanes: tuple[LowLevelType, ...] = LANES
    ) -> Ladder:
        """Pad vectors to 128 bits. Split those of bytes and words at `small`, others at `large`."""
        for ty in lanes:
            ladder.min_count(0, ty, 128 // ty.size)
        for ty in lanes:
            ladder.max_count(0, ty, (small if ty.size < 32 else large) // ty.size)
        return ladder

    def fill(self) -> None:
        self._values()
        self._arithmetic()
        self._bits()
        self._memory()
        self._floating()

    def _values(self) -> None:
        table, word, p0, integers = self.table, self.word, self.pointer, self.integers
        registers = self._where(sse2=_vectors(128), avx=_vectors(256), avx512f=_vectors(512))
        widest = self._widest(avx=256, avx512f=512)
        values = table("G_IMPLICIT_DEF G_PHI G_FREEZE G_CONSTANT_FOLD_BARRIER")
        values.legal(p0, S1, *LANES, (registers,)).legal(S80, when=self.has_x87)
        values.legal(S128, when=self.is_64).widen_to_power_of_two(0, 8, elements=True)
        values.clamp(0, S8, word, elements=True).count_to_power_of_two(0)
        for ty in (*LANES, p0):
            values.clamp_count(0, vector(128 // ty.size, ty), vector(widest // ty.size, ty))
        values.scalarize(0, lambda q: q[0].element.size > 64)
        table("G_CONSTANT").legal(p0, (integers,)).widen_to_power_of_two(0, 8).clamp(0, S8, word)

        for name, whole, part in ("G_MERGE_VALUES", 0, 1), ("G_UNMERGE_VALUES", 1, 0):

            def is_legal(q: Query, whole: int = whole, part: int = part) -> bool:
                sizes = (8, 16, 32, 64, 128, 256, 512)
                return q[whole].size in sizes[1:] and q[part].size in sizes[:-1]

            merges = table(name).widen_to_power_of_two(part, 8).widen_to_power_of_two(whole, 16)
            merges.at_least(part, S8).at_least(whole, S32).legal(is_legal)

        extensions = table("G_SEXT G_ZEXT").legal((integers,))
        any_extensions = table("G_ANYEXT").legal((integers | {S128},))
        for ladder in extensions, any_extensions:
            ladder.widen_to_power_of_two(0, 8).clamp(0, S8, word)
            ladder.widen_to_power_of_two(1, 8).clamp(1, S8, word).scalarize(0)
        table("G_SEXT_INREG").lower()
        table("G_TRUNC").legal(lambda q: q[0].is_scalar)

        table("G_PTRTOINT").legal((integers | {S1}, p0)).at_most(0, word).widen_to_power_of_two(
            0, 8
        )
        table("G_INTTOPTR").legal((p0, word))
        sums = table("G_PTR_ADD").legal((p0, {S32, word})).widen_to_power_of_two(1, 32)
        sums.clamp(1, S32, word)
        table("G_FRAME_INDEX G_CONSTANT_POOL G_GLOBAL_VALUE").legal(p0)

        table("G_BRCOND").legal(S1)
        table("G_BR G_FENCE G_TRAP G_DEBUGTRAP G_UBSANTRAP G_INVOKE_REGION_START").legal()
        table("G_DYN_STACKALLOC G_STACKSAVE G_STACKRESTORE").lower()

        has_moves = self.has("cmov") or self.is_64
        selects = table("G_SELECT").legal(({S16, S32, word, p0}, S32))
        selects.legal((S8, S32), when=not has_moves).legal((S80, S32), when=self.has_x87)
        selects.clamp(1, S32, S32).widen_to_power_of_two(0, 8)
        selects.clamp(0, S16 if has_moves else S8, word)

        built = table("G_BUILD_VECTOR").custom(
            lowerings.constant_vector, (registers | self._where(sse=_vectors(128, S32)),)
        )
        built.custom(lowerings.constant_vector, when=self.has("avx512f"))
        for ty in LANES:
            built.clamp_count(0, vector(128 // ty.size, ty), vector(widest // ty.size, ty))
        built.count_to_power_of_two(0)
        pairs = self._pairs([(256, 128, "avx"), (512, 128, "avx512f"), (512, 256, "avx512f")])
        table("G_INSERT").legal(pairs)
        table("G_EXTRACT").legal([pair[::-1] for pair in pairs])
        joins = [(256, 128, "sse"), (512, 128, "avx"), (512, 256, "avx")]
        table("G_CONCAT_VECTORS").legal(self._pairs(joins))

    def _pairs(self, sizes: list[tuple[int, int, str]]) -> list[tuple[LowLevelType, LowLevelType]]:
        """Vectors of a whole's and a part's size, where the processor has the feature."""
        return [
            (vector(whole // ty.size, ty), vector(part // ty.size, ty))
            for whole, part, feature in sizes
            for ty in LANES
            if self.has(feature)
        ]

    def _arithmetic(self) -> None:
        table, word, integers, where = self.table, self.word, self.integers, self._where
        wide = where(avx512f=_vectors(512, S32, S64), avx512bw=_vectors(512, S8, S16))
        small, large = self._widest(avx2=256, avx512bw=512), self._widest(avx2=256, avx512f=512)
        sums = table("G_ADD G_SUB").legal(
            (integers | where(sse2=_vectors(128), avx2=_vectors(256)) | wide,)
        )
        self._fit(sums, small, large).widen_to_power_of_two(0, 32).clamp(0, S8, word).scalarize(0)
        carries = table("G_UADDE G_UADDO G_USUBE G_USUBO").legal((integers, S8))
        carries.widen_to_power_of_two(0, 32).clamp(0, S8, word).clamp(1, S8, S8).scalarize(0)

        factors = where(
            sse2=_vectors(128, S16),
            avx2=_vectors(256, S16, S32),
            avx512f=_vectors(512, S32),
            avx512dq=_vectors(512, S64),
            avx512bw=_vectors(512, S16),
            **{"sse4.1": _vectors(128, S32)},
        )
        has_short = self.has("avx512vl")
        if has_short and self.has("avx512dq"):
            factors |= {vector(2, S64), vector(4, S64)}
        products = self._fit(table("G_MUL").legal((integers | factors,)), small, large, (S16, S32))
        products.min_count(0, S64, 2 if has_short else 8).max_count(0, S64, 8)
        products.widen_to_power_of_two(0, 32).clamp(0, S8, word).scalarize(0)
        highs = table("G_SMULH G_UMULH").legal((integers,)).widen_to_power_of_two(0, 32)
        highs.clamp(0, S8, word).scalarize(0)
        table("G_SDIV G_SREM G_UDIV G_UREM").legal((integers,)).libcall(S64).clamp(0, S8, word)
        table("G_UMIN G_UMAX G_SMIN G_SMAX").widen_to_power_of_two(0, 32).lower()

        compare = table("G_ICMP").legal((S8, integers | {self.pointer}))
        compare.clamp(0, S8, S8).widen_to_power_of_two(1, 8).clamp(1, S8, word)

    def _bits(self) -> None:
        table, word, integers = self.table, self.word, self.integers
        registers = self._where(sse2=_vectors(128), avx=_vectors(256), avx512f=_vectors(512))
        widest = self._widest(avx=256, avx512f=512)
        logic = self._fit(table("G_AND G_OR G_XOR").legal((integers | registers,)), widest, widest)
        logic.widen_to_power_of_two(0, 32).clamp(0, S8, word).scalarize(0)
        table("G_SHL G_LSHR G_ASHR").legal((integers, S8)).clamp(0, S8, word).clamp(1, S8, S8)
        table("G_BSWAP").legal(S32, word).widen_to_power_of_two(0, 32).clamp(0, S32, word)
        counts = {"G_CTPOP": "popcnt", "G_CTLZ": "lzcnt", "G_CTTZ": "bmi", "G_CTTZ_ZERO_UNDEF": ""}
        for name, feature in counts.items():
            count = table(name)
            count.legal(
                [(ty, ty) for ty in (S16, S32, word)], when=not feature or self.has(feature)
            )
            count.widen_to_power_of_two(1, 16).clamp(1, S16, word).same_size_as(0, 1)

    def _memory(self) -> None:
        table, word, p0 = self.table, self.word, self.pointer
        vectors = self._where(
            sse=_vectors(128, S32), sse2=_vectors(128), avx=_vectors(256), avx512f=_vectors(512)
        )
        vectors |= {
            vector(ty.count, p0)
            for ty in vectors
            if ty.element is S64 and self.is_64 and ty.size < 512
        }
        vectors |= {vector(2, S32)} if self.is_64 else set()
        for name in "G_LOAD", "G_STORE":
            moves = table(name).legal(
                access({*self.integers, S80, p0, vector(4, S8), *vectors}, p0)
            )
            if name == "G_LOAD":
                smaller = [
                    (ty, part)
                    for ty in self.integers
                    for part in (S1, *LANES)
                    if part.size < ty.size
                ]
                moves.legal(
                    [access(ty, p0, part) for ty, part in smaller if part is not S1 or ty is S8]
                )
            else:
                moves.custom(lowerings.truncating_store, lambda q: q[0].size != q.memory.size)
            moves.widen_to_power_of_two(0, 8).clamp(0, S8, word).scalarize(0)
        smaller = [(ty, part) for ty in self.integers for part in LANES if part.size < ty.size]
        table("G_SEXTLOAD G_ZEXTLOAD").legal([access(ty, p0, part) for ty, part in smaller])

    def _floating(self) -> None:
        table, word, sse, where = self.table, self.word, self.sse, self._where
        x87 = {S32, S64, S80} if self.has_x87 else set()
        long = x87 & {S80}
        vectors = where(
            sse=_vectors(128, S32),
            sse2=_vectors(128, S64),
            avx=_vectors(256, S32, S64),
            avx512f=_vectors(512, S32, S64),
        )
        table(_LIBRARY).libcall()
        table("G_LROUND G_LLROUND").widen((None, S16), 1, S32).libcall()
        table("G_INTRINSIC_TRUNC G_INTRINSIC_ROUNDEVEN").scalarize(0).at_least(0, S32).libcall()
        table("G_RESET_FPENV G_RESET_FPMODE").legal()
        table("G_FSQRT").legal((sse | x87,))
        table("G_FCONSTANT").legal(({S32, S64} | long,))
        table("G_FADD G_FSUB G_FMUL G_FDIV").legal(({S32, S64} | vectors | long,))
        table("G_FNEG").lower(lambda q: q[0].is_scalar)
        table("G_FABS").legal((long,)).legal(S64, when=self.has_x87 and not self.is_64).lower()
        compare = table("G_FCMP").legal(({S8} | sse | x87,)).clamp(0, S8, S8)
        compare.clamp(1, S32, S64 if self.has("sse2") else S32).widen_to_power_of_two(1)
        pairs = [(S64, S32)] * self.has("sse2")
        pairs += [
            (vector(n, S64), vector(n, S32)) for n, f in ((4, "avx"), (8, "avx512f")) if self.has(f)
        ]
        table("G_FPEXT").legal(pairs).libcall()
        table("G_FPTRUNC").legal([pair[::-1] for pair in pairs])

        table("G_GET_ROUNDING").custom(lowerings.get_rounding, S32)
        table("G_SET_ROUNDING").custom(lowerings.set_rounding, S32)

        words, widest = {S32, word}, S64 if self.has("sse2") else S32
        signed = table("G_SITOFP").legal((sse, words))
        signed.clamp(1, S32 if sse or not x87 else S16, word).widen_to_power_of_two(1)
        signed.custom(lowerings.integer_by_x87, (x87, {S16, S32, S64}))
        signed.clamp(0, S32, widest).widen_to_power_of_two(0)
        signed = table("G_FPTOSI").legal((words, sse))
        signed.clamp(0, S32 if sse or not x87 else S16, word).widen_to_power_of_two(0)
        signed.custom(lowerings.integer_by_x87, ({S16, S32, S64}, x87))
        signed.clamp(1, S32, widest).widen_to_power_of_two(1)
        for name, real, whole in ("G_UITOFP", 0, 1), ("G_FPTOUI", 1, 0):

            def has_types(
                integers: set[LowLevelType], real: int = real, whole: int = whole
            ) -> Condition:
                return lambda q: q[real] in sse and q[whole] in integers

            unsigned = table(name)
            if self.has("avx512f"):
                unsigned.legal(has_types({S32, S64}))
            else:
                narrower = set(map(scalar, range(1, word.size)))
                unsigned.custom(lowerings.through_signed, has_types(narrower)).lower(
                    has_types({word})
                )
            unsigned.clamp(0, S32, (widest, word)[real]).widen_to_power_of_two(0)
            unsigned.clamp(1, S32, (word, widest)[real]).widen_to_power_of_two(1)
