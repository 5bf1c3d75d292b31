"""Seeded random generic functions, of odd widths and vectors. It needs no LLVM."""

from __future__ import annotations

import random
import re
from typing import NamedTuple

from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.legalize.types import S1, with_bits


class Machine(NamedTuple):
    """`registers` hold a word each, and `address` a pointer. The rest are shares of the cases."""

    triple: str
    features: str
    word: int
    registers: tuple[str, ...]
    address: str
    back: str
    cpu: str = ""
    space: int = 0
    vectors: float = 0.4


def _each(pattern: str, numbers: range) -> tuple[str, ...]:
    return tuple(pattern.format(number) for number in numbers)


_RISCV = _each("x{}", range(11, 16)), "x10", "PseudoRET"
MACHINES = {
    "riscv": [
        Machine(f"riscv{word}", features, word, *_RISCV, vectors=0.03)
        for word in (32, 64)
        for features in ("", "+m", "+m,+zbb,+d", "+m,+a,+f,+zbkb", "+m,+d,+zfh,+zfa")
    ],
    "aarch64": [
        Machine("aarch64-linux-gnu", features, 64, _each("x{}", range(1, 6)), "x0", "RET_ReallyLR")
        for features in ("", "", "+fullfp16", "+cssc,+dotprod,+lse")
    ],
    "x86": [
        *(
            Machine("x86_64-linux-gnu", features, 64, ("rax", "rdx", "rcx", "rsi"), "rdi", "RET 0,")
            for features in ("", "+avx2,+bmi,+lzcnt,+popcnt", "+avx512f,+avx512bw,+popcnt")
        ),
        Machine("i686-linux-gnu", "+sse2,+cmov", 32, ("eax", "edx", "ecx", "esi"), "edi", "RET 0,"),
    ],
    "amdgpu": [
        Machine("amdgcn", "", 32, _each("vgpr{}", range(2, 8)), "vgpr0_vgpr1", "SI_RETURN", cpu, 1)
        for cpu in ("tahiti", "fiji", "gfx900", "gfx1010", "gfx1100")
    ],
}
_WIDTHS = (1, 3, 7, 8, 8, 13, 16, 16, 24, 31, 32, 32, 33, 48, 56, 64, 64, 65, 88, 96, 128, 160, 256)
_LANES = (1, 8, 8, 16, 16, 32, 32, 32, 64, 64, 5, 24, 128)
_COUNTS = (2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 16)
# Each operand has the Type, or its shape as a Flag, in Another width or as another Real.
_INTEGER = {
    "ADD SUB MUL AND OR XOR SHL LSHR ASHR SDIV UDIV SREM UREM SMIN SMAX UMIN UMAX": "t=tt",
    "ADD SUB AND OR XOR UMULH SMULH UADDSAT SADDSAT USUBSAT SSUBSAT ROTL ROTR ABDS ABDU": "t=tt",
    "SSHLSAT USHLSAT MUL": "t=tt",
    "SHL LSHR ASHR": "t=ta",
    "ABS CTLZ CTTZ CTPOP CTLZ_ZERO_UNDEF CTTZ_ZERO_UNDEF BSWAP BITREVERSE FREEZE": "t=t",
    "FSHL FSHR": "t=ttt",
    "UADDO SADDO USUBO SSUBO UMULO SMULO": "tf=tt",
    "UADDE SADDE USUBE SSUBE": "tf=ttf",
    "SDIVREM UDIVREM": "tt=tt",
    "SELECT": "t=ftt",
    "ICMP": "f=tt",
    "SCMP UCMP": "a=tt",
    "ZEXT SEXT ANYEXT TRUNC": "a=t",
    "SEXT_INREG": "t=t",
}
_REAL = {
    "FADD FSUB FMUL FDIV FREM FMINNUM FMAXNUM FMINIMUM FMAXIMUM FCOPYSIGN FPOW": "t=tt",
    "FNEG FABS FSQRT FFLOOR FCEIL FRINT INTRINSIC_ROUND INTRINSIC_TRUNC FSIN FLOG2": "t=t",
    "FMA": "t=ttt",
    "FCMP IS_FPCLASS": "f=tt",
    "FPEXT FPTRUNC": "r=t",
    "FPTOSI FPTOUI FPTOSI_SAT FPTOUI_SAT": "a=t",
    "SITOFP UITOFP": "t=a",
}
_FAMILIES = ({"SHAPES": ""}, ()), (_REAL, (16, 32, 32, 64, 64, 128)), (_INTEGER, ())
_ORDERS = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
_REAL_ORDERS = ("oeq", "one", "olt", "oge", "ord", "ueq", "une", "ult", "uge", "uno")


class Writer:
    def __init__(self, rng: random.Random, machine: Machine, only: str = "") -> None:
        """`only` is a regular expression that the operations must match."""
        self.rng, self.machine, self.only = rng, machine, only
        self.word = scalar(machine.word)
        self.lines: list[str] = []
        self.types: list[LowLevelType] = []
        self.values: list[int] = []
        self.outputs: list[int] = []

        size = 64 if machine.space else machine.word
        self.address = self.make(pointer(machine.space, size), f"COPY ${machine.address}")
        self.words = [self.make(self.word, f"COPY ${name}") for name in machine.registers]

    def make(self, ty: LowLevelType, text: str, *inputs: int, suffix: str = "") -> int:
        return self.make_all([ty], text, *inputs, suffix=suffix)[0]

    def make_all(
        self, types: list[LowLevelType], text: str, *inputs: int, suffix: str = ""
    ) -> list[int]:
        made = list(range(len(self.types), len(self.types) + len(types)))
        self.types += types
        results = ", ".join(f"%{reg}:_({self.types[reg]})" for reg in made)
        self.lines.append(f"{results} = {text} {', '.join(f'%{x}' for x in inputs)}{suffix}")
        return made

    def any_type(self, sizes: tuple[int, ...] = ()) -> LowLevelType:
        rng = self.rng
        if rng.random() < self.machine.vectors:
            return vector(rng.choice(_COUNTS), scalar(rng.choice(sizes or _LANES)))
        return scalar(rng.choice(sizes or _WIDTHS))

    def access(self, verb: str, ty: LowLevelType) -> str:
        alignment = self.rng.choice((1, 2, 4, 8, 16, 16, 32))
        return f" :: ({verb} ({ty}), align {alignment}, addrspace {self.machine.space})"

    def value(self, ty: LowLevelType) -> int:
        rng, earlier = self.rng, [reg for reg in self.values if self.types[reg] is ty]
        roll = rng.random()
        if earlier and roll < 0.4:
            return rng.choice(earlier)
        if roll > 0.98:
            return self.make(ty, "G_IMPLICIT_DEF")
        if roll > 0.7 and ty.element.size % 8 == 0:
            return self.make(ty, "G_LOAD", self.address, suffix=self.access("load", ty))
        if ty.is_vector:
            members = [self.value(ty.element) for _ in range(min(ty.count, 3))]
            return self.make(ty, "G_BUILD_VECTOR", *rng.choices(members, k=ty.count))
        if roll > 0.55:
            number = rng.choice((0, 1, -1, rng.randrange(ty.size), rng.getrandbits(ty.size)))
            return self.make(ty, f"G_CONSTANT i{ty.size} {number % (1 << ty.size)}")
        parts = rng.choices(self.words, k=-(-ty.size // self.word.size))
        whole = scalar(len(parts) * self.word.size)
        reg = self.make(whole, "G_MERGE_VALUES", *parts) if parts[1:] else parts[0]
        return reg if whole is ty else self.make(ty, "G_TRUNC", reg)

    def operation(self) -> list[int]:
        rng, name = self.rng, ""
        while not (name and re.search(self.only, name)):
            table, sizes = rng.choices(_FAMILIES, (3, 4, 13))[0]
            name, form = rng.choice(
                [(n, form) for names, form in table.items() for n in names.split()]
            )
        if not form:
            return [self.rearrangement()]
        ty = self.any_type(sizes)
        if self.values and not sizes and rng.random() < 0.6:
            ty = self.types[self.values[-1]]
        bits = ty.element.size
        other = rng.choice([n for n in (_LANES if ty.is_vector else _WIDTHS) if n not in (1, bits)])
        real = rng.choice([n for n in (16, 32, 64, 128) if n != bits])
        kinds = {"t": bits, "f": 1, "a": other, "r": real}
        results, inputs = ([with_bits(ty, kinds[k]) for k in side] for side in form.split("="))
        text, suffix, grows = f"G_{name}", "", results[0].size > ty.size
        if name in ("ZEXT", "SEXT", "ANYEXT", "TRUNC") and grows == (name == "TRUNC"):
            results, inputs = inputs, results
        elif name in ("FPEXT", "FPTRUNC"):
            text = "G_FPEXT" if grows else "G_FPTRUNC"
        elif name in ("ICMP", "FCMP"):
            text += f" intpred({rng.choice(_ORDERS)})," * (name == "ICMP")
            text += f" floatpred({rng.choice(_REAL_ORDERS)})," * (name == "FCMP")
        elif name == "IS_FPCLASS":
            inputs, suffix = inputs[:1], f", {rng.randrange(1024)}"
        elif name == "SELECT" and rng.random() < 0.5:
            inputs[0] = S1
        elif (name == "BSWAP" and bits % 16) or (name == "SEXT_INREG" and bits == 1):
            text = "G_FREEZE"
        elif name == "SEXT_INREG":
            suffix = f", {rng.randrange(1, bits)}"

        return self.make_all(results, text, *map(self.value, inputs), suffix=suffix)

    def rearrangement(self) -> int:
        rng, ty = self.rng, self.any_type()

        x, roll = self.value(ty), rng.randrange(6)
        if not ty.is_vector:
            if roll < 2 or ty.size == 1:
                return x
            part = scalar(rng.randrange(1, ty.size))
            offset = f", {rng.choice((0, rng.randrange(ty.size - part.size + 1)))}"
            if roll == 2:
                return self.make(part, "G_EXTRACT", x, suffix=offset)
            if roll == 3:
                return self.make(ty, "G_INSERT", x, self.value(part), suffix=offset)
            count = rng.choice([n for n in range(2, ty.size + 1) if ty.size % n == 0][:3])
            if roll == 4:
                return rng.choice(
                    self.make_all([scalar(ty.size // count)] * count, "G_UNMERGE_VALUES", x)
                )
            return self.make(scalar(2 * ty.size), "G_MERGE_VALUES", x, self.value(ty))
        known = f"G_CONSTANT i{self.word.size} {rng.randrange(ty.count)}"
        index = rng.choice(self.words) if rng.random() < 0.3 else self.make(self.word, known)
        if roll == 0:
            return self.make(ty.element, "G_EXTRACT_VECTOR_ELT", x, index)
        if roll == 1:
            return self.make(ty, "G_INSERT_VECTOR_ELT", x, self.value(ty.element), index)
        if roll == 2:
            return self.make(scalar(ty.size), "G_BITCAST", x)
        if roll == 3:
            return self.make(
                vector(2 * ty.count, ty.element), "G_CONCAT_VECTORS", x, self.value(ty)
            )
        if roll == 4:
            name = rng.choice(("ADD", "MUL", "AND", "OR", "XOR", "SMIN", "UMAX"))
            return self.make(ty.element, f"G_VECREDUCE_{name}", x)
        mask = [rng.randrange(-1, 2 * ty.count) for _ in range(rng.choice((ty.count, *_COUNTS)))]
        suffix = f", shufflemask({', '.join(map(str, mask)).replace('-1', 'undef')})"
        return self.make(
            vector(len(mask), ty.element), "G_SHUFFLE_VECTOR", x, self.value(ty), suffix=suffix
        )

    def observe(self, reg: int) -> None:
        """Store it, or return as much of it as there are registers for."""
        rng, ty = self.rng, self.types[reg]
        if ty.element.size % 8 == 0 and rng.random() < (0.7 if ty.is_vector else 0.3):
            self.lines.append(f"G_STORE %{reg}, %{self.address}{self.access('store', ty)}")
        elif ty.is_vector:
            members = self.make_all([ty.element] * ty.count, "G_UNMERGE_VALUES", reg)
            self.observe(rng.choice(members[:-1]))
            self.observe(members[-1])
        else:
            count = -(-ty.size // self.word.size)
            if ty.size % self.word.size:
                name = rng.choice(("G_ANYEXT", "G_ZEXT", "G_SEXT"))
                reg = self.make(scalar(count * self.word.size), name, reg)
            self.outputs += (
                self.make_all([self.word] * count, "G_UNMERGE_VALUES", reg) if count > 1 else [reg]
            )

    def function(self, name: str) -> str:
        for _ in range(self.rng.choice((1, 1, 2, 3))):
            results = self.operation()
            self.values += results[::-1]
        for reg in results:
            self.observe(reg)
        machine = self.machine
        homes = list(zip(machine.registers, self.outputs[::-1], strict=False))
        self.lines += [f"${home} = COPY %{reg}" for home, reg in homes]
        uses = ", ".join(f"implicit ${home}" for home, _ in homes)
        live = ", ".join(f"${each}" for each in (machine.address, *machine.registers))
        body = "\n    ".join(
            [f"liveins: {live}", *self.lines, f"{machine.back} {uses}".rstrip(", ")]
        )
        return f"---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n...\n"
