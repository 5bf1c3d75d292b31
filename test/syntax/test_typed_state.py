import copy
import json

import pytest

import mirkit
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import MachineFunction, StackObject
from mirkit.ir.clone import clone
from mirkit.ir.function import Substitution
from mirkit.syntax.header import records
from mirkit.syntax.schema import arranged
from mirkit.target import find_target
from mirkit.targets.amdgpu.info import AmdgpuInfo, Argument
from mirkit.targets.x86.info import X86Info

TEXT = """
name: f
exposesReturnsTwice: true
frameInfo:
  hasVAStart: true
  stackProtector: '%stack.4'
  savePoint: [{ point: '%bb.1', registers: ['$vgpr41', '$vgpr40'] }]
  ofAnotherVersion: 7
stack:
  - { id: 2, size: 4, type: spill-slot, callee-saved-register: '$vgpr40' }
  - { id: 4, size: 8, alignment: 8, local-offset: 0 }
callSites: [{ bb: 0, offset: 0 }]
debugValueSubstitutions: [{ srcinst: 1, srcop: 2, dstinst: 3, dstop: 4, subreg: 5 }]
constants: [{ id: 0, value: i32 1 }]
machineFunctionInfo:
  stackPtrOffsetReg: '$sgpr32'
  wwmReservedRegs: ['$vgpr1']
  scavengeFI: '%stack.4'
  argumentInfo: { workItemIDX: { reg: '$vgpr0', mask: 15 }, workItemIDY: { offset: 4 } }
  mode: { ieee: false, older: true }
body: |
  bb.0:
    $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0
  bb.1:
    S_ENDPGM 0
"""


@pytest.fixture
def function():
    return mirkit.loads(TEXT, triple="amdgcn", cpu="gfx900", verify=False)["f"]


def test_keys_become_typed_fields(function):
    frame, info, reg = function.frame, function.target_info(AmdgpuInfo), function.target.register
    saved, guard = frame.objects
    assert function.exposes_returns_twice and not function.has_eh_funclets
    assert frame.has_va_start and frame.max_call_frame_size is None and frame.max_alignment == 8
    assert frame.stack_protector is guard is info.scavenge_fi
    assert frame.saved_at_points == {function.blocks[1]: (reg("vgpr41"), reg("vgpr40"))}
    assert frame.saved_registers() == {saved: reg("vgpr40")}
    assert (saved.local_offset, guard.local_offset) == (None, 0)
    assert function.debug_value_substitutions == [Substitution(1, 2, 3, 4, 5)]
    assert (info.stack_ptr_offset_reg, info.frame_offset_reg) == (reg("sgpr32"), reg("fp_reg"))
    assert info.wwm_reserved_regs == (reg("vgpr1"),) and not info.mode.ieee
    assert info.argument_info["workItemIDX"] == Argument(reg("vgpr0"), mask=15)
    assert info.argument_info["workItemIDY"] == Argument(offset=4)
    assert "ofAnotherVersion: 7" in str(function) and "older:" in str(function)
    with pytest.raises(mirkit.MirkitError, match="has no X86Info"):
        function.target_info(X86Info)


@pytest.mark.parametrize("triple", ["amdgcn", "aarch64", "riscv64", "x86_64"])
def test_a_new_functions_fields_have_the_defaults_of_their_keys(triple):
    function = MachineFunction("f", find_target(triple))
    schema = function.target.hooks(SyntaxHooks).info_schema
    assert arranged(function.info, schema, simplify=True) == {}
    assert arranged(function.header, records.HEADER.schema, simplify=True) == {}
    assert arranged(function.frame.info, records.FRAME.schema, simplify=True) == {"maxAlignment": 1}
    assert arranged(StackObject(4, 4).details, records.DETAILS.schema, simplify=True) == {}


def test_a_view_reads_the_fields_as_they_are_now(function):
    view = function.info
    assert view["stackPtrOffsetReg"] == "$sgpr32" and view["scavengeFI"] == "%stack.1"
    assert view["argumentInfo"]["workItemIDX"] == {"reg": "$vgpr0", "mask": 15}
    assert "spillPhysVGPRs" not in view and view.get("spillPhysVGPRs", ()) == ()
    assert json.loads(json.dumps(view)) == view == copy.deepcopy(view) == dict(view)
    function.target_info(AmdgpuInfo).has_spilled_vgprs = True
    assert view["hasSpilledVGPRs"] and (view | {"ldsSize": 1})["hasSpilledVGPRs"]
    assert function.frame.info["savedAtPoints"] == {function.blocks[1]: ["$vgpr40", "$vgpr41"]}
    assert function.frame.info["maxCallFrameSize"] == 0xFFFFFFFF
    assert function.header["constants"] == [{"id": 0, "value": "i32 1", "alignment": 4}]


def test_a_view_writes_the_fields_at_any_depth(function):
    info, reg = function.target_info(AmdgpuInfo), function.target.register
    function.info["frameOffsetReg"] = "$sgpr33"
    function.info["mode"] |= {"dx10-clamp": False}
    function.info["argumentInfo"]["workItemIDX"]["reg"] = "$vgpr2"
    function.info["argumentInfo"].setdefault("flatScratchInit", {})["reg"] = "$sgpr6_sgpr7"
    function.info.setdefault("spillPhysVGPRs", []).append("$vgpr3")
    assert function.info.pop("wwmReservedRegs") == ["$vgpr1"]
    assert info.frame_offset_reg == reg("sgpr33") and not info.mode.dx10_clamp
    assert info.argument_info["workItemIDX"].reg == reg("vgpr2")
    assert info.argument_info["flatScratchInit"].reg == reg("sgpr6_sgpr7")
    assert (info.spill_phys_vgprs, info.wwm_reserved_regs) == ((reg("vgpr3"),), ())

    function.header["constants"].append({"id": 1, "value": "i8 2", "alignment": 1})
    function.header["debugValueSubstitutions"][0]["dstinst"] = 9
    function.frame.info["hasCalls"] = True
    function.frame.objects[1].details["local-offset"] = 16
    assert function.constants[1].data.contents == b"\2" and function.frame.has_calls
    assert function.debug_value_substitutions[0].destination == 9
    assert function.frame.objects[1].local_offset == 16


def test_assigning_a_dictionary_resets_the_rest(function):
    function.info = {"ldsSize": 4}
    function.frame.info = {"stackSize": 16}
    function.header = function.header
    info = function.target_info(AmdgpuInfo)
    assert (info.lds_size, info.mode.ieee, info.scavenge_fi) == (4, True, None)
    assert info.stack_ptr_offset_reg == function.target.register("sp_reg")
    assert (function.frame.stack_size, function.frame.has_va_start) == (16, False)
    assert function.frame.other == {} and function.exposes_returns_twice
    assert len(function.call_sites) == 1


def test_a_name_that_is_no_register_is_refused(function):
    with pytest.raises(mirkit.MirkitError, match="unknown register name 'sgpr999'"):
        function.info["stackPtrOffsetReg"] = "$sgpr999"


def test_the_details_of_an_object_that_has_no_function_yet(function):
    item = StackObject(4, 4, "spill-slot")
    item.details["callee-saved-register"] = "$vgpr42"
    function.frame.objects.append(item)
    assert "callee-saved-register: '$vgpr42'" in str(function)
    assert function.frame.saved_registers()[item] == function.target.register("vgpr42")


def test_a_clone_names_its_own_blocks_objects_and_calls(function):
    twin, text = clone(function), str(function)
    assert str(twin) == text
    assert twin.frame.stack_protector is twin.frame.objects[1]
    assert twin.target_info(AmdgpuInfo).scavenge_fi is twin.frame.objects[1]
    assert twin.frame.save_points == (twin.blocks[1],)
    assert list(twin.call_sites) == [twin.blocks[0].first]
    twin.info["mode"]["ieee"] = True
    twin.constants[0].alignment = 16
    twin.debug_value_substitutions.clear()
    twin.frame.other.clear()
    assert str(function) == text
