"""X86 functions in SSA form that can be made at any size, each extreme in one way.

A shape yields the lines between the entry and the return, about `size` instructions in all.
"""

from collections.abc import Callable, Iterator

Shape = Callable[[int], Iterator[str]]

TRIPLE = "x86_64"
ENTRY = [
    "bb.0:",
    "liveins: $rdi",
    "%p:gr64 = COPY $rdi",
    "%v0:gr64 = MOV64rm %p, 1, $noreg, 0, $noreg",
]
GENERIC_ENTRY = [*ENTRY[:2], "%p:_(p0) = COPY $rdi", "%v0:_(s64) = G_LOAD %p :: (load (s64))"]
FLAGS = "implicit-def dead $eflags"


def store(reg: str) -> str:
    return f"MOV64mr %p, 1, $noreg, 0, $noreg, {reg}"


def load(reg: str, place: int) -> str:
    return f"{reg}:gr64 = MOV64rm %p, 1, $noreg, {8 * place}, $noreg"


def branch_if_seven(reg: str, block: int) -> tuple[str, str]:
    return f"CMP64ri32 {reg}, 7, implicit-def $eflags", f"JCC_1 %bb.{block}, 4, implicit $eflags"


def one_long_block(size: int) -> Iterator[str]:
    for n in range(size // 3):
        yield f"%c{n}:gr64 = COPY %v{n}"
        yield f"%v{n + 1}:gr64 = XOR64ri32 %c{n}, {n}, {FLAGS}"
        yield store(f"%v{n + n % 2}")


def many_blocks(size: int) -> Iterator[str]:
    for n in range(size // 5):
        yield from branch_if_seven(f"%v{n}", 2 * n + 2)
        yield from (
            f"bb.{2 * n + 1}:",
            f"%t{n}:gr64 = XOR64ri32 %v{n}, {n}, {FLAGS}",
            f"bb.{2 * n + 2}:",
        )
        yield f"%v{n + 1}:gr64 = PHI %v{n}, %bb.{2 * n}, %t{n}, %bb.{2 * n + 1}"
        yield store(f"%v{n + 1}")


def many_copies(size: int) -> Iterator[str]:
    for n in range(size // 2):
        yield from (f"%c{n}:gr64 = COPY %v0", store(f"%c{n}"))


def one_wide_phi(size: int) -> Iterator[str]:
    last = size // 3
    for n in range(last):
        yield load(f"%v{n + 1}", n)
        if n + 1 < last:
            yield from branch_if_seven(f"%v{n + 1}", last)
        yield f"bb.{n + 1}:"
    yield "%all:gr64 = PHI " + ", ".join(f"%v{n + 1}, %bb.{n}" for n in range(last))
    yield store("%all")


def diamonds(size: int) -> Iterator[str]:
    """Both arms of each update one register."""
    for n in range(size // 5):
        left, right, join = 3 * n + 1, 3 * n + 2, 3 * n + 3
        yield f"JCC_1 %bb.{right}, 4, implicit undef $eflags"
        yield from (f"bb.{left}:", f"%l{n}:gr64 = ADD64ri32 %v{n}, 1, {FLAGS}", f"JMP_1 %bb.{join}")
        yield from (f"bb.{right}:", f"%r{n}:gr64 = XOR64ri32 %v{n}, {n}, {FLAGS}", f"bb.{join}:")
        yield f"%v{n + 1}:gr64 = PHI %l{n}, %bb.{left}, %r{n}, %bb.{right}"
    yield store(f"%v{size // 5}")


def forty_live(size: int) -> Iterator[str]:
    yield from (load(f"%v{n}", n) for n in range(1, 40))
    for n in range(size):
        yield f"%v{n + 40}:gr64 = ADD64rr %v{n}, %v{n + 1 + 7 * n % 39}, {FLAGS}"
    yield from (store(f"%v{size + n}") for n in range(40))


def nested_loops(size: int) -> Iterator[str]:
    """One value goes through every header, and comes back through every latch."""
    depth = size // 5
    for n in range(depth):
        latch = 2 * depth - n
        yield from (f"bb.{n + 1}:", f"%v{n + 1}:gr64 = PHI %v{n}, %bb.{n}, %w{n}, %bb.{latch}")
        yield store(f"%v{n + 1}")
    for n in reversed(range(depth)):
        inner = f"%w{n + 1}" if n + 1 < depth else f"%v{depth}"
        yield from (f"bb.{2 * depth - n}:", f"%w{n}:gr64 = ADD64ri32 {inner}, 1, {FLAGS}")
        yield from branch_if_seven(f"%w{n}", n + 1)
    yield from (f"bb.{2 * depth + 1}:", store("%w0"))


def phis_in_a_loop(size: int) -> Iterator[str]:
    values = range(size // 3)
    yield from (load(f"%a{n}", n) for n in values)
    yield "bb.1:"
    yield from (f"%b{n}:gr64 = PHI %a{n}, %bb.0, %c{n}, %bb.1" for n in values)
    yield from (f"%c{n}:gr64 = ADD64ri32 %b{n}, {n}, {FLAGS}" for n in values)
    yield from (*branch_if_seven("%c0", 1), "bb.2:", store("%c1"))


def one_switch(size: int) -> Iterator[str]:
    cases = range(2, size // 4)
    yield "bb.1:"
    yield "successors: " + ", ".join(f"%bb.{n}" for n in cases)
    yield "JMP64r %v0"
    for n in cases:
        yield from (f"bb.{n}:", load(f"%a{n}", n), f"%b{n}:gr64 = XOR64ri32 %a{n}, {n}, {FLAGS}")
        yield from (store(f"%b{n}"), f"JMP_1 %bb.{size // 4}")
    yield f"bb.{size // 4}:"
    yield "%all:gr64 = PHI " + ", ".join(f"%b{n}, %bb.{n}" for n in cases)
    yield store("%all")


def odd_widths(size: int) -> Iterator[str]:
    """Each product is widened."""
    for n in range(size // 4):
        yield from (f"%t{n}:_(s24) = G_TRUNC %v{n}", f"%m{n}:_(s24) = G_MUL %t{n}, %t{n}")
        yield from (f"%w{n}:_(s64) = G_ZEXT %m{n}", f"%v{n + 1}:_(s64) = G_XOR %w{n}, %v{n}")
    yield f"G_STORE %v{size // 4}, %p :: (store (s64))"


def generic_blocks(size: int) -> Iterator[str]:
    for n in range(size // 4):
        yield from (f"%c{n}:_(s1) = G_TRUNC %v{n}", f"G_BRCOND %c{n}, %bb.{2 * n + 2}")
        yield from (f"bb.{2 * n + 1}:", f"%t{n}:_(s64) = G_XOR %v{n}, %v0", f"bb.{2 * n + 2}:")
        yield f"%v{n + 1}:_(s64) = G_PHI %v{n}, %bb.{2 * n}, %t{n}, %bb.{2 * n + 1}"
    yield f"G_STORE %v{size // 4}, %p :: (store (s64))"


def generic_phis(size: int) -> Iterator[str]:
    """Each PHI of one loop is widened."""
    values = range(size // 2)
    yield from ("%t:_(s24) = G_TRUNC %v0", "%q:_(s1) = G_TRUNC %v0", "bb.1:")
    yield from (f"%b{n}:_(s24) = G_PHI %t, %bb.0, %c{n}, %bb.1" for n in values)
    yield from (f"%c{n}:_(s24) = G_XOR %b{n}, %b{values[n - 1]}" for n in values)
    yield from ("G_BRCOND %q, %bb.1", "bb.2:", "%z:_(s64) = G_ZEXT %c0")
    yield "G_STORE %z, %p :: (store (s64))"


SELECTED: list[Shape] = [one_long_block, many_blocks, many_copies, one_wide_phi, diamonds]
SELECTED += [forty_live, nested_loops, phis_in_a_loop, one_switch]
GENERIC: list[Shape] = [odd_widths, generic_blocks, generic_phis]


def text_of(shape: Shape, size: int) -> str:
    lines = [*(GENERIC_ENTRY if shape in GENERIC else ENTRY), *shape(size), "RET 0"]
    body = "".join(f"  {line}\n" if line.startswith("bb.") else f"    {line}\n" for line in lines)
    return f"name: f\ntracksRegLiveness: true\nbody: |\n{body}"
