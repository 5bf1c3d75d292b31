"""RISC-V's legal types. Integers are as wide as a register; the vectors are scalable."""

from __future__ import annotations

from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.legalize import Query, Table
from mirkit.legalize.steps import lower_arithmetic
from mirkit.legalize.table import ALWAYS, Case, access
from mirkit.legalize.types import S1, S8, S16, S32, S64, S128, is_power_of_two
from mirkit.target import Target

from . import lowerings, vectors

_LIBRARY = """G_FPOW G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10 G_FSIN G_FCOS G_FTAN
    G_FASIN G_FACOS G_FATAN G_FATAN2 G_FSINH G_FCOSH G_FTANH G_FMODF"""


class Description:
    def __init__(self, target: Target, table: Table) -> None:
        self.table, has = table, target.has_feature
        self.has = has
        self.word = scalar(target.pointer_size())
        self.double = scalar(2 * self.word.size)
        self.pointer = pointer(0, self.word.size)
        self.is_64 = self.word is S64
        formats = (S16, "zfh"), (S32, "f"), (S64, "d")
        self.floats = {ty for ty, feature in formats if has(feature)}
        self.masks = self._vectors(S1)
        self.vectors = self._vectors(S8, S16, S32, *[S64] * has("zve64x"))
        self.pointer_vectors = self._vectors(self.pointer)

    def _vectors(self, *members: LowLevelType) -> set[LowLevelType]:
        """Up to eight registers of 64 bits. A single element needs 64-bit elements."""
        if not self.has("zve32x"):
            return set()
        counts = [1 << power for power in range(not self.has("zve64x"), 7)]
        return {vector(n, ty, True) for ty in members for n in counts if n * ty.size <= 512}

    def fill(self) -> None:
        self._integers()
        self._bits()
        self._values()
        self._memory()
        self._floating()

    def _integers(self) -> None:
        table, word, double, has = self.table, self.word, self.double, self.has
        vector_case, on_words = (self.vectors,), lowerings.on_words
        sums = table("G_ADD G_SUB").legal(word, vector_case).custom(on_words, S32)
        logic = table("G_AND G_OR G_XOR").legal(word, vector_case)
        for ladder in sums, logic:
            ladder.widen_to_power_of_two(0).clamp(0, word, word)
        table("G_UADDO G_UADDE G_USUBO G_USUBE G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT").lower()
        table("G_SADDO G_SADDE G_SSUBO G_SSUBE").at_least(0, word).lower()
        table("G_ABDS G_ABDU").widen(
            lambda q: has("zbb") and _is_below(q[0], word), 0, word
        ).lower()
        overflows = table("G_UMULO G_SMULO").at_least(0, word)
        overflows.widen(word, 0, double, when=not has("zmmul")).lower()
        table("G_SDIVREM G_UDIVREM G_SCMP G_UCMP G_SSHLSAT G_USHLSAT").lower()

        products = table("G_MUL")
        if has("zmmul"):
            products.legal(word).widen_to_power_of_two(0).clamp(0, word, word)
        else:
            products.libcall(word, double).widen_to_power_of_two(0).clamp(0, word, double)
        table("G_SMULH G_UMULH").legal(word, when=has("zmmul")).lower(
            ALWAYS if has("zmmul") else word
        )
        for names in "G_SDIV G_UDIV G_UREM", "G_SREM":
            quotients = table(names).legal(word, when=has("m"))
            has_word_form = has("m") and names != "G_SREM"
            quotients.custom(on_words, S32, when=has_word_form).libcall(word, double)
            quotients.clamp(0, S32 if has_word_form else word, double).widen_to_power_of_two(0)

        absolute = table("G_ABS")
        if has("zbb"):
            absolute.custom(lower_arithmetic.absolute_by_maximum, word).at_least(0, word)
        absolute.lower()
        extremes = table("G_SMIN G_SMAX G_UMIN G_UMAX")
        if has("zbb"):
            extremes.legal(word).at_least(0, word)
        extremes.lower()

        comparisons = table("G_ICMP").legal((word, {word, self.pointer}))
        comparisons.legal((self.masks, self.vectors)).widen_to_power_of_two(1, 8, elements=True)
        comparisons.at_least(1, S8, elements=True).clamp(1, word, word).clamp(0, word, word)

    def _bits(self) -> None:
        table, word, on_words = self.table, self.word, lowerings.on_words
        has_counts = self.has("zbb")
        has_rotations = has_counts or self.has("zbkb")
        shifts = table("G_SHL G_LSHR G_ASHR").legal((word, word)).custom(on_words, (S32, S32))
        shifts.widen_to_power_of_two(0).clamp(1, word, word).clamp(0, word, word)
        table("G_FSHL G_FSHR").lower()
        rotations = table("G_ROTL G_ROTR").legal((word, word), when=has_rotations)
        rotations.custom(on_words, (S32, S32), when=has_rotations).lower()
        table("G_BITREVERSE").at_most(0, word).lower()
        swaps = table("G_BSWAP")
        if has_rotations:
            swaps.legal(word).clamp(0, word, word)
        else:
            swaps.at_most(0, word).lower()

        zeros, ones = table("G_CTLZ G_CTTZ"), table("G_CTPOP")
        undefined_at_zero = table("G_CTLZ_ZERO_UNDEF G_CTTZ_ZERO_UNDEF")
        if has_counts:
            zeros.legal((word, word)).custom(on_words, (S32, S32)).clamp(0, S32, word)
            zeros.widen_to_power_of_two(0).same_size_as(1, 0)
            ones.legal((word, word)).clamp(0, word, word).same_size_as(1, 0)
        else:
            for ladder in zeros, undefined_at_zero:
                ladder.at_most(0, word).same_size_as(1, 0).lower()
            ones.widen_to_power_of_two(0, 8).clamp(0, S8, word).same_size_as(1, 0).lower()
        undefined_at_zero.lower()

    def _values(self) -> None:
        table, word, p0 = self.table, self.word, self.pointer
        any_vector = self.vectors | self.masks
        extensions = table("G_ZEXT G_SEXT G_ANYEXT").legal((S32, S16), (word, {S16, S32}))
        extensions.legal((self.vectors, self.vectors))
        extensions.custom(vectors.extend_mask, (None, self.masks)).at_most(0, word)
        table("G_TRUNC").legal(lambda q: q[0].is_scalar)
        table("G_BR G_FENCE G_TRAP G_DEBUGTRAP G_UBSANTRAP G_INVOKE_REGION_START").legal()
        table("G_SEXT_INREG").custom(lowerings.extend_in_place, word).clamp(0, word, word).lower()
        for name, whole, part in ("G_MERGE_VALUES", 0, 1), ("G_UNMERGE_VALUES", 1, 0):
            pair = (S64, S32) if part else (S32, S64)
            merges = table(name).legal(pair, when=self.has("d") and not self.is_64)
            merges.widen_to_power_of_two(part, word.size).widen_to_power_of_two(whole, word.size)
            merges.clamp(part, word, word).clamp(whole, word, word)

        constants = table("G_CONSTANT").legal(p0).legal(S32, when=not self.is_64)
        constants.custom(lowerings.constant, S64, when=self.is_64)
        constants.widen_to_power_of_two(0).clamp(0, word, word)
        for names, least in ("G_FREEZE", S16), ("G_IMPLICIT_DEF G_CONSTANT_FOLD_BARRIER", S32):
            values = table(names).legal(least, S32, word, p0, (any_vector,))
            values.widen_to_power_of_two(0).clamp(0, least, word)
        table("G_PHI").legal(p0, S32, word).widen_to_power_of_two(0).clamp(0, S32, word)
        selects = table("G_SELECT").legal(({S32, p0, word}, word), (self.vectors, self.masks))
        selects.legal((S64, word), when=self.has("d")).widen_to_power_of_two(0)
        selects.clamp(0, S32, S64 if self.has("d") else word).clamp(1, word, word)

        table("G_BRCOND").legal(word).at_least(0, word)
        table("G_BRJT").custom(lowerings.jump_by_table, (p0, word))
        table("G_BRINDIRECT G_GLOBAL_VALUE G_JUMP_TABLE G_CONSTANT_POOL G_FRAME_INDEX").legal(p0)
        table("G_PTR_ADD G_PTRMASK").legal((p0, word))
        table("G_PTRTOINT").legal((word, p0)).clamp(0, word, word)
        table("G_INTTOPTR").legal((p0, word)).clamp(1, word, word)

        table("G_BITCAST").legal((any_vector, any_vector))
        table("G_INSERT_VECTOR_ELT").legal((any_vector, None, word))
        table("G_VSCALE").clamp(0, word, word).custom(vectors.vscale, word)
        splats = table("G_SPLAT_VECTOR").legal((self.vectors, word))
        splats.custom(vectors.splat, (self.masks, S1))
        doubles = {ty for ty in self.vectors if ty.element is S64}
        splats.legal((doubles, S64), when=self.has("zve64d") and self.has("d"))
        splats.custom(vectors.splat, (doubles, S64)).clamp(1, word, word)
        parts = table("G_EXTRACT_SUBVECTOR").bitcast(
            lambda q: (
                q[0] in self.masks and min(q[0].count, q[1].count) >= 8 and q[1] in self.masks
            ),
            0,
            lambda q: vector(q[0].count // 8, S8, True),
        )
        parts.custom(vectors.extract_part, (any_vector, any_vector))
        table("G_INSERT_SUBVECTOR").custom(
            vectors.insert_part, (self.masks, self.masks), (self.vectors, self.vectors)
        )

    def _memory(self) -> None:
        table, word, p0 = self.table, self.word, self.pointer

        def scalars(value: LowLevelType, *stored: LowLevelType) -> list[Case]:
            is_free = self.has("unaligned-scalar-mem")
            return [access(value, p0, ty, 8 if is_free else ty.size) for ty in stored]

        plain = [*scalars(S16, S8, S16), *scalars(S32, S8, S16, S32), *scalars(p0, word)]
        if self.is_64 or self.has("d"):
            plain += scalars(S64, *[S8, S16, S32] * self.is_64, S64)

        def is_whole_vector(q: Query) -> bool:
            is_aligned = q.alignment >= q[0].element.size
            return q[0] in self.vectors and q[1] is p0 and q.memory.size == q[0].size and is_aligned

        loads, stores = table("G_LOAD"), table("G_STORE")
        for moves in loads, stores:
            moves.legal(plain, is_whole_vector)
            moves.custom(vectors.misaligned_access, (self.vectors | self.pointer_vectors,))
        loads.widen_to_power_of_two(0, 8).lower(_is_awkward).clamp(0, S16, word).lower()
        stores.clamp(0, S16, word).lower()
        extending = table("G_SEXTLOAD G_ZEXTLOAD").legal(
            scalars(word, S8, S16, *[S32] * self.is_64)
        )
        extending.widen_to_power_of_two(0).clamp(0, word, word).lower()

        table("G_MEMCPY G_MEMMOVE G_MEMSET").libcall()
        table(
            "G_DYN_STACKALLOC G_STACKSAVE G_STACKRESTORE G_READ_REGISTER G_WRITE_REGISTER"
        ).lower()
        table("G_VASTART").custom(lowerings.start_arguments, p0)
        table("G_VAARG").clamp(0, word, word).lower(({word, p0}, p0))
        table("G_ATOMIC_CMPXCHG_WITH_SUCCESS").lower(({S8, S16, S32, S64}, None, p0))
        has_atomics = self.has("a")
        for names in "G_ATOMIC_CMPXCHG G_ATOMICRMW_ADD", "G_ATOMICRMW_SUB":
            atomics = table(names).legal((word, p0), when=has_atomics and "SUB" not in names)
            atomics.libcall(({S8, S16, S32, S64}, p0), when=not has_atomics).clamp(0, word, word)
        atomics.lower()

    def _floating(self) -> None:
        table, word, floats = self.table, self.word, self.floats
        soft = {S32, S64, *[S128] * self.is_64}
        table(
            """G_FADD G_FSUB G_FMUL G_FDIV G_FMA G_FSQRT G_FMAXNUM G_FMINNUM G_FMAXIMUMNUM
            G_FMINIMUMNUM"""
        ).legal((floats,)).libcall((soft,))
        table("G_FNEG G_FABS").legal((floats,)).lower(S32, S64, S128)
        table("G_FCOPYSIGN").legal((floats, floats)).lower()
        table(_LIBRARY).libcall((soft,))
        table("G_FREM").libcall((soft,)).at_least(0, S32).scalarize(0)
        table("G_FPOWI G_FLDEXP").libcall((soft, S32))
        table(
            """G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND
            G_INTRINSIC_ROUNDEVEN"""
        ).legal((floats,), when=self.has("zfa")).libcall((soft,))
        table("G_FMAXIMUM G_FMINIMUM").legal((floats,), when=self.has("zfa"))
        table("G_RESET_FPENV G_RESET_FPMODE").legal()
        table("G_FCANONICALIZE").legal((floats,))
        table("G_FPTRUNC").legal((floats, floats)).libcall(({S32, S64}, soft))
        table("G_FPEXT").legal((floats, floats)).libcall((soft, {S32, S64}))
        table("G_FCMP").legal((word, floats)).clamp(0, word, word).libcall((word, soft))
        table("G_IS_FPCLASS").custom(lowerings.classify, (S1, floats)).lower((S1, {S32, S64}))
        table("G_FCONSTANT").legal((floats,)).custom(
            lowerings.float_constant, ({S32, word},)
        ).lower(S64, S128)

        integers = table("G_FPTOSI G_FPTOUI").legal((word, floats))
        integers.custom(lowerings.word_from_float, (S32, floats)).widen_to_power_of_two(0)
        integers.at_least(0, S32).libcall((soft, soft))
        reals = table("G_SITOFP G_UITOFP").legal((floats, word)).widen_to_power_of_two(1)
        reals.at_least(1, word, (floats,)).at_least(1, S32).libcall((soft, soft))


def _is_below(ty: LowLevelType, word: LowLevelType) -> bool:
    return ty.is_scalar and ty.size < word.size


def _is_awkward(q: Query) -> bool:
    return q.memory.size % 8 != 0 or not is_power_of_two(q.memory.size)
