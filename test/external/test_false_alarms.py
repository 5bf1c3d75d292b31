"""Code that a real llc makes between its passes, which the validator must not refute."""

from mirkit import loads, validate
from mirkit.verify.validator import Outcome


def outcome(before, after, triple="amdgcn", cpu="gfx900", header=""):
    def read(body):
        lines = "".join(f"    {line}\n" for line in body)
        text = f"---\nname: f\ntracksRegLiveness: true\n{header}body: |\n  bb.0:\n{lines}...\n"
        return loads(text, triple=triple, cpu=cpu)

    return validate(read(before), read(after))[0].outcome


def test_vgprs_are_not_saved_yet_when_the_sgprs_are():
    def code(temporary, *more):
        copies = f"{temporary} = COPY $vgpr1", f"$vgpr0 = COPY {temporary}"
        return ["liveins: $vgpr1, $sgpr4", *copies, *more, "SI_RETURN implicit $vgpr0"]

    header = "frameInfo: {isCalleeSavedInfoValid: true}\n"
    before = code("%0:vgpr_32")
    assert outcome(before, code("$vgpr40"), header=header) is Outcome.PROVED
    unsaved = code("$vgpr40", "$sgpr35 = COPY $sgpr4")
    assert outcome(before, unsaved, header=header) is Outcome.REFUTED
