"""For each CPU: the registers to compare, the code that loads and saves them, and immediates.

A program reads a state, jumps to the code under test, and writes the state when that jumps back.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

STATE = 0x400000
"""Its address. It starts with the code's address, and whether a branch was taken."""
MEMORY = STATE + 0x800
MEMORY_SIZE = 0x800
SIZE = 0x1000

Choice = Callable[[Random, int], int]
"""It is given the bits of an element, or else of the first register."""


@dataclass(frozen=True)
class Machine:
    """`immediates` has a choice for each immediate operand, by the first pattern that fits."""

    triple: str
    features: str
    emulator: tuple[str, ...]
    registers: dict[str, int]
    """The bytes that each takes in the state."""
    program: Callable[[dict[str, int]], str]
    """The assembly, given each register's address."""
    jump: str
    """It leaves for the label `{}`."""
    immediates: dict[str, tuple[Choice, ...]]
    left_out: str
    """What cannot be run alone: it needs a symbol, or an earlier instruction."""
    errata: str = "$^"
    """Where qemu 7.2 differs from the manual, and from the processors and later versions."""

    @property
    def addresses(self) -> dict[str, int]:
        found, next_free = {}, STATE + 32
        for name, size in self.registers.items():
            found[name] = next_free + -next_free % size
            next_free = found[name] + size
        return found


def between(low: int, high: int, step: int = 1) -> Choice:
    def choose(random: Random, size: int) -> int:
        values = range(low, high + 1, step)
        return random.choice(
            [values[0], values[-1], *(random.randrange(low, high + 1, step) for _ in "abcd")]
        )

    return choose


def signed(bits: int) -> Choice:
    return between(-1 << bits - 1, (1 << bits - 1) - 1)


def one_of(*values: int) -> Choice:
    return lambda random, size: random.choice(values)


def below_size(random: Random, size: int) -> int:
    return random.randrange(size)


def up_to_size(random: Random, size: int) -> int:
    return random.randrange(size) + 1


def lane(random: Random, size: int) -> int:
    return random.randrange(128 // size)


def _x86(at: dict[str, int]) -> str:
    def transfer(number: int, call: int) -> str:
        buffer = f"mov ${STATE}, %esi; mov ${SIZE}, %edx"
        return f"mov ${call}, %eax; mov ${number}, %edi; {buffer}; syscall"

    moves = [
        ("vmovdqu" if "mm" in name else "mov", f"%{name}", at[name])
        for name in at
        if name != "eflags"
    ]
    stack = f"mov ${STATE + 2 * SIZE}, %esp"
    return f"""
_start: {transfer(0, 0)}; test %eax, %eax; jnz 1f; mov $60, %eax; xor %edi, %edi; syscall
1: {stack}; mov {at["eflags"]}, %eax; and $0x8d5, %eax; push %rax; popf
{";".join(f"{move} {address}, {name}" for move, name, address in moves)}
jmp *{STATE}
taken: movb $1, {STATE + 8}
done: {";".join(f"{move} {name}, {address}" for move, name, address in moves)}
{stack}; pushf; pop %rax; mov %eax, {at["eflags"]}; {transfer(1, 1)}; jmp _start
"""


def _aarch64(at: dict[str, int]) -> str:
    def transfer(number: int, call: int) -> str:
        return f"mov x0, {number}; mov x1, {STATE}; mov x2, {SIZE}; mov x8, {call}; svc 0"

    places = [f"{name}, [x28, {at[name] - STATE}]" for name in at if name != "nzcv"]
    flags = f"w27, [x28, {at['nzcv'] - STATE}]"
    return f"""
_start: {transfer(0, 63)}; cbnz x0, 1f; mov x8, 93; svc 0
1: mov x28, {STATE}; ldr {flags}; msr nzcv, x27; {";".join(f"ldr {each}" for each in places)}
ldr x27, [x28]; br x27
taken: mov x27, 1; strb w27, [x28, 8]
done: {";".join(f"str {each}" for each in places)}
mrs x27, nzcv; str {flags}; {transfer(1, 64)}; b _start
"""


def _riscv(word: str) -> Callable[[dict[str, int]], str]:
    def transfer(number: int, call: int) -> str:
        return f"li a0, {number}; li a1, {STATE}; li a2, {SIZE}; li a7, {call}; ecall"

    def moves(verb: str, at: dict[str, int]) -> str:
        names = {name: f"f{verb}d" if name[0] == "f" else verb + word for name in at}
        return ";".join(f"{names[n]} {n.removesuffix('_d')}, {at[n] - STATE}(x31)" for n in at)

    return lambda at: (
        f"""
_start: {transfer(0, 63)}; bnez a0, 1f; li a7, 93; ecall
1: li x31, {STATE}; {moves("l", at)}; l{word} x30, 0(x31); jr x30
taken: li x30, 1; sb x30, 8(x31)
done: {moves("s", at)}; {transfer(1, 64)}; j _start
"""
    )


def _shifter(kinds: int) -> Choice:
    return lambda random, size: random.randrange(kinds) << 6 | random.randrange(size)


def _bit_mask(random: Random, size: int) -> int:
    period = random.choice([each for each in (2, 4, 8, 16, 32, 64) if each <= size])
    length = -2 * period & 63 | random.randrange(period - 1)
    return (period == 64) << 12 | random.randrange(period) << 6 | length


_BYTE, _NIBBLE, _OFFSET = between(0, 255), between(0, 15), between(-16, 16)
_ROUNDING = one_of(0, 1, 2, 3, 4, 7)
_RISCV_IMMEDIATES = {
    "Pseudo(Atomic|CmpXchg).*": (one_of(2, 7),),
    "PseudoCC.*IW": (between(0, 5), between(0, 31)),
    "PseudoCC.*": (between(0, 5), between(0, 31)),
    "F?[LS][BHWD]U?": (_OFFSET,),
    "F.*": (_ROUNDING,),
    "(S[LR][LA]|ROR)IW": (between(0, 31),),
    "(S[LR][LA]|ROR|B[A-Z]{3})I(_UW)?": (below_size,),
    "LUI": (between(0, 0xFFFFF),),
    "PseudoMovImm": (signed(32),),
    ".*": (signed(12),),
}


def _riscv_machine(bits: int) -> Machine:
    extensions = ["zba", "zbb", "zbc", "zbs", "zbkb", "zbkx", "zfa", "zfh", "zicond", "zabha"]
    other = (
        "RV32|UN?ZIP|FMVH|FMVP"
        if bits == 64
        else r"RV64|W$(?<![LS]W)(?<![_]W)|_UW|^[LS]D$|LWU|_LU?(_|$)|(AMO|LR_).*_?D|FMV_(D_X|X_D)"
    )
    return Machine(
        f"riscv{bits}",
        ",".join(f"+{each}" for each in ["m", "a", "f", "d", *extensions]),
        (f"qemu-riscv{bits}", "-cpu", f"rv{bits},zbkb=on,zbkx=on,Zfh=on"),
        {f"x{n}": bits // 8 for n in range(8, 18)} | {f"f{n}_d": 8 for n in range(8)},
        _riscv("d" if bits == 64 else "w"),
        "PseudoTAIL target-flags(riscv-call) &{}",
        _RISCV_IMMEDIATES,
        rf"^(SC_|AUIPC|Pseudo(L[LG]A|LI|MovAddr|Jump|Long)|FENCE|PREFETCH)|_Q|^F?[LS]Q|FPR64|{other}",
        "CTZW",
    )


MACHINES = {
    "x86_64": Machine(
        "x86_64",
        "+avx2,+fma,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,+pclmul,+crc32",
        ("qemu-x86_64", "-cpu", "max"),
        dict.fromkeys(["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp", "r8", "r9"], 8)
        | {"eflags": 4}
        | {f"ymm{n}": 32 for n in range(8)},
        _x86,
        "TAILJMPd64 &{}",
        {
            "(J|SET)CC.*|CMOV.*": (_NIBBLE,),
            "MOV64ri": (signed(64),),
            "MOV32ri64": (between(0, 0xFFFFFFFF),),
            r"V?PS(LL|RL|RA)\w+|V?PALIGNR.*": (between(0, 70),),
            "V?CMP[PS][SD].*": (between(0, 7),),
            r"(SH[LR]|SAR|RO[LR]|BT)\w+|.*(i8|SExti8|8[rm]?i|Locked)(_DB)?": (signed(8),),
            r".*16[rm]*i(16)?(_DB)?": (signed(16),),
            r"(LOCK_)?[A-Z]+(32|64)[rm]*i(32)?(_DB)?": (signed(32),),
            ".*": (_BYTE,),
        },
        r"^(SEH_|(PUSH|POP|LEA)32|REP_.*_32|ADJCALL|MOV32ImmS|MOV64ImmS)|_ND$|_EVEX$|Z(128|256)?[rm]",
        "BLSI",
    ),
    "aarch64": Machine(
        "aarch64",
        "+v8.6a,+fullfp16,+aes,+dotprod,+i8mm,+cssc",
        ("qemu-aarch64", "-cpu", "max"),
        {f"x{n}": 8 for n in range(8)} | {"nzcv": 4} | {f"q{n}": 16 for n in range(12)},
        _aarch64,
        "TCRETURNdi &{}, 0",
        {
            "(ADD|SUB)S?[WX]ri": (between(0, 4095), one_of(0, 12)),
            "(ADD|SUB)S?[WX]rs": (_shifter(3),),
            "(ADD|SUB)S?Xrx64": (one_of(24, 26, 56, 60),),
            "(ADD|SUB)S?[WX]rx": (lambda r, _: r.choice((0, 1, 2, 4, 5, 6)) << 3 | r.randrange(5),),
            "(ANDS?|ORR|EOR)[WX]ri": (_bit_mask,),
            r"\w+[WX]rs": (_shifter(4),),
            "F?CCM.*|F?CS.*|Bcc": (_NIBBLE,) * 3,
            "TBN?ZX": (between(32, 63),),
            "[SU]?BFM.*|EXTR.*|TBN?Z.*": (below_size,) * 2,
            "[SU]M(IN|AX)[WX]ri": (between(0, 127),),
            "MOV[KNZ][WX]i": (between(0, 0xFFFF), lambda r, size: r.randrange(0, size, 16)),
            "MOVi32imm": (signed(32),),
            "MOVi64imm": (signed(64),),
            r"\w+_msl": (_BYTE, one_of(264, 272)),
            r"(MOVI|MVNI|ORR|BIC)v\di\d+": (_BYTE, lambda r, size: r.randrange(0, size, 8)),
            r"MOVI\w+|FMOV([HSD]i|v\w+)": (_BYTE,),
            r"\w+_idx0": (one_of(0),),
            r"FMOV\w+High\w": (one_of(1),),
            r"(LD|ST)\w+ro[WX]": (one_of(0, 1),) * 2,
            r"(LD|ST)\w+ui": (between(0, 16),),
            r"(LD|ST)[RUPN]\w+": (_OFFSET,),
            r"\w+DOTlane\w+": (between(0, 3),),
            r"SQDM\w+Lv1i\d+_indexed": (lambda r, size: r.randrange(256 // size),),
            r"(LD|ST)\di\w+|DUP\w+|INS\w+|[SU]MOV\w+|\w+_indexed": (lane,) * 2,
            "EXTv8i8": (between(0, 7),),
            "EXTv16i8": (_NIBBLE,),
            r"FCVTZ\w+|[SU]CVTF\w+": (lambda r, size: r.randrange(min(size, 32)) + 1,),
            r"\w*(SHL|SLI)\w+": (below_size,),
            ".*": (up_to_size,),
        },
        r"^(SEH_|ADRP?$|ADJCALL|MOVaddr|LOADgot|JumpTable|LDR\w+l$|STL?XR|PRF|HINT|[DI][SM]B$|CLREX)",
        "FCVTZSh",
    ),
    "riscv64": _riscv_machine(64),
    "riscv32": _riscv_machine(32),
}
