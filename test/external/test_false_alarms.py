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


def test_a_write_to_an_accumulator_is_a_copy():
    def code(source):
        return [
            "liveins: $vgpr0, $vgpr1",
            "%0:vgpr_32 = COPY $vgpr0",
            "undef %1.sub0:areg_64 = V_ACCVGPR_WRITE_B32_e64 %0, implicit $exec",
            f"%1.sub1:areg_64 = COPY {source}",
            "S_ENDPGM 0, implicit %1",
        ]

    assert outcome(code("%1.sub0"), code("%0"), cpu="gfx908") is Outcome.PROVED
    assert outcome(code("%1.sub0"), code("$vgpr1"), cpu="gfx908") is Outcome.REFUTED


def test_the_register_for_copies_to_accumulators_may_be_overwritten():
    def code(*copy):
        return ["liveins: $sgpr4", *copy, "S_ENDPGM 0, implicit $agpr0"]

    through = code("$vgpr63 = COPY $sgpr4", "$agpr0 = COPY $vgpr63")
    header = "machineFunctionInfo: {vgprForAGPRCopy: '$vgpr63'}\n"
    found = outcome(code("$agpr0 = COPY $sgpr4"), through, cpu="gfx908", header=header)
    assert found is Outcome.PROVED
