"""The targets whose hooks are sampled from LLVM. What is expected comes from their ABIs."""

import subprocess
import sys

import pytest

import mirkit
from mirkit.analysis.places import layout_of, locate, overlap
from mirkit.hooks.branches import Branches
from mirkit.hooks.commuting import Commuting
from mirkit.hooks.registers import RegisterHooks, reserved_registers
from mirkit.hooks.spills import Spills
from mirkit.ir import MachineFunction
from mirkit.target import find_target
from mirkit.target.registry import built_in_architectures


def load(triple, *lines, **options):
    body = "".join(f"  {'' if line.startswith('bb.') else '  '}{line}\n" for line in lines)
    return mirkit.loads(f"name: f\nbody: |\n{body}", triple=triple, **options)["f"]


def reserved(function):
    return set(map(function.target.register_name, reserved_registers(function)))


def test_every_name_finds_its_target():
    for each in built_in_architectures():
        for word in (*each.triples, *each.marches, *each.flags):
            assert each in built_in_architectures(word), word
        if each.description.has_table("triples"):
            assert set(each.triples) <= set(each.description.table("triples"))


def test_a_run_opens_only_its_own_target():
    script = (
        "import sys; opened = []\n"
        "sys.addaudithook(lambda event, args: event == 'open' and opened.append(str(args[0])))\n"
        "import mirkit; mirkit.loads('name: f', triple='s390x')\n"
        "print(*(p.rpartition('/')[2] for p in opened if p.endswith('.description')))\n"
        "print(*{m.split('.')[2] for m in sys.modules if m.startswith('mirkit.targets.')})"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["systemz.description", "systemz"]


@pytest.mark.parametrize(
    ("triple", "cpu", "bits", "order", "features"),
    [
        ("thumbv8.1m.main-none-eabi", "", 32, "e", "thumb-mode thumb2 mclass"),
        ("thumb", "cortex-a9", 32, "e", "thumb-mode v7"),
        ("armebv7", "", 32, "E", "v7"),
        ("powerpc64le-linux-gnu", "", 64, "e", "vsx 64bit"),
        ("powerpc-linux-gnu", "", 32, "E", ""),
        ("mips64el-linux-gnuabi64", "", 64, "e", "gp64"),
        ("mips64-linux-gnuabin32", "", 32, "E", "gp64"),
        ("s390x-ibm-linux", "z13", 64, "E", "vector"),
        ("loongarch32", "", 32, "e", "32bit"),
        ("avr", "", 16, "e", ""),
        ("sparcv9", "", 64, "E", "v9"),
        ("wasm64", "", 64, "e", ""),
    ],
)
def test_what_a_triple_implies(triple, cpu, bits, order, features):
    target = find_target(triple, cpu=cpu)
    assert (target.pointer_size(), target.data_layout[0]) == (bits, order)
    assert set(features.split()) <= target.features


@pytest.mark.parametrize(
    ("triple", "stack_pointer", "frame_pointer", "saved", "scratch"),
    [
        ("armv7-linux-gnueabihf", "sp", "r11", "r4 r11 d8", "r0 r12 d7"),
        ("thumbv7m-none-eabi", "sp", "r7", "r4 r8", "r3"),
        ("powerpc64le-linux-gnu", "x1", "x31", "x14 f14 cr2 v20", "x12 f13 v19"),
        ("powerpc-linux-gnu", "r1", "r31", "r14 f31", "r3"),
        ("s390x-linux-gnu", "r15d", "r11d", "r6d f8d", "r5d f7d"),
        ("loongarch64", "r3", "r22", "r23 r31", "r4 r20"),
        ("mipsel-linux-gnu", "sp", "fp", "s0 s7 d10", "t0 a0"),
        ("m68k", "sp", "a6", "d2 a2", "d0 a1"),
    ],
)
def test_reserved_and_saved_registers(triple, stack_pointer, frame_pointer, saved, scratch):
    function = MachineFunction("f", find_target(triple))
    assert stack_pointer in reserved(function) and frame_pointer not in reserved(function)
    kept = function.target.hooks(RegisterHooks).callee_saved_registers(function)
    names = set(map(function.target.register_name, kept))
    assert set(saved.split()) <= names and names.isdisjoint(scratch.split())
    function.ir.attributes["frame-pointer"] = "all"
    assert frame_pointer in reserved(function)


@pytest.mark.parametrize(("features", "unused"), [("", "d0_64"), ("+fp64", "d0")])
def test_mips_has_one_kind_of_double(features, unused):
    names = reserved(load("mips", cpu="mips32r5", features=features))
    assert names & {"d0", "d0_64"} == {unused}


def test_features_reserve_registers():
    plain, limited = (load("armv7", features=f) for f in ("+neon", "+reserve-r9,-d32"))
    assert {"r9", "d16", "q8"} <= reserved(limited) - reserved(plain)


@pytest.mark.parametrize(("triple", "alignment"), [("s390x", 8), ("sparc", 8), ("arm", 64)])
def test_a_stack_that_is_never_realigned_caps_its_objects(triple, alignment):
    text = "name: f\nstack:\n  - { id: 0, size: 4, alignment: 64 }\n"
    assert mirkit.loads(text, triple=triple)["f"].frame.objects[0].alignment == alignment


def test_an_attribute_chooses_the_instruction_set():
    module = mirkit.loads('--- |\n  define void @f() "mips16" { ret void }\n', triple="mips")
    assert module["f"].target.hooks(Branches).jump == "Bimm16"


def test_a_function_that_reads_the_toc_pointer_keeps_it():
    assert "x2" in reserved(load("powerpc64le", "bb.0:", "%0:g8rc = ADDI8 $x2, 8"))
    assert "x2" not in reserved(load("powerpc64le", "bb.0:", "%0:g8rc = LI8 8"))


@pytest.mark.parametrize(
    ("triple", "cpu", "rc", "reg", "expected"),
    [
        ("armv7", "", "gpr", "r4", "STRi12 $r4, %stack.0, 0, 14 /* CC::al */, $noreg"),
        ("thumbv6m", "", "tgpr", "r4", "tSTRspi $r4, %stack.0, 0, 14 /* CC::al */, $noreg"),
        (
            "thumbv7",
            "",
            "gprpair",
            "r4_r5",
            "t2STRDi8 $r4, $r5, %stack.0, 0, 14 /* CC::al */, $noreg",
        ),
        ("powerpc64le", "pwr8", "vsrc", "v2", "STXVD2X $v2, 0, %stack.0"),
        ("powerpc64le", "pwr9", "vsrc", "v2", "STXV $v2, 0, %stack.0"),
        ("s390x", "", "gr64bit", "r2d", "STG $r2d, %stack.0, 0, $noreg"),
        ("loongarch32", "", "gpr", "r4", "ST_W $r4, %stack.0, 0"),
        ("loongarch64", "", "gpr", "r4", "ST_D $r4, %stack.0, 0"),
        ("mips64", "", "gpr64", "a0_64", "SD $a0_64, %stack.0, 0"),
    ],
)
def test_spills(triple, cpu, rc, reg, expected):
    function = load(triple, "bb.0:", cpu=cpu)
    target = function.target
    spills, reg_class = target.hooks(Spills), target.register_class(rc)
    slot = spills.create_slot(function, reg_class)
    store = spills.store(function.blocks[0], None, target.register(reg), False, slot, reg_class)
    assert str(store).partition(" ::")[0] == expected


def test_a_branch_is_rewritten_with_its_block_in_its_place():
    function = load("thumbv7", "bb.0:", "t2Bcc %bb.2, 1, $cpsr", "bb.1:", "bb.2:")
    first, second, last = function.blocks
    middle = function.target.hooks(Branches).split_edge(first, last)
    assert [str(each).replace(" /* CC::al */", "") for each in (*first, *middle)] == [
        f"t2Bcc {middle}, 1 /* CC::ne */, $cpsr",
        f"t2B {second}, 14, $noreg",
        f"t2B {last}, 14, $noreg",
    ]


def test_a_jump_with_a_condition_is_no_jump():
    function = load("thumbv7", "bb.0:", "t2B %bb.1, 0, $cpsr", "bb.1:")
    assert function.target.hooks(Branches).analyze(function.blocks[0]) is None


def test_only_a_plain_swap_commutes():
    function = load(
        "powerpc64le",
        "bb.0:",
        "%0:vsrc = XVMADDADP undef %1:vsrc, undef %2:vsrc, undef %3:vsrc, implicit $rm",
        "%4:gprc = RLWIMI undef %5:gprc, undef %6:gprc, 0, 8, 15",
    )
    fused, insert = function.blocks[0]
    can_commute = function.target.hooks(Commuting).can_commute
    assert can_commute(fused, 2, 3) and not can_commute(fused, 1, 2)
    assert not can_commute(insert, 1, 2)


def test_webassembly_is_not_allocated():
    line = "%0:i32 = CONST_I32 1, implicit-def $arguments\n    RETURN %0, implicit-def $arguments"
    module = mirkit.loads(
        f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {line}\n", triple="wasm32"
    )
    with pytest.raises(mirkit.Unsupported, match="webassembly has no registers to allocate"):
        mirkit.run_passes(module, ["regalloc"])


@pytest.mark.parametrize(
    ("triple", "given", "printed"),
    [
        ("arm", "isLRSpilled: true", "isLRSpilled:     true"),
        ("hexagon", "stackAlignBaseReg: '$r16'", "stackAlignBaseReg: '$r16'"),
        ("wasm32", "params: [i32, f64]", "params:          [ i32, f64 ]\n  results:         [  ]"),
    ],
)
def test_function_information(triple, given, printed):
    module = mirkit.loads(
        f"name: f\nmachineFunctionInfo:\n  {given}\nbody: |\n  bb.0 ():\n", triple=triple
    )
    assert f"machineFunctionInfo:\n  {printed}\n" in mirkit.dumps(module)


SAMPLED = [each for each in built_in_architectures() if each.description.has_table("triples")]


@pytest.mark.parametrize("architecture", SAMPLED, ids=lambda each: each.name)
def test_the_validators_places_overlap_as_the_registers_do(architecture):
    target = architecture.target(architecture.triples[0])
    layout = layout_of(target)
    registers = {
        reg for rc in target.register_classes() if rc.is_allocatable for reg in rc.registers
    }
    for reg in registers:
        place, name = layout.physical(reg), target.register_name(reg)
        sharing = {other for other in registers if overlap(place, layout.physical(other))}
        assert sharing == registers.intersection(target.aliases(reg)), name
    for rc in target.register_classes():
        for reg in rc.registers if rc.is_allocatable else ():
            for part in registers.intersection(target.subregs(reg)):
                index = target.subreg_index_of(reg, part)
                spans = locate(layout.physical(part), layout.physical(reg))
                is_common = target.subclass_with_subreg(rc, index) is rc
                assert spans and (spans == layout.part(rc, index) or not is_common), (rc, index)
