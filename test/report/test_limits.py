"""How `mirkit explain` traces a limit. A SIMD of gfx9 has 256 VGPRs, and a compute unit 4 SIMDs."""

import pytest

GROUP = "amdgpu-flat-work-group-size"


def kernel(attributes, count):
    """Holds `count` registers of four VGPRs, and an address."""
    lines = [f"%{n}:vreg_128_align2 = GLOBAL_LOAD_DWORDX4 %p, 0, 0, implicit $exec" for n in range(count)]  # fmt: skip
    lines += [f"GLOBAL_STORE_DWORDX4 %p, %{n}, 0, 0, implicit $exec" for n in range(count)]
    body = ["liveins: $vgpr0_vgpr1", "%p:vreg_64_align2 = COPY $vgpr0_vgpr1", *lines, "S_ENDPGM 0"]
    return f"""\
--- |
  define amdgpu_kernel void @k() {attributes} {{ ret void }}
...
---
name: k
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
  scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3
  stackPtrOffsetReg: $sgpr32
body: |
  bb.0:
""" + "".join(f"    {line}\n" for line in body)


@pytest.fixture
def limits(mirkit, write):
    def trace(text, *args):
        write("f.mir", text)
        out = mirkit("explain", "f.mir", "--allocator=greedy", *args).out
        return " ".join(out.split("\nLimits\n")[1].split("\n\n")[0].split())

    return trace


@pytest.mark.parametrize(
    ("cpu", "attributes", "count", "sentences"),
    [
        (
            "gfx908",
            "",
            40,
            [
                "VGPRs are limited to 63 by the default work-group size of 1,024.",
                "puts 4 waves of 64 on a SIMD, and each can have 64",
                "less $vgpr63 (reserved for copies between AGPRs)",
                f'with "{GROUP}"="1,256", a wave can have 256: nothing spills, at 1 wave',
            ],
        ),
        ("gfx900", "", 20, [f'"{GROUP}"="1,512", a wave can have 128: nothing spills, at 3 waves']),
        ("gfx900", f'"{GROUP}"="1,512"', 2, [f'limited to 128 by "{GROUP}"="1,512".']),
        ("gfx900", f'"{GROUP}"="1,256"', 2, ["VGPRs are limited to 256 by the processor."]),
        (
            "gfx900",
            '"amdgpu-waves-per-eu"="8"',
            8,
            ['limited to 32 by "amdgpu-waves-per-eu"="8".', '="7,10", a wave can have 36: nothing'],
        ),
        ("gfx900", '"amdgpu-waves-per-eu"="1"', 2, ['"amdgpu-waves-per-eu"="1" does not raise it']),
        (
            "gfx900",
            '"amdgpu-num-vgpr"="24"',
            8,
            ['limited to 24 by "amdgpu-num-vgpr"="24".', 'without "amdgpu-num-vgpr", a wave can'],
        ),
        ("gfx90a", "", 2, ["each can have 128", "64 of those are VGPRs and 64 are AGPRs"]),
    ],
)
def test_traces_the_vgprs_to_their_cause(limits, cpu, attributes, count, sentences):
    text = limits(kernel(attributes, count), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}")
    assert [each for each in sentences if each not in text] == [], text


def test_offers_no_remedy_where_nothing_is_short(limits):
    assert "nothing spills" not in limits(kernel("", 2), "-mtriple=amdgcn", "-mcpu=gfx900")


def test_traces_a_limit_that_leaves_a_class_no_register(limits):
    text = kernel('"amdgpu-num-sgpr"="14"', 1).replace(
        "S_ENDPGM 0", "S_NOP 0, implicit-def %s:sgpr_512\n    S_ENDPGM 0, implicit %s"
    )
    assert 'by "amdgpu-num-sgpr"="14".' in limits(text, "-mtriple=amdgcn", "-mcpu=gfx900")


def test_blames_the_stress_option(limits):
    text = limits(kernel("", 2), "-mtriple=amdgcn", "-mcpu=gfx900", "-stress-regalloc=8")
    assert "by -stress-regalloc=8." in text


def test_counts_what_a_call_keeps(limits):
    loads = "".join(f"    %{n}:gpr = LD $x2, 0\n" for n in range(14))
    stores = "".join(f"    SD %{n}, $x2, 0\n" for n in range(14))
    call = "    PseudoCALL target-flags(riscv-call) &f, csr_ilp32_lp64, implicit-def dead $x1\n"
    head = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
    text = limits(f"{head}{loads}{call}{stores}    PseudoRET\n", "-mtriple=riscv64")
    assert "less $x0, $x2, $x3, $x4 (never allocated on this target)" in text
    # The mask has ra and s0 to s11.
    assert "a call keeps 13 of them whole (line 19)" in text


def test_blames_the_frame_pointer_on_the_function(limits):
    module = '--- |\n  define void @f() "frame-pointer"="all" { ret void }\n...\n---\n'
    body = "  bb.0:\n    %0:gpr64 = MOVi64imm 1\n    RET_ReallyLR implicit %0\n"
    text = limits(f"{module}name: f\ntracksRegLiveness: true\nbody: |\n{body}", "-mtriple=aarch64")
    assert "less $fp (reserved for the frame" in text
    assert '"frame-pointer"="all"' in text


def test_the_headline_has_the_agprs_that_values_went_to(mirkit, write):
    write("f.mir", kernel("", 20).replace("vreg_128_align2", "av_128_align2"))
    ran = mirkit("explain", "f.mir", "-mtriple=amdgcn", "-mcpu=gfx90a", "--allocator=greedy")
    assert " AGPRs · " in ran.out.splitlines()[1]
