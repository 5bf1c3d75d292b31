"""What is selected has the value of what was there, also where llc's choice does not."""

import random

import pytest

import mirkit


def module(body, features=""):
    lines = "".join(f"    {line.strip()}\n" for line in body.strip().splitlines())
    text = "---\nname: f\nlegalized: true\nregBankSelected: true\ntracksRegLiveness: true\n"
    text += f"body: |\n  bb.0:\n    liveins: $x0, $x1, $q0, $q1\n{lines}...\n"
    return mirkit.loads(text, triple="aarch64", features=features)


def selected_and_proved(body, features=""):
    after = module(body, features)
    mirkit.run_passes(after, "instruction-select", verify=True)
    (verdict,) = mirkit.validate(module(body, features), after)
    assert verdict, f"{verdict}\n{mirkit.dumps(after)}"
    return mirkit.dumps(after)


@pytest.mark.parametrize("size", [32, 64])
def test_masks_are_encoded(size):
    rng = random.Random(size)
    register = "$w0" if size == 32 else "$x0"
    for _ in range(12):
        period = rng.choice([each for each in (2, 4, 8, 16, 32, 64) if each <= size])
        ones = "1" * rng.randrange(1, period)
        pattern, turn = ones.zfill(period), rng.randrange(period)
        mask = int((pattern[turn:] + pattern[:turn]) * (size // period), 2)
        body = f"""
            %a:gpr(s{size}) = COPY {register}
            %k:gpr(s{size}) = G_CONSTANT i{size} {mask}
            %d:gpr(s{size}) = G_OR %a, %k
            {register} = COPY %d
            RET_ReallyLR implicit {register}"""
        assert f"ORR{register[1].upper()}ri" in selected_and_proved(body)


@pytest.mark.parametrize(
    ("bits", "value", "opcode"),
    [
        (64, 0x00FF00FFFF0000FF, "MOVIv2d_ns"),
        (32, 0x00AB0000, "MOVIv4i32"),
        (32, 0x0012FFFF, "MOVIv4s_msl"),
        (16, 0x3400, "MOVIv8i16"),
        (8, 0x5A, "MOVIv16b_ns"),
        (32, 0xC0A80000, "FMOVv4f32_ns"),
        (64, 0x3FC8000000000000, "FMOVv2f64_ns"),
        (32, 0xFFFF12FF, "MVNIv4i32"),
        (32, 0x80000012, "FNEGv4f32"),
        (32, 0x12345678, "LDRQui"),
    ],
)
def test_splats_are_built(bits, value, opcode):
    body = f"""
        %k:gpr(s{bits}) = G_CONSTANT i{bits} {value}
        %d:fpr(<{128 // bits} x s{bits}>) = G_DUP %k
        $q0 = COPY %d
        RET_ReallyLR implicit $q0"""
    assert opcode in selected_and_proved(body)


def test_a_comparison_that_always_holds_gives_one():
    body = """
        %a:fpr(s32) = COPY $s0
        %d:gpr(s32) = G_FCMP floatpred(true), %a, %a
        $w0 = COPY %d
        RET_ReallyLR implicit $w0"""
    assert "MOVi32imm 1" in selected_and_proved(body)


def test_a_negated_fused_product_keeps_the_sign_of_zero():
    body = """
        %a:fpr(s32) = COPY $s0
        %b:fpr(s32) = COPY $s1
        %f:fpr(s32) = G_FMA %a, %b, %b
        %d:fpr(s32) = G_FNEG %f
        $s0 = COPY %d
        RET_ReallyLR implicit $s0"""
    assert "FNMADD" not in selected_and_proved(body)


def test_an_index_that_may_wrap_is_scaled_in_32_bits():
    body = """
        %p:gpr(p0) = COPY $x0
        %i:gpr(s32) = COPY $w1
        %k:gpr(s64) = G_CONSTANT i64 2
        %s:gpr(s32) = G_SHL %i, %k
        %z:gpr(s64) = G_ZEXT %s
        %q:gpr(p0) = G_PTR_ADD %p, %z
        %d:gpr(s32) = G_LOAD %q :: (load (s32))
        $w0 = COPY %d
        RET_ReallyLR implicit $w0"""
    assert "LDRWroW %p, %s, 0, 0" in selected_and_proved(body)
    assert "LDRWroW %p, %i, 0, 1" in selected_and_proved(body.replace("G_SHL", "nuw G_SHL"))


def test_the_high_bits_of_an_extended_maximum_are_defined():
    body = """
        %v:fpr(<8 x s8>) = COPY $d0
        %m:fpr(s8) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.umaxv), %v
        %g:gpr(s8) = COPY %m
        %d:gpr(s32) = G_ZEXT %g
        $w0 = COPY %d
        RET_ReallyLR implicit $w0"""
    assert "IMPLICIT_DEF" not in selected_and_proved(body)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("%p:gpr(p0) = COPY $x0\nG_VASTART %p :: (store (s256))", "cannot select: G_VASTART"),
        (
            "%a:fpr(s16) = COPY $h0\n%d:fpr(s16) = G_FADD %a, %a\n$h0 = COPY %d",
            "it needs 'fullfp16'",
        ),
    ],
)
def test_what_has_no_rule_is_refused(line, cause):
    with pytest.raises(mirkit.MirkitError) as refusal:
        mirkit.run_passes(
            module(line), "instruction-select", options={"disable-gisel-legality-check": True}
        )
    assert cause in str(refusal.value)


def test_a_sum_across_a_vector_defines_only_its_first_element():
    body = """
        %a:fpr(<2 x s32>) = COPY $d0
        %sum:fpr(<2 x s64>) = G_SADDLV %a
        $q0 = COPY %sum
        RET_ReallyLR implicit $q0"""
    assert "SADDLPv2i32_v1i64" in selected_and_proved(body)
