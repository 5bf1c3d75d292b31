"""A YAML target with pairs over its registers, and with registers that calls preserve."""

import pytest

import mirkit
from mirkit.hooks.registers import RegisterHooks, reserved_registers
from mirkit.ir import MachineFunction
from mirkit.target.registry import find_target_in_file
from mirkit.testing.fuzz import generate

TARGET = """
version: 1
name: toy
registers:
  R{n}: {numbers: [0, 10], bits: 32, feature: words}
  R11: {bits: 32, reserved: true}
  P{n}: {numbers: [0, 5], bits: 64, parts: {lo: "R{2n}", hi: "R{2n+1}"}}
callee-saved: [R5, P3]
classes:
  GPR: {registers: ["R{n}", R11], store: SW, load: LW}
  PAIR: {registers: ["P{n}"], store: SD, load: LD}
opcodes:
  LI: {defs: [GPR], uses: [imm], is: [rematerializable]}
  ADD: {defs: [GPR], uses: [GPR, GPR], tied: {1: 0}, is: [commutable]}
  MUL: {defs: [PAIR], uses: [GPR, GPR], early-clobber: [0]}
  CALL: {uses: [any], is: [call]}
  BNZ: {uses: [GPR, block], is: [branch]}
  JMP: {uses: [block], is: [jump]}
  RET: {is: [return]}
"""


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load_target(text=TARGET, features=""):
        write("toy.yaml", text)
        return find_target_in_file("toy.yaml", features=features)

    return load_target


def names(target, registers):
    return set(map(target.register_name, registers))


def test_a_pair_overlaps_its_halves(load):
    target = load()
    assert names(target, target.aliases(target.register("p2"))) == {"p2", "r4", "r5"}
    assert target.subreg(target.register("p2"), target.subreg_index("hi")) == target.register("r5")


def test_pairs_may_overlap_each_other(load):
    target = load(TARGET.replace("{2n}", "{n}").replace("{2n+1}", "{n+1}"))
    assert names(target, target.superregs(target.register("r3"))) == {"p2", "p3"}


def test_a_pair_is_reserved_with_either_half(load):
    target = load(features="+words-9")
    assert names(target, reserved_registers(MachineFunction("f", target))) == {
        *("r9", "r10", "r11", "p4", "p5")
    }


def test_a_call_preserves_the_saved_registers(load):
    target = load()
    saved = target.hooks(RegisterHooks).callee_saved_registers(MachineFunction("f", target))
    assert names(target, saved) == {"r5", "p3"}
    assert names(target, target.register_mask("csr").preserved) == {"r5", "r6", "r7", "p3"}
    lines = "%0:pair = MUL $r0, $r1", "CALL &g, csr", "$p0 = COPY %0", "RET implicit $p0"
    body = "".join(f"    {line}\n" for line in ("liveins: $r0, $r1", *lines))
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}"
    module = mirkit.loads(text, target_file="toy.yaml")
    mirkit.run_passes(module, ["greedy", "virtregrewriter"], verify=True)
    assert "$p3 = MUL" in str(module["f"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bits: 64", "bits: 32", "'R0' has 32 bits, but this part has 16"),
        ("{2n+1}", "{2n}", "'P0' has one register as two parts"),
        ("callee-saved", "  Q: {bits: 128, parts: {a: P0, b: P1}}\ncallee-saved", "'P0' has parts"),
        ("[R5, P3]", "[R55]", "unknown register 'R55'"),
    ],
)
def test_mistakes(load, old, new, message):
    with pytest.raises(mirkit.MirkitError, match=rf"toy.yaml:\d+:\d+: error: {message}"):
        load(TARGET.replace(old, new))


def test_it_is_fuzzed_from_its_file(load, mirkit):
    load()
    passes = "livevars,phi-node-elimination,twoaddressinstruction,register-coalescer,regalloc"
    ran = mirkit("fuzz", passes, "--target-file", "toy.yaml", "--count", "12")
    assert (ran.out, ran.err) == ("12 of 12 functions proved\n", "")


def test_what_fuzzing_lacks_is_named(load):
    target = load(TARGET.replace("is: [jump]", "is: [side-effects]"))
    with pytest.raises(mirkit.Unsupported, match="cannot generate functions for toy"):
        generate(target, 0, ssa=True)
