"""`banks:`, `legal:` and `rules:` in a target's YAML file."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import mirkit

EXAMPLES = Path(__file__).parents[2] / "examples"
TINY = str(EXAMPLES / "tiny.yaml")
PASSES = "legalizer,regbankselect,instruction-select,regalloc"


def compiled(module):
    """How often each opcode stands in the allocated code, which is proved against the input."""
    before = mirkit.loads(mirkit.dumps(module), target_file=TINY)
    mirkit.run_passes(module, PASSES, verify=True)
    (verdict,) = mirkit.validate(before, module)
    assert verdict, f"{verdict}\n{mirkit.dumps(module)}"
    return Counter(instr.opcode.name for each in module for instr in each.instructions())


def function(body):
    lines = ["liveins: $r0, $r1", "%p:_(p0) = COPY $r0", "%x:_(s32) = COPY $r1", *body.split(";")]
    text = "".join(f"    {line.strip()}\n" for line in [*lines, "RET"])
    return mirkit.loads(
        f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{text}", target_file=TINY
    )


def test_wide_product_is_split():
    counts = compiled(mirkit.load(EXAMPLES / "tiny-product.mir", target_file=TINY))
    assert (counts["MUL"], counts["MULHU"], counts["ADD"]) == (3, 1, 2)


def test_narrow_product_is_widened():
    body = """%b:_(s7) = G_TRUNC %x; %m:_(s7) = G_MUL %b, %b; %r:_(s32) = G_ZEXT %m;
        G_STORE %r, %p :: (store (s32))"""
    counts = compiled(function(body))
    assert (counts["MUL"], counts["AND"]) == (1, 1)


def test_vector_of_floats_goes_through_its_own_bank():
    body = """%v:_(<2 x s32>) = G_LOAD %p :: (load (<2 x s32>)); %r:_(<2 x s32>) = G_FADD %v, %v;
        G_STORE %r, %p :: (store (<2 x s32>))"""
    counts = compiled(function(body))
    assert (counts["FLW"], counts["FADD"], counts["FSW"], counts["LW"]) == (2, 2, 2, 0)


def test_what_has_no_lowering_is_reported():
    module = function("%r:_(s32) = G_UDIV %x, %x; G_STORE %r, %p :: (store (s32))")
    with pytest.raises(mirkit.MirkitError, match=r"unable to legalize instruction: .* G_UDIV"):
        mirkit.run_passes(module, PASSES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("int: {classes: [GPR]}", "int: {classes: [GRP]}", "GRP"),
        ("int: {classes: [GPR]}", "int: {classes: []}", "a bank needs a class"),
        ("[GPR]}\n  float", "[GPR], holds: [floats]}\n  float", "'int' holds floats already"),
        ("G_UMULH G_AND", "G_UMULHI G_AND", "did you mean 'G_UMULH'"),
        ("G_LOAD G_STORE", "G_LOAD G_ADD", "'G_ADD' is listed twice"),
        ("G_PTR_ADD: [s32]", "G_PTR_ADD: [i32]", "expected a type such as s32"),
        ("rules: tiny.rules", "rules: none.rules", "there is no file"),
        ("  AND: {", "  G_AND: {", "the name of a generic opcode"),
    ],
)
def test_mistakes_are_located(tmp_path, old, new, message):
    shutil.copy(EXAMPLES / "tiny.rules", tmp_path)
    path = tmp_path / "tiny.yaml"
    path.write_text(Path(TINY).read_text().replace(old, new))
    with pytest.raises(mirkit.MirkitError, match=message) as caught:
        mirkit.load(EXAMPLES / "tiny-product.mir", target_file=str(path))
    assert caught.value.position.file == str(path)
