from pathlib import Path

import pytest

import mirkit
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.errors import MirkitError
from mirkit.target import find_target

ROOT = Path(__file__).parents[2]
KERNEL = ROOT / "examples/amdil-kernel.mir"
TOY = """\
version: 1
name: toy
registers:
  D{n}: {numbers: [0, 1], bits: 64, parts: {lo: "L{n}", hi: "H{n}"}}
  FLAGS: {bits: 8, reserved: true}
classes:
  Low: {registers: ["L{n}"]}
  Word: {registers: ["L{n}", "H{n}"], store: ST, load: LD}
  Pair: {registers: ["D{n}"]}
opcodes:
  ADD: {defs: [Word], uses: [Word, Low], tied: {1: 0}, implicit-defs: [FLAGS]}
  RET: {is: [return]}
"""
CODE = """\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $h0, $l1
    %0:word = COPY $h0
    %1:low = COPY $l1
  bb.1:
    %0:word = ADD %0, %1, implicit-def dead $flags
    RET implicit %0
"""


def toy(tmp_path, text=TOY):
    path = tmp_path / "toy.yaml"
    path.write_bytes(text.encode())
    return mirkit.loads(CODE, target_file=str(path)).functions[0]


def test_a_vector_overlaps_its_four_scalars_and_no_others():
    target = find_target("amdil")
    aliases = map(target.register_name, target.aliases(target.register("r1001")))
    assert set(aliases) == {"r1001", "rx1001", "ry1001", "rz1001", "rw1001"}


@pytest.mark.parametrize(
    ("cpu", "features", "vectors"),
    [("", "", 64), ("caicos", "", 1), ("caicos", "+vectors-3", 3), ("", "+vectors-2", 2)],
)
def test_a_feature_counts_the_registers(cpu, features, vectors):
    function = mirkit.load(KERNEL, triple="amdil", cpu=cpu, features=features).functions[0]
    target, orders = function.target, AllocationOrders(function)
    scalars = [target.register_name(reg) for reg in orders[target.register_class("gpri32")]]
    assert scalars == [f"r{lane}{1000 + n}" for n in range(vectors) for lane in "xyzw"]


def test_classes_relate_by_their_members_and_parts(tmp_path):
    target = toy(tmp_path).target
    low, word, pair = map(target.register_class, ("low", "word", "pair"))
    lo, hi = map(target.subreg_index, ("lo", "hi"))
    assert target.common_subclass(word, low) is low
    assert target.common_subclass(word, pair) is None
    assert [target.subreg_class(pair, index) for index in (lo, hi)] == [low, word]
    assert [target.matching_superclass(pair, low, index) for index in (lo, hi)] == [pair, None]
    assert target.subclass_with_subreg(word, lo) is None


@pytest.mark.parametrize(
    "text", [TOY, "\ufeff" + TOY.replace("\n", "\r\n"), TOY.rstrip(), TOY.replace(" ", "\u00a0")]
)
def test_a_subclass_spills_with_the_opcodes_of_its_superclass(tmp_path, text):
    function = toy(tmp_path, text)
    mirkit.run_passes(function, "regallocfast", verify=True, validate=True)
    opcodes = [instr.opcode.name for instr in function.instructions()]
    assert (opcodes.count("ST"), opcodes.count("LD")) == (2, 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", r"1:10: .* of version 1"),
        ("name: toy\n", "", r"1:1: .* 'name' is missing"),
        ("bits: 64", "bitz: 64", r"4:27: .* did you mean 'bits'"),
        ("bits: 64", "bits: 24", r"24 bits do not split"),
        ("[0, 1]", "[1, 0]", r"4:19: .* expected \[first, last\]"),
        ('hi: "H{n}"', 'hi: "L{n}"', r"'D0' has one register as two parts"),
        ('["D{n}"]', '["D{n}", FLAGS]', r"all of one size"),
        ("[Word, Low]", "[Word, Lo]", r"did you mean 'Low'"),
        ("{1: 0}", "{0: 1}", r"operand 1 does not fit here; those that do: 0"),
        ("RET:", "COPY:", r"'COPY' is already defined"),
        ("[return]", "[jump]", r"last operand of a jump"),
        ("  Pair", "\tPair", r"9:1: .* not valid YAML"),
        (TOY, "", r"is empty"),
    ],
)
def test_a_mistake_is_pointed_at(tmp_path, old, new, message):
    with pytest.raises(MirkitError, match=message):
        toy(tmp_path, TOY.replace(old, new))


def test_a_generated_description_keeps_its_targets_hooks():
    path = str(ROOT / "targets/riscv/riscv.description")
    text = "name: f\nbody: |\n  bb.0:\n    PseudoRET\n"
    function = mirkit.loads(text, triple="riscv64", target_file=path).functions[0]
    assert function.target.register("x2") in AllocationOrders(function).reserved
