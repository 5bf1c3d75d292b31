from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "match_common_kernel_patterns.py"
FOUND = "Kernel with forced retry: k\n"
LOAD = "%v:_(s32) = G_LOAD %p(p0) :: (load (s32))"


def kernel(cases, *, load_in_loop=True, after_case=lambda n: "%bb.1", source=LOAD):
    """A chain of compares. Block 2n + 2 tests for case n, and the next block is that case."""
    lines = ["bb.0:", "%p:_(p0) = COPY $x0", "" if load_in_loop else source, "bb.1:"]
    lines += [source if load_in_loop else "", "%op:_(s8) = G_TRUNC %v"]
    for n in range(cases):
        lines += [f"bb.{2 * n + 2}:", f"%k{n}:_(s8) = G_CONSTANT i8 {n}"]
        lines += [
            f"%c{n}:_(s1) = G_ICMP intpred(ne), %op(s8), %k{n}",
            f"G_BRCOND %c{n}(s1), %bb.{2 * n + 4}",
        ]
        lines += [
            f"bb.{2 * n + 3}:",
            f"G_STORE %k{n}(s8), %p(p0) :: (store (s8))",
            f"G_BR {after_case(n)}",
        ]
    lines += [f"bb.{2 * cases + 2}:", "RET_ReallyLR"]
    return "---\nname: k\nbody: |\n" + "".join(f"  {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(kernel(18), FOUND, id="interpreter"),
        pytest.param(kernel(17), "", id="too few cases"),
        pytest.param(kernel(1), "", id="ordinary loop"),
        pytest.param(kernel(30, after_case=lambda n: "%bb.62"), "", id="switch outside a loop"),
        pytest.param(kernel(30, after_case=lambda n: "%bb.62" if n % 2 else "%bb.1"), "", id="half leave"),
        pytest.param(kernel(30, load_in_loop=False), "", id="loaded once"),
        pytest.param(kernel(30, source="%v:_(s32) = COPY $w1"), "", id="not loaded"),
        pytest.param(kernel(30, after_case=lambda n: f"%bb.{2 * n + 4}" if n < 29 else "%bb.1"), "", id="separate ifs"),
    ],
)  # fmt: skip
def test_recognises_only_interpreters(mirkit, write, text, expected):
    write("k.mir", text)
    ran = mirkit(
        "llc",
        "-mtriple=aarch64",
        f"--plugin={EXAMPLE}",
        "-run-pass=match-common-kernel-patterns",
        "k.mir",
    )
    assert (ran.status, ran.err) == (0, expected)
