import pytest

import mirkit
from mirkit.errors import Unsupported
from mirkit.hooks.spills import Spills

# What llc 22's regallocfast writes for each class.
OPCODES = [
    ("amdgcn gfx900 ", "sreg_64", "SI_SPILL_S64_SAVE SI_SPILL_S64_RESTORE sgpr-spill"),
    ("amdgcn gfx900 ", "vreg_96", "SI_SPILL_V96_SAVE SI_SPILL_V96_RESTORE default"),
    ("amdgcn gfx908 ", "agpr_32", "SI_SPILL_AV32_SAVE SI_SPILL_AV32_RESTORE default"),
    ("riscv32  ", "gpr", "SW LW default"),
    ("riscv64  +v", "vrm2", "VS2R_V VL2RE8_V scalable-vector"),
    ("riscv64  +v", "vrn3m2", "PseudoVSPILL3_M2 PseudoVRELOAD3_M2 scalable-vector"),
    ("aarch64  ", "gpr64sp", "STRXui LDRXui default"),
    ("aarch64  +sve", "zpr2", "STR_ZZXI LDR_ZZXI scalable-vector"),
    ("x86_64  ", "gr8_abcd_h", "MOV8mr_NOREX MOV8rm_NOREX default"),
    ("x86_64  ", "fr64", "MOVSDmr MOVSDrm_alt default"),
    ("x86_64  +avx512f", "vr256x", "VMOVUPSZ256mr_NOVLX VMOVUPSZ256rm_NOVLX default"),
    ("amdil  ", "gprv4f32", "SPILL_v4f32 RELOAD_v4f32 default"),
]


def spill(machine, class_name):
    triple, cpu, features = machine.split(" ")
    text = "name: f\nbody: |\n  bb.0:\n"
    function = mirkit.loads(text, triple=triple, cpu=cpu, features=features).functions[0]
    spills, rc = function.target.hooks(Spills), function.target.register_class(class_name)
    block, reg, slot = function.blocks[0], rc.registers[0], spills.create_slot(function, rc)
    store = spills.store(block, None, reg, True, slot, rc)
    return spills, store, spills.reload(block, None, reg, slot, rc), (reg, slot)


@pytest.mark.parametrize(("machine", "class_name", "expected"), OPCODES)
def test_spills_are_llcs_and_are_recognised(machine, class_name, expected):
    spills, store, load, access = spill(machine, class_name)
    assert [store.opcode.name, load.opcode.name, access[1].stack_id] == expected.split()
    # llc knows no tuple of vectors when it sees one loaded.
    access = None if class_name in ("vrn3m2", "zpr2") else access
    assert (spills.stack_store(store), spills.stack_load(load)) == (access, access)
    assert (spills.stack_load(store), spills.stack_store(load)) == (None, None)


def test_a_class_without_spill_code_is_refused_by_name():
    with pytest.raises(Unsupported, match="class segment_reg cannot be spilled"):
        spill("x86_64  ", "segment_reg")
