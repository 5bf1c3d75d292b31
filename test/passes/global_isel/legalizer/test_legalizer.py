"""The driver: what it refuses, what it reports, and what it reuses."""

import pytest

import mirkit
from mirkit.errors import Unsupported
from mirkit.ir import Property
from mirkit.passes.global_isel.legalizer import Legalizer
from mirkit.pipeline import Context, PassManager

SUMS = """%0:_(s32) = COPY $x10; %1:_(s8) = G_TRUNC %0; %2:_(s32) = G_ZEXT %1; %3:_(s32) = G_ZEXT %1
    %4:_(s32) = G_SUB %2, %3; $x10 = COPY %4"""
STUCK = "%0:_(s32) = COPY $x10; %1:_(s32) = G_SMULFIX %0, %0, 2; $x10 = COPY %1"


def load(body, triple="riscv32"):
    lines = "".join(f"    {line.strip()}\n" for line in body.replace(";", "\n").splitlines())
    return mirkit.loads(f"name: f\nbody: |\n  bb.0:\n{lines}", triple=triple)


def opcodes(body, triple="riscv32", **options):
    module = load(body, triple)
    mirkit.run_passes(module, "legalizer", options=options, verify=True)
    return [instr.opcode.name for instr in module["f"].instructions()]


def test_what_llc_cannot_legalise_stops_the_run():
    with pytest.raises(mirkit.MirkitError) as caught:
        opcodes(STUCK)
    assert not isinstance(caught.value, Unsupported)
    assert caught.value.message.startswith("unable to legalize instruction: %1:_(s32) = G_SMULFIX")
    assert caught.value.position.line == 5


@pytest.mark.parametrize("mode", ["0", "2"])
def test_or_marks_the_function_and_remarks(mode, capsys):
    module = load(STUCK)
    options = {"global-isel-abort": mode, "pass-remarks-missed": "gisel.*"}
    mirkit.run_passes(module, "legalizer", options=options)
    assert Property.FAILED_ISEL in module["f"].properties
    assert capsys.readouterr().err.startswith("remark: <unknown>:0:0: unable to legalize")


def test_what_only_mirkit_lacks_is_unsupported_in_every_mode():
    body = """%0:_(p1) = COPY $vgpr0_vgpr1; %1:_(s32) = G_CONSTANT i32 1000000
        G_MEMCPY_INLINE %0, %0, %1 :: (store (s8), addrspace 1), (load (s8), addrspace 1)"""
    with pytest.raises(Unsupported, match="cannot legalise G_MEMCPY_INLINE on p1, p1, s32"):
        opcodes(body, "amdgcn", **{"global-isel-abort": "0"})


def test_steps_that_undo_each_other_end():
    body = """%0:_(p0) = COPY $x0; %1:_(s32) = COPY $w1; %2:_(<3 x s32>) = G_BUILD_VECTOR %1, %1, %1
        %3:_(<6 x s32>) = G_CONCAT_VECTORS %2, %2; G_STORE %3, %0 :: (store (<6 x s32>))"""
    with pytest.raises(mirkit.MirkitError, match="whose steps go in circles"):
        opcodes(body, "aarch64")


def test_equal_instructions_are_reused_as_the_level_allows():
    def counts(**options):
        found = opcodes(SUMS, **options)
        return found.count("G_CONSTANT"), found.count("G_AND")

    assert counts() == (1, 1)
    assert counts(O="0") == (1, 2)
    assert counts(**{"enable-cse-in-legalizer": "0"}) == (2, 2)


def test_each_change_has_a_reason():
    context, heard = Context(), []
    context.listeners.append(lambda decision: heard.append(decision.reason))
    body = "%0:_(s32) = COPY $x10; %1:_(s8) = G_TRUNC %0; %2:_(s8) = G_XOR %1, %1; %3:_(s32) = G_ANYEXT %2; $x10 = COPY %3"
    PassManager([Legalizer(context)]).run(load(body))
    assert heard[0] == "%2:_(s8) = G_XOR %1, %1: widen type 0 to s32"
    assert all(reason.endswith("cancels against what defines its input") for reason in heard[1:])
    assert len(heard) == 3


def test_selection_refuses_what_is_not_legal():
    body = "%0:gprb(s8) = G_IMPLICIT_DEF; %1:gprb(s32) = G_ANYEXT %0; $x10 = COPY %1"
    with pytest.raises(mirkit.MirkitError, match=r"instruction is not legal: %0:gprb\(s8\)"):
        mirkit.run_passes(load(body), "instruction-select")
    module = load(body)
    mirkit.run_passes(module, "instruction-select", options={"disable-gisel-legality-check": True})
    assert Property.SELECTED in module["f"].properties
