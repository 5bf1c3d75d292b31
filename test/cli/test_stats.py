import json

TARGET = ["--mtriple", "amdgcn", "--mcpu", "gfx900"]
VIRTUAL = """\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0_vgpr1
    %0:vreg_128 = GLOBAL_LOAD_DWORDX4 $vgpr0_vgpr1, 0, 0, implicit $exec
    %1:vgpr_32 = V_ADD_U32_e32 %0.sub0, %0.sub1, implicit $exec
    %2:vreg_64 = IMPLICIT_DEF
    GLOBAL_STORE_DWORD %2, %1, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %0.sub3
"""
ALLOCATED = """\
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 1, alignment: 1 }
  - { id: 1, type: spill-slot, size: 4, alignment: 4 }
body: |
  bb.0:
    liveins: $vgpr0, $sgpr9
    SI_SPILL_V32_SAVE $vgpr0, %stack.1, $sgpr9, 0, implicit $exec :: (store (s32), addrspace 5)
    $vgpr40 = SI_SPILL_V32_RESTORE %stack.1, $sgpr9, 0, implicit $exec :: (load (s32), addrspace 5)
    $vgpr1 = COPY $vgpr40
    $vcc = S_MOV_B64 0
    S_ENDPGM 0, implicit $vgpr1, implicit $vgpr40
"""


def figures(mirkit, write, text, *target):
    write("f.mir", text)
    report = json.loads(mirkit("stats", "f.mir", "--json", *target).out)
    assert report["version"] == 1
    return report["files"][0]["functions"]["f"]


def test_dead_lanes_do_not_count_toward_the_peak(mirkit, write):
    found = figures(mirkit, write, VIRTUAL, *TARGET)
    assert found["pressure"] == {"SGPRs": 0, "VGPRs": 4, "AGPRs": 0}
    assert (found["registers"], found["occupancy"]) == (None, None)


def test_an_allocated_function_is_counted_as_llc_counts(mirkit, write):
    # 41 VGPRs round up to 44, of which 256 hold five. VCC and XNACK_MASK add four SGPRs.
    assert figures(mirkit, write, ALLOCATED, *TARGET) == {
        "registers": {"SGPRs": 14, "VGPRs": 41, "AGPRs": 0},
        "pressure": {"SGPRs": 1, "VGPRs": 2, "AGPRs": 0},
        "spills": 1,
        "reloads": 1,
        "copies": 1,
        "scratch_bytes": 8,
        "occupancy": 5,
    }


def test_views_of_one_register_count_once(mirkit, write):
    text = "name: f\nbody: |\n  bb.0:\n    $eax = MOV32ri 1\n    $al = COPY $r9b\n    RET 0\n"
    assert figures(mirkit, write, text, "-mtriple=x86_64")["registers"]["GPRs"] == 2


def test_two_files_are_compared_side_by_side(mirkit, write):
    write("a.mir", ALLOCATED)
    write("b.mir", ALLOCATED.replace("vgpr40", "vgpr2") + "---\nname: '[b]g'\nbody: |\n  bb.0:\n")
    table = mirkit("stats", "a.mir", "b.mir", *TARGET).out
    assert "41 -> 3 (-38)" in table
    assert "5 -> 10 (+5)" in table
    assert "[b]g" in table


def test_a_missing_file_is_named(mirkit):
    result = mirkit("stats", "none.mir", *TARGET)
    assert (result.status, "cannot read 'none.mir'" in result.err) == (1, True)
