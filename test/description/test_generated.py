from pathlib import Path

import pytest

import mirkit
from mirkit.description.storage import pack_tables, read_tables
from mirkit.hooks.two_address import TwoAddress
from mirkit.target import Architecture
from mirkit.target.registry import find_target_in_file
from mirkit.targets import aarch64

TEXT = """
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0
    %0:gpr64 = COPY $x0
    %1:gpr64 = MADDXrrr %0, %0, %0
    $x0 = COPY %1
    RET_ReallyLR implicit $x0
"""


@pytest.fixture(scope="module")
def tables():
    return read_tables(str(Path(aarch64.__file__).with_name("aarch64.description")))


@pytest.fixture(scope="module")
def released(tables, tmp_path_factory):
    """As the first release wrote it: with neither constants nor scheduling models."""
    kept = {name: table for name, table in tables.items() if "schedule" not in name}
    del kept["processor_models"]
    kept["facts"] = {key: value for key, value in kept["facts"].items() if key != "constants"}
    path = tmp_path_factory.mktemp("released") / "fork.description"
    path.write_bytes(pack_tables(kept, ""))
    return str(path)


def test_a_released_description_works_like_todays(released):
    texts = []
    for file in released, "":
        module = mirkit.loads(TEXT, triple="aarch64", cpu="cortex-a53", target_file=file)
        assert module.target.schedule_model().schedule("MADDXrrr").latency == 4
        mirkit.run_passes(module, ["greedy", "virtregrewriter"], verify=True)
        texts.append(str(module["f"]))
    assert texts[0] == texts[1] and "$x0 = MADDXrrr" in texts[0]


def test_hooks_cannot_take_their_constants_from_a_released_description(released):
    with pytest.raises(mirkit.Unsupported, match="names no constants"):
        _ = Architecture("aarch64", "", (), file=released).constants


def test_a_description_with_other_constants_than_its_hooks_is_refused(tables, tmp_path):
    constants = tables["facts"]["constants"] | {"OPERAND_SHIFT_MSL": 99}
    path = tmp_path / "later.description"
    path.write_bytes(pack_tables({"facts": {"constants": constants}}, ""))
    with pytest.raises(mirkit.Unsupported, match="OPERAND_SHIFT_MSL is 99"):
        find_target_in_file(str(path), "aarch64")


@pytest.mark.parametrize(("opcode", "is_unfolded"), [("ADDPDrm", True), ("ADDSDrm_Int", False)])
def test_a_load_of_less_than_the_register_is_not_unfolded(opcode, is_unfolded):
    body = f"%1:vr128 = {opcode} undef %0:vr128, $rdi, 1, $noreg, 0, $noreg, implicit $mxcsr"
    function = mirkit.loads(f"name: f\nbody: |\n  bb.0:\n    {body}\n", triple="x86_64")["f"]
    code = function.target.hooks(TwoAddress).unfolded(function.blocks[0].first)
    assert (code is not None) == is_unfolded
