"""The legaliser keeps what a function computes, also where llc's does not."""

import random
import runpy
from pathlib import Path

import pytest

import mirkit

GENERATOR = runpy.run_path(str(Path(__file__).parents[4] / "tools" / "legalizer" / "functions.py"))
MACHINES = {
    "riscv64": ("x10", "x11", "PseudoRET"),
    "aarch64": ("x0", "x1", "RET_ReallyLR"),
    "x86_64": ("rdi", "rax", "RET 0,"),
}


def verdict_on(text, **target):
    after = mirkit.loads(text, **target)
    mirkit.run_passes(after, "legalizer", verify=True)
    (verdict,) = mirkit.validate(mirkit.loads(text, **target), after, budget=20_000)
    return verdict


@pytest.mark.parametrize(
    ("triple", "body"),
    [
        ("riscv64", "%d:_(s64) = G_ROTL %x, %x"),
        ("riscv64", "%d:_(s64) = G_BSWAP %x"),
        ("riscv64", "%a:_(s32) = G_TRUNC %x; %b:_(s32) = nuw nsw G_ADD %a, %a; %d:_(s64) = G_SEXT %b"),
        ("aarch64", "%a:_(s8) = G_TRUNC %x; %b:_(s8) = nsw G_MUL %a, %a; %d:_(s64) = G_SEXT %b"),
        ("riscv64", "%d:_(s64) = G_ZEXTLOAD %p :: (load (s1))"),
        ("riscv64", "%a:_(s24) = G_TRUNC %x; %b:_(s24) = G_BITREVERSE %a; %d:_(s64) = G_ZEXT %b"),
        ("riscv64", "%a:_(s13) = G_TRUNC %x; %b:_(s13) = G_BITREVERSE %a; %d:_(s64) = G_ZEXT %b"),
        ("x86_64", "%a:_(s24) = G_TRUNC %x; G_STORE %a, %p :: (store (s24)); %d:_(s64) = COPY %x"),
        ("x86_64", "G_STORE %x, %p :: (store (s8)); %d:_(s64) = COPY %x"),
        ("aarch64", "%a:_(s16) = G_TRUNC %x; %b:_(s128) = G_FPTOUI_SAT %a; %c:_(s64), %d:_(s64) = G_UNMERGE_VALUES %b"),
        ("aarch64", "%a:_(<4 x s16>) = G_BITCAST %x; %b:_(<4 x s16>), %c:_(<4 x s1>) = G_SMULO %a, %a; %e:_(<4 x s16>) = G_SEXT %c; %d:_(s64) = G_BITCAST %e"),
        ("aarch64", "%a:_(<2 x s64>) = G_LOAD %p :: (load (<2 x s64>)); %b:_(<2 x s64>) = G_BUILD_VECTOR %x, %x; %c:_(<2 x s64>) = G_ABDU %a, %b; %e:_(s64), %d:_(s64) = G_UNMERGE_VALUES %c"),
    ],
)  # fmt: skip
def test_where_llc_is_wrong(triple, body):
    address, value, back = MACHINES[triple]
    lines = [f"liveins: ${address}, ${value}", f"%p:_(p0) = COPY ${address}"]
    lines += [f"%x:_(s64) = COPY ${value}", *body.split("; "), f"${value} = COPY %d"]
    text = "\n    ".join(["name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:", *lines])
    verdict = verdict_on(f"{text}\n    {back} implicit ${value}\n", triple=triple)
    assert verdict.outcome.name != "REFUTED", verdict


@pytest.mark.parametrize("name", ["riscv", "aarch64", "x86"])
def test_random_functions(name):
    """Products and quotients are left out, since they take the solver long."""
    rng, proved = random.Random(7), 0
    only = "^(ADD|SUB|AND|OR|XOR|SHL|ASHR|.MIN|ABS|.ADDO|.SUBE|.ADDSAT|SELECT|ICMP|.EXT|SHAPES)$"
    for _ in range(15):
        machine = rng.choice(GENERATOR["MACHINES"][name])
        text = GENERATOR["Writer"](rng, machine, only).function("f")
        try:
            verdict = verdict_on(text, triple=machine.triple, features=machine.features)
        except mirkit.MirkitError as error:
            assert error.message.startswith("unable to legalize"), text
            continue
        assert verdict.outcome.name != "REFUTED", f"{verdict}\n{text}"
        proved += bool(verdict)
    assert proved >= 3
