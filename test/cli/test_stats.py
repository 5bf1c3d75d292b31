import json

import pytest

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


def traffic(spills, spill_bytes, reloads, reload_bytes):
    stored = {"spills": spills, "spill_bytes": spill_bytes}
    return stored | {"reloads": reloads, "reload_bytes": reload_bytes}


def lowered(*lines, info=""):
    """A function whose frame has two spill slots and a variable."""
    slots = "".join(f"  - {{ id: {n}, type: spill-slot, size: 8 }}\n" for n in range(2))
    head = f"name: f\n{info}stack:\n{slots}  - {{ id: 2, size: 8 }}\nbody: |\n  bb.0:\n"
    return head + "".join(f"    {line}\n" for line in lines)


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
        "inputs": {},
        "spills_by_file": {"VGPRs": traffic(1, 4, 1, 4)},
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


@pytest.mark.parametrize(
    ("triple", "lines", "expected"),
    [
        (
            "riscv64 -mattr=+f",
            [
                "SD $x10, $x2, 8 :: (store (s64) into %stack.0)",
                "FSW $f10_f, $x2, 0 :: (store (s32) into %stack.1)",
                "SD $x10, $x2, 16 :: (store (s64) into %stack.2)",
                "$x11 = LD $x2, 8 :: (load (s64) from %stack.0)",
                "$x12 = LD $x2, 8 :: (load (s64) from %stack.0)",
            ],
            {"GPRs": traffic(1, 8, 2, 16), "FPRs": traffic(1, 4, 0, 0)},
        ),
        (
            "aarch64",
            ["STPDi $d8, $d9, $sp, 0 :: (store (s64) into %stack.0), (store (s64) into %stack.1)"],
            {"FPRs": traffic(1, 16, 0, 0)},
        ),
        (
            "x86_64",
            [
                "MOV64mr $rsp, 1, $noreg, 8, $noreg, $rax :: (store (s64) into %stack.0)",
                "$xmm0 = CVTSI642SDrm $rsp, 1, $noreg, 8, $noreg, implicit $mxcsr :: (load (s64) from %stack.0)",
            ],
            {"GPRs": traffic(1, 8, 1, 8)},
        ),
    ],
)
def test_spills_are_counted_after_frame_lowering(mirkit, write, triple, lines, expected):
    found = figures(mirkit, write, lowered(*lines), *f"-mtriple={triple}".split())
    assert found["spills_by_file"] == expected
    assert found["spills"] == sum(each["spills"] for each in expected.values())


def test_sgprs_that_go_to_lanes_are_spills_and_other_lane_moves_are_not(mirkit, write):
    text = lowered(
        "$vgpr5 = SI_SPILL_S32_TO_VGPR $sgpr8, 0, $vgpr5",
        "$vgpr5 = V_WRITELANE_B32 $sgpr9, 1, $vgpr5",
        "$vgpr6 = V_WRITELANE_B32 $sgpr9, 1, $vgpr6",
        "$sgpr9 = V_READLANE_B32 $vgpr5, 1",
        "BUFFER_STORE_DWORD_OFFSET $vgpr1, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 4, 0, 0, implicit $exec :: (store (s32) into %stack.0, addrspace 5)",
        info="machineFunctionInfo: {hasSpilledSGPRs: true, wwmReservedRegs: ['$vgpr5']}\n",
    )
    expected = {"SGPRs": traffic(2, 8, 1, 4), "VGPRs": traffic(1, 4, 0, 0)}
    assert figures(mirkit, write, text, *TARGET)["spills_by_file"] == expected
    rows = [line.split() for line in mirkit("stats", "f.mir", *TARGET).out.splitlines()]
    assert rows[-2:] == [["f", "SGPRs", "2", "8", "1", "4"], ["f", "VGPRs", "1", "4", "0", "0"]]


@pytest.mark.parametrize(
    ("convention", "info", "live_in", "waves"),
    [
        # 256 VGPRs hold six waves of 40.
        ("amdgpu_ps", "numWaveDispatchVGPRs: 40", "$vgpr0", 6),
        ("amdgpu_ps", "", "$vgpr0, $vgpr39", 6),
        ("", "", "$vgpr0, $vgpr39", 10),
    ],
)
def test_a_shader_takes_its_inputs_read_or_not(mirkit, write, convention, info, live_in, waves):
    module = f"--- |\n  define {convention} void @f() {{ ret void }}\n...\n---\n"
    head = f"name: f\ntracksRegLiveness: true\nmachineFunctionInfo: {{{info}}}\n"
    body = f"body: |\n  bb.0:\n    liveins: {live_in}\n    S_ENDPGM 0, implicit $vgpr0\n"
    found = figures(mirkit, write, module + head + body, *TARGET)
    assert (found["registers"]["VGPRs"], found["occupancy"]) == (1, waves)


def test_tonga_gives_every_wave_96_sgprs(mirkit, write):
    text = "name: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n"
    assert figures(mirkit, write, text, "-mtriple=amdgcn", "-mcpu=tonga")["occupancy"] == 8


def test_a_flat_access_alone_takes_no_sgprs_for_flat_scratch(mirkit, write):
    text = lowered(
        "FLAT_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0, implicit $exec, implicit $flat_scr"
    )
    assert (
        figures(mirkit, write, text, "-mtriple=amdgcn", "-mcpu=gfx803")["registers"]["SGPRs"] == 0
    )
