"""What `regalloc` and `linear-scan` promise, on functions whose best allocation is known."""

from pathlib import Path

import pytest

import mirkit
from mirkit.allocation import OutOfRegisters
from mirkit.allocation.cost import named_units, scarce_height, traffic
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.analysis.spills import spill_accesses
from mirkit.ir.clone import clone
from mirkit.passes.allocation.regalloc import local_copies, stretches
from mirkit.passes.allocation.regalloc.coloring import Coloring
from mirkit.passes.allocation.regalloc.graph import Graph
from mirkit.passes.allocation.regalloc.packing import pack
from mirkit.passes.allocation.regalloc.timeline import Timeline
from mirkit.pipeline import PassManager
from mirkit.verify.validator import validate_function

AMDIL_KERNEL = Path(__file__).parents[3] / "examples" / "amdil-kernel.mir"
CALL = "PseudoCALL target-flags(riscv-call) &f, csr_ilp32_lp64, implicit-def dead $x1"


def function_of(*lines, triple="riscv64", cpu="", features="", header=""):
    body = "".join(f"{'  ' if line.startswith('bb.') else '    '}{line}\n" for line in lines)
    text = f"name: f\ntracksRegLiveness: true\n{header}body: |\n  bb.0:\n{body}"
    return mirkit.loads(text, triple=triple, cpu=cpu, features=features)["f"]


def allocated(function, allocator="regalloc", limit=0):
    options = {"stress-regalloc": limit}
    mirkit.run_passes(function, allocator, options=options, verify=True, validate=True)
    assert function.registers.virtual_count == 0
    return traffic(function)


def amdil_kernel(vectors):
    return mirkit.load(AMDIL_KERNEL, triple="amdil", features=f"+vectors-{vectors}")["fill"]


def test_one_value_too_many_costs_one_store_and_one_reload():
    loads = [f"%{n}:gpr = LD $x2, {8 * n}" for n in range(4)]
    stores = [f"SD %{n}, $x2, {8 * n}" for n in (3, 2, 1, 0, 0, 0)]
    cost = allocated(function_of(*loads, *stores), limit=3)
    assert (cost.spills, cost.reloads) == (1, 1)


def test_a_constant_is_computed_again_and_not_spilled():
    function = function_of(
        "%0:gpr = ADDI $x0, 7", "SD %0, $x2, 0", CALL, "SD %0, $x2, 8", "SD %0, $x2, 16"
    )
    cost = allocated(function, limit=2)
    assert (cost.spills, cost.reloads) == (0, 0)
    assert str(function).count("ADDI $x0, 7") == 2


def test_a_value_is_reloaded_once_before_a_branch_and_not_on_each_side():
    function = function_of(
        "%0:gpr = LD $x2, 0",
        CALL,
        "BEQ $x2, $x0, %bb.2",
        "bb.1:",
        "SD %0, $x2, 8",
        "PseudoRET",
        "bb.2:",
        "SD %0, $x2, 16",
        "PseudoRET",
    )
    cost = allocated(function, limit=2)
    assert (cost.spills, cost.reloads) == (1, 1)


def test_a_tuple_takes_the_lanes_of_one_that_are_dead():
    function = function_of(
        "%0:vreg_128 = DS_READ_B128_gfx9 undef %9:vgpr_32, 0, 0, implicit $exec",
        "S_NOP 0, implicit %0",
        "%1:vreg_96 = DS_READ_B96_gfx9 undef %9, 0, 0, implicit $exec",
        "S_ENDPGM 0, implicit %0.sub3, implicit %1",
        triple="amdgcn",
        cpu="gfx900",
    )
    allocated(function)
    assert scarce_height(function, named_units(function)) == 4


def test_it_takes_ssa_form_and_leaves_no_copy_in_a_loop():
    function = function_of(
        "liveins: $x10",
        "%0:gpr = COPY $x10",
        "bb.1:",
        "%1:gpr = PHI %0, %bb.0, %2, %bb.1",
        "%2:gpr = ADDI %1, -1",
        "BNE %2, $x0, %bb.1",
        "bb.2:",
        "$x10 = COPY %2",
        "PseudoRET implicit $x10",
    )
    assert allocated(function).copies == 0


def test_the_result_is_always_the_same():
    functions = [amdil_kernel(2) for _ in range(3)]
    for function in functions:
        allocated(function)
    assert len(set(map(str, functions))) == 1


@pytest.mark.parametrize("allocator", ["regalloc", "linear-scan"])
class TestAliasingRegisters:
    def test_one_vector_register_is_too_few(self, allocator):
        message = r"VINSERT_v4f32 needs 5 lanes at once \(.*\), and 4 exist"
        with pytest.raises(OutOfRegisters, match=message):
            allocated(amdil_kernel(1), allocator)

    def test_two_need_spills(self, allocator):
        assert allocated(amdil_kernel(2), allocator).spills > 0

    def test_four_need_none(self, allocator):
        assert allocated(amdil_kernel(4), allocator).spills == 0


def test_linear_scan_puts_an_interval_into_the_hole_of_another():
    function = function_of(
        "%0:gpr = LD $x2, 0",
        "SD %0, $x2, 8",
        "%1:gpr = LD $x2, 16",
        "SD %1, $x2, 24",
        "%0:gpr = LD $x2, 32",
        "SD %0, $x2, 40",
    )
    assert allocated(function, "linear-scan", limit=1).spills == 0


@pytest.mark.parametrize("allocator", ["linear-scan", "regallocbasic", "greedy", "regalloc"])
def test_a_statepoint_with_no_saved_register_left_relocates_in_a_slot(allocator):
    function = function_of(
        "%0:gr64 = MOV64rm $rsp, 1, $noreg, 0, $noreg",
        "%0:gr64 = STATEPOINT 0, 0, 0, &g, 2, 0, 2, 0, 2, 0, 2, 1, %0(tied-def 0), 2, 0, 2, 1, 0, 0, csr_64",
        "MOV64mr $rsp, 1, $noreg, 0, $noreg, %0",
        triple="x86_64",
    )
    mirkit.run_passes(function, allocator, options={"stress-regalloc": 3}, verify=True)
    (call,) = (str(each) for each in function.instructions() if each.opcode.is_call)
    assert call.startswith(
        "STATEPOINT 0, 0, 0, &g, 2, 0, 2, 0, 2, 0, 2, 1, 1, 8, %stack.0, 0, 2, 0"
    )


def test_an_undefined_input_stays_out_of_an_early_clobber_result():
    function = function_of(
        "%0:gpr64 = IMPLICIT_DEF",
        "early-clobber %1:gpr32 = STXRX %0, $sp",
        "$w0 = COPY %1",
        "RET_ReallyLR implicit $w0",
        triple="aarch64",
    )
    allocated(function)
    store = next(each for each in function.instructions() if each.opcode.name == "STXRX")
    assert not function.target.overlaps(store.reg(0), store.reg(1))


def test_a_tied_input_that_selection_left_empty_gets_the_results_register():
    function = function_of(
        "liveins: $v8",
        "%0:vr = COPY $v8",
        "%1:vr = PseudoVADD_VV_M1 $noreg, %0, %0, -1, 5, 3",
        "$v8 = COPY %1",
        "PseudoRET implicit $v8",
        cpu="sifive-x280",
    )
    allocated(function)
    assert "$v8 = PseudoVADD_VV_M1 undef renamable $v8," in str(function)


def test_linear_scan_moves_a_tuple_that_covers_every_register_of_a_result():
    function = function_of(
        "%0:vrm8 = VL8RE8_V $x2",
        "early-clobber %1:vr = PseudoVMSEQ_VI_M8 %0, 0, -1, 5",
        "VS1R_V %1, $x2",
        cpu="sifive-x280",
    )
    assert allocated(function, "linear-scan", limit=8).spills == 0


def test_linear_scan_moves_two_tuples_to_make_room_for_a_third():
    function = function_of(
        "%0:vgpr_32 = COPY undef $vgpr0",
        "%1:vgpr_32 = COPY undef $vgpr1",
        "%2:vreg_64 = COPY undef $vgpr2_vgpr3",
        "%3:vreg_128 = GLOBAL_LOAD_DWORDX4 %2, 1, 0, implicit $exec",
        "early-clobber %4:vreg_64, %5:sgpr_64 = V_MAD_U64_U32_e64 %0, %0, %2, 0, implicit $exec",
        "%6:vgpr_32 = COPY %0",
        "%6:vgpr_32 = V_MAC_F32_e32 %1, %0, %6, implicit $mode, implicit $exec",
        "S_CBRANCH_SCC0 %bb.1, implicit undef $scc",
        "S_BRANCH %bb.2",
        "bb.1:",
        "successors:",
        "%7:vreg_128 = COPY %3",
        "%3.sub1_sub2:vreg_128 = V_LSHLREV_B64_e64 %7.sub3, %4, implicit $exec",
        "%8:vreg_64 = V_LSHLREV_B64_e64 %6, %7.sub2_sub3, implicit $exec",
        "%9:sgpr_32 = V_READFIRSTLANE_B32 %0, implicit $exec",
        "%10:vgpr_32 = COPY %3.sub1",
        "bb.2:",
        "%11:vgpr_32 = GLOBAL_LOAD_DWORD %2, 4, 0, implicit $exec",
        triple="amdgcn-amd-amdhsa",
        cpu="gfx900",
        header="machineFunctionInfo:\n  stackPtrOffsetReg: $sgpr32\n",
    )
    # The first shift's operands take 10 of the 11 registers, and %0 and %6 also are live across it.
    assert allocated(function, "linear-scan", limit=8).spills > 0


@pytest.mark.parametrize("allocator", ["regalloc", "linear-scan", "greedy,virtregrewriter"])
def test_an_undefined_lane_is_not_defined_over_an_argument_that_is_still_needed(allocator):
    function = function_of(
        "liveins: $vgpr0, $vgpr1",
        "undef %0.sub0:vreg_64 = COPY $vgpr0",
        "S_NOP 0, implicit $vgpr1",
        "S_CBRANCH_SCC1 %bb.2, implicit undef $scc",
        "bb.1:",
        "%0.sub1:vreg_64 = V_MOV_B32_e32 0, implicit $exec",
        "bb.2:",
        "S_NOP 0, implicit %0",
        triple="amdgcn-amd-amdhsa",
        cpu="gfx900",
    )
    allocated(function, allocator, limit=1)
    assert "implicit-def $vgpr1" not in str(function)


def test_a_tuple_whose_lanes_are_all_written_after_a_call_needs_no_register_across_it():
    function = function_of(
        "%0:vreg_64 = COPY undef $vgpr2_vgpr3",
        "S_CBRANCH_SCC0 %bb.2, implicit undef $scc",
        "bb.1:",
        "dead $sgpr30_sgpr31 = SI_CALL undef %1:sgpr_64, 0, csr_amdgpu",
        "%0.sub1:vreg_64 = COPY undef $vgpr0",
        "%0.sub0:vreg_64 = V_ADD_U32_e32 undef %2:vgpr_32, undef %3:vgpr_32, implicit $exec",
        "S_BRANCH %bb.3",
        "bb.2:",
        "bb.3:",
        "%4:vgpr_32 = GLOBAL_LOAD_DWORD %0, 3, 0, implicit $exec",
        triple="amdgcn-amd-amdhsa",
        cpu="gfx900",
    )
    assert allocated(function, limit=8).spills == 0


def test_a_vector_group_with_no_live_lane_needs_no_register_across_a_call():
    function = function_of(
        "%0:vr = COPY undef $v8",
        "undef %1.sub_vrm1_0:vrm2 = COPY %0",
        "VS2R_V %1, undef %2:gpr",
        "%3:vrm2 = PseudoVSUB_VX_M2 undef %3, undef %4:vrm2, undef %5:gpr, 4, 5, 0",
        CALL,
        "%1.sub_vrm1_0:vrm2 = COPY %3.sub_vrm1_0",
        "%1.sub_vrm1_0:vrm2 = VL1RE8_V undef %6:gpr",
        features="+v",
    )
    # Only %3 has a value to keep.
    assert allocated(function, limit=8).spills == 1


def test_a_tuple_gets_the_register_that_a_move_for_a_later_one_frees():
    # Each letter is a register, which lives from its first place to its second.
    lives = "abcdaeefgbhgiijfkcljmnlodpqnokrhmpqr"
    widths = dict(zip("abcdefghijklmnopqr", "232442232222111324", strict=True))
    classes = {"1": "vgpr_32", "2": "vreg_64", "3": "vreg_96", "4": "vreg_128"}
    lines = [
        f"S_NOP 0, implicit{'' if name in lives[:place] else '-def'} %{name}:{classes[widths[name]]}"
        for place, name in enumerate(lives)
    ]
    function = function_of(*lines, triple="amdgcn-amd-amdhsa", cpu="gfx900")
    coloring = Coloring(Graph(Timeline(function, AllocationOrders(function, 8))))
    failed = [node for nodes in coloring.graph.components() for node in pack(coloring, nodes)]
    assert failed
    assert [list(coloring.free(node)) for node in failed] == [[]] * len(failed)


@pytest.mark.parametrize(
    ("lines", "copies_left"),
    [
        (["%1:gpr = LD $x2, 0", "%2:gpr = COPY %1", "%2 = ADDI %2, 1", "%0 = COPY %2"], 0),
        (["%1:gpr = LD $x2, 0", "SD %0, $x2, 0", "%0 = COPY %1"], 1),
        (["%1:gpr = LD $x2, 0", "%0 = COPY %1", "%0 = ADDI %0, 1", "SD %1, $x2, 0"], 1),
        (["%1:gpr = LD $x2, 0", "bb.1:", "%1 = ADDI %1, 1", "%0 = COPY %1"], 1),
        (
            [
                "%2:gpr = LD $x2, 0",
                "%1:gpr = LD $x2, 8",
                "SD %2, %1, 0",
                "%2 = COPY %1",
                "%0 = COPY %2",
            ],
            1,
        ),
    ],
    ids=["a chain", "the old value is read", "the source lives on", "it comes in", "two at once"],
)
def test_a_local_value_joins_a_register_with_many_definitions(lines, copies_left):
    function = function_of(*["%0:gpr = LD $x2, 16"] * 100, *lines, "SD %0, $x2, 24")
    before = clone(function)
    PassManager([local_copies.LocalCopies()]).run([function])
    assert str(function).count("COPY") == copies_left
    assert validate_function(before, function)


def test_too_many_crowded_values_across_too_many_blocks_are_refused(monkeypatch):
    monkeypatch.setattr(stretches, "_MOST_CROSSINGS", 11)
    loads = [f"%{n}:gpr = LD $x2, {8 * n}" for n in range(4)]
    stores = [f"SD %{n}, $x2, {8 * n}" for n in range(4)]
    lines = [*loads, "bb.1:", "bb.2:", "bb.3:", *stores]
    assert allocated(function_of(*lines), limit=4).spills == 0
    with pytest.raises(mirkit.Unsupported, match=r"blocks 12 times in all, .* at most 11"):
        allocated(function_of(*lines), limit=3)


def test_a_statepoint_records_slots_when_no_register_outlasts_it():
    text = """
name: f
tracksRegLiveness: true
frameInfo: { adjustsStack: true, hasCalls: true }
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $rdi
    %0:gr64 = COPY $rdi
    %0 = STATEPOINT 0, 0, 0, &g, 2, 0, 2, 0, 2, 0, 2, 1, %0(tied-def 0), 2, 0, 2, 1, 0, 0, csr_noregs
    JMP_1 %bb.1
  bb.1:
    RET 0, implicit %0
  bb.2 (landing-pad):
    RET 0, implicit %0
"""
    function = mirkit.loads(text, triple="x86_64")["f"]
    mirkit.run_passes(function, "regalloc", verify=True)
    entry, _, pad = ([instr.opcode.name for instr in block] for block in function.blocks)
    assert (entry, pad) == (["MOV64mr", "STATEPOINT", "MOV64rm", "JMP_1"], ["MOV64rm", "RET"])
    assert "2, 1, 1, 8, %stack.0, 0, 2, 0" in str(function.blocks[0].first.next)


def blocks_with_spill_code(function):
    return {instr.block.number for instr in spill_accesses(function)}


def test_many_reloads_outside_a_loop_are_cheaper_than_one_inside():
    function = function_of(
        "%often:gpr = LD $x2, 0",
        "%hot:gpr = LD $x2, 8",
        "bb.1:",
        "%a:gpr = LD $x2, 16",
        "%b:gpr = LD %a, 0",
        "SD %a, %b, 0",
        "BNE %hot, %a, %bb.1",
        "bb.2:",
        *(f"SD %often, $x2, {8 * n}" for n in range(4)),
        "PseudoRET",
    )
    allocated(function, limit=3)
    assert blocks_with_spill_code(function) == {0, 2}


GPU = {"triple": "amdgcn", "cpu": "gfx900"}
STACK = "machineFunctionInfo: {stackPtrOffsetReg: $sgpr32}\n"


def test_only_the_lane_that_must_go_is_spilled():
    """Four lanes and five more are live at once, and there are eight registers."""
    singles = [f"%s{n}" for n in range(5)]
    function = function_of(
        "S_NOP 0, implicit-def %wide:vreg_128",
        "S_NOP 0, " + ", ".join(f"implicit-def {reg}:vgpr_32" for reg in singles),
        "S_NOP 0, " + ", ".join(f"implicit {reg}" for reg in singles),
        "S_NOP 0, implicit %wide",
        header=STACK,
        **GPU,
    )
    function.ir.attributes["amdgpu-num-vgpr"] = "8"
    allocated(function)
    assert [access.size for access in spill_accesses(function).values()] == [4, 4]


def test_spilled_sgprs_leave_a_vgpr_free_and_the_asked_waves_are_a_limit():
    """Ten waves leave 24 VGPRs. The SGPRs that do not fit need lanes of one."""
    scalars = [f"S_NOP 0, implicit-def %s{n}:sgpr_512" for n in range(6)]
    vectors = [f"S_NOP 0, implicit-def %v{n}:vgpr_32" for n in range(24)]
    uses = [f"S_NOP 0, implicit %{name}{n}" for name, k in (("v", 24), ("s", 6)) for n in range(k)]
    function = function_of(*scalars, *vectors, *uses, header=STACK, **GPU)
    function.ir.attributes["amdgpu-waves-per-eu"] = "10,10"
    allocated(function)
    assert "SI_SPILL_S" in str(function)
    assert scarce_height(function, named_units(function)) == 23


@pytest.mark.parametrize(("chance", "is_saved"), [("0x00100000", False), ("0x40000000", True)])
def test_a_register_is_saved_only_for_a_call_that_is_likely(chance, is_saved):
    function = function_of(
        f"successors: %bb.1({chance}), %bb.2(0x40000000)",
        "%0:gpr = LD $x2, 0",
        "BEQ %0, $x0, %bb.2",
        "bb.1:",
        CALL,
        "bb.2:",
        "SD %0, $x2, 8",
        "PseudoRET",
    )
    allocated(function)
    assert blocks_with_spill_code(function) == (set() if is_saved else {1})


def test_a_coalescing_is_undone_where_it_would_cost_a_spill():
    """Of two registers, the value must avoid the one and then the other."""
    function = function_of(
        "%0:gpr = LD $x2, 0",
        "$x10 = LD $x2, 8",
        "SD killed $x10, %0, 0",
        "SD %0, $x2, 0",
        "$x11 = LD $x2, 16",
        "SD killed $x11, %0, 0",
    )
    assert allocated(function, limit=2) == (0, 0, 1)


def test_a_vgpr_waits_in_an_agpr_and_not_in_memory():
    defs = [f"%{n}:vgpr_32 = V_MBCNT_LO_U32_B32_e64 {n}, 0, implicit $exec" for n in range(10)]
    loads = [f"%{n}:vgpr_32 = DS_READ_B32_gfx9 %{n}, 0, 0, implicit $exec" for n in range(10)]
    uses = [f"DS_WRITE_B32_gfx9 %{n}, %{n}, 0, 0, implicit $exec" for n in range(10)]
    function = function_of(*defs, *loads, *uses, header=STACK, triple="amdgcn", cpu="gfx908")
    function.ir.attributes["amdgpu-num-vgpr"] = "9"
    assert allocated(function).spills == 0
    assert "$agpr0" in str(function)


def test_a_register_whose_upper_half_has_no_class_is_spilled_whole():
    values = [f"%{n}:sperc = EVLDD {8 * n}, $r1" for n in range(3)]
    uses = [f"STW %{n}.sub_32, {8 * n}, $r1" for n in range(3)]
    uses += [f"EVSTDD %{n}, {8 * n}, $r1" for n in range(3)]
    assert allocated(function_of(*values, *uses, triple="powerpcspe"), limit=2).spills > 0


def test_a_copy_that_vanishes_still_defines_the_lanes_that_its_source_lacks():
    function = function_of(
        "undef %0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec",
        "%1:vreg_64 = COPY %0",
        "DS_WRITE_B32_gfx9 %1.sub1, %1.sub0, 0, 0, implicit $exec",
        **GPU,
    )
    assert allocated(function, "regalloc<prepared>").copies == 0
