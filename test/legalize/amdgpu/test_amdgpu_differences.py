"""Where llc 22's result is wrong or is no valid MIR, and bad input."""

import pytest

import mirkit


def function(*lines, header=""):
    body = "".join(f"    {line}\n" for line in lines)
    return mirkit.loads(f"name: f\n{header}body: |\n  bb.0:\n{body}", triple="amdgcn", cpu="gfx90a")


def legalized(*lines, header=""):
    module = function(*lines, header=header)
    mirkit.run_passes(module, ["legalizer"], verify=True)
    return module["f"]


def test_a_rough_logarithm_is_taken_of_the_scaled_input():
    f = legalized("%0:_(s32) = COPY $vgpr0", "%1:_(s32) = afn G_FLOG %0", "$vgpr0 = COPY %1")
    [logarithm] = [each for each in f.instructions() if "llvm.amdgcn.log" in str(each)]
    assert f.registers.definition(logarithm.reg(2)).opcode.name == "G_FMUL"


def test_a_live_in_gets_back_the_type_that_the_file_lost():
    f = legalized(
        "%1:_(p4) = G_INTRINSIC intrinsic(@llvm.amdgcn.dispatch.ptr)",
        "S_ENDPGM 0, implicit %1",
        header="registers: [{ id: 0, class: _ }]\n"
        "liveins: [{ reg: '$sgpr4_sgpr5', virtual-reg: '%0' }]\n",
    )
    assert str(f.blocks[0].first) == "%0:_(p4) = COPY $sgpr4_sgpr5"


def test_halves_with_a_status_word_are_cast_from_the_words():
    f = legalized(
        "%0:_(<4 x s32>) = G_IMPLICIT_DEF",
        "%1:_(s32) = COPY $vgpr0",
        "%2:_(<4 x s16>), %3:_(s32) = G_INTRINSIC_W_SIDE_EFFECTS"
        " intrinsic(@llvm.amdgcn.raw.buffer.load), %0, %1, %1, 0 :: (load (<4 x s16>), addrspace 8)",
        "S_ENDPGM 0, implicit %2, implicit %3",
    )
    cast = f.registers.definition(f.blocks[0].last.reg(1))
    assert cast.opcode.name == "G_BITCAST"
    assert str(f.registers[cast.reg(1)].type) == "<2 x s32>"


def test_an_intrinsic_with_too_few_operands_is_named():
    with pytest.raises(mirkit.MirkitError, match=r"not the operands of 'fdiv\.fast'") as caught:
        legalized("%0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.fdiv.fast)", "$vgpr0 = COPY %0")
    assert caught.value.position.line == 4


def test_the_order_of_local_variables_is_not_refuted():
    text = """--- |
  @first = internal addrspace(3) global i32 poison
  @second = internal addrspace(3) global i32 poison
  @out = hidden addrspace(1) global i32 0
  define amdgpu_kernel void @f() { ret void }
...
---
name: f
body: |
  bb.0:
    %0:_(p3) = G_GLOBAL_VALUE @first
    %1:_(p3) = G_GLOBAL_VALUE @second
    %2:_(p1) = G_GLOBAL_VALUE @out
    G_STORE %0, %2 :: (store (p3), addrspace 1)
    S_ENDPGM 0, implicit %1
"""
    before, after = (mirkit.loads(text, triple="amdgcn", cpu="gfx900") for _ in range(2))
    mirkit.run_passes(after, ["legalizer"], verify=True)
    assert str(after["f"].blocks[0].first) == "%0:_(p3) = G_CONSTANT i32 4"
    [verdict] = mirkit.validate(before, after)
    assert verdict.outcome.name == "UNDECIDED"
