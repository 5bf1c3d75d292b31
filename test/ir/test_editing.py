"""Changing a function keeps its lists, links and use lists right."""

import pytest

import mirkit
from mirkit.ir import ImmOperand, MemoryOperand, define, pointer, probability, scalar, use, vector
from mirkit.ir.clone import clone

TEXT = """
name: f
tracksRegLiveness: true
stack: [{id: 0, size: 8}]
body: |
  bb.0:
    successors: %bb.1(1), %bb.2(3)
    %0:gr64 = MOV64rm %stack.0, 1, $noreg, 0, $noreg :: (load (s64) from %stack.0)
    %1:gr32 = COPY %0.sub_32bit
    %2:gr32 = ADD32rr %1, %1, implicit-def $eflags
    JCC_1 %bb.2, 4, implicit $eflags
  bb.1:
    BUNDLE {
      NOOP
      NOOP
    }
  bb.2:
    RET 0, %2
"""


@pytest.fixture
def function():
    return mirkit.loads(TEXT, triple="x86_64")["f"]


def names(instrs):
    return [instr.opcode.name for instr in instrs]


def test_erasing_and_inserting_again_updates_the_use_lists(function):
    load, copy, add, _ = function.blocks[0]
    registers, wide = function.registers, load.reg(0)
    copy.erase()
    assert (load.next, add.prev) == (add, load)
    assert registers.uses(wide) == [] and registers.definition(copy.reg(0)) is None
    add.insert_before(copy)
    assert registers.uses(wide) == [copy.operands[1]] and registers.definition(copy.reg(0)) is copy


def test_a_loop_may_erase_the_instruction_that_it_is_at(function):
    for instr in function.instructions():
        instr.erase()
    assert all(block.first is None and block.last is None for block in function.blocks)
    assert all(map(function.registers.is_unreferenced, function.registers.virtuals()))


def test_a_physical_register_takes_the_place_of_a_subregister_index(function):
    load, copy, *_ = function.blocks[0]
    function.registers.replace(load.reg(0), function.target.register("rbx"))
    assert str(copy) == "%1:gr32 = COPY $ebx"


def test_build_adds_ties_and_implicit_operands(function):
    add = list(function.blocks[0])[2]
    result = function.registers.create_like(add.reg(0))
    built = add.insert_after(function.build("SUB32ri", define(result), use(add.reg(0)), 7))
    assert str(built) == "%3:gr32 = SUB32ri %2, 7, implicit-def $eflags"
    assert built.operands[1].tied is built.operands[0]
    built.add_operand(ImmOperand(9))
    assert str(built).endswith("7, 9, implicit-def $eflags")
    built.remove_operand(1)
    assert built.operands[0].tied is None and function.registers.has_one_use(add.reg(0))


def test_asking_for_the_wrong_kind_of_operand_points_at_it(function):
    with pytest.raises(mirkit.MirkitError, match="operand 1 of JCC_1 is not a register") as caught:
        function.blocks[0].last.reg(1)
    assert caught.value.position[1:3] == (11, 18)


def test_a_bundle_takes_in_what_is_put_inside_it_and_survives_its_head(function):
    head, first, last = function.blocks[1]
    last.insert_before(function.build("LFENCE"))
    assert names(last.bundle_head().bundle()) == ["BUNDLE", "NOOP", "LFENCE", "NOOP"]
    head.erase()
    assert last.bundle_head() is first


def test_edges_keep_their_probabilities(function):
    entry, middle, last = function.blocks
    assert entry.probabilities == [probability.CERTAIN // 4, probability.CERTAIN // 4 * 3]
    entry.replace_successor(middle, last)
    assert (entry.successors, entry.probabilities) == ([last], [probability.CERTAIN])
    function.erase_block(middle)
    assert function.blocks == (entry, last) and last.predecessors == [entry]
    fresh = function.create_block(after=entry)
    assert function.blocks == (entry, fresh, last) and fresh.number == 3


def test_constraining_a_class(function):
    registers, target = function.registers, function.target
    reg = function.blocks[2].last.reg(1)
    assert registers.constrain(reg, target.register_class("vr128")) is None
    assert registers.constrain(reg, target.register_class("gr32_abcd"), at_least=5) is None
    assert registers.constrain(reg, target.register_class("gr32_abcd")).name == "gr32_abcd"


def test_a_clone_is_equal_and_apart(function):
    before, twin = str(function), clone(function)
    assert str(twin) == before
    twin.blocks[0].first.operands[1].object.size = 16
    twin.blocks[0].last.erase()
    assert str(function) == before != str(twin)


def test_an_analysis_is_kept_until_it_is_invalidated(function):
    def fresh(_):
        return object()

    first = function.analysis(fresh)
    function.invalidate(keep=[fresh])
    assert function.analysis(fresh) is first
    function.invalidate()
    assert function.cached_analysis(fresh) is None


def test_parse_instruction_wants_a_class_for_a_new_register(function):
    with pytest.raises(mirkit.MirkitError, match="%9 is a new register"):
        mirkit.parse_instruction(function, "%9 = COPY %2")


def test_types_and_memory_operands():
    assert vector(4, scalar(16)) is vector(4, scalar(16))
    pointers = vector(2, pointer(3, 32), scalable=True)
    assert (pointers.text, pointers.size, pointers.address_space) == ("<vscale x 2 x p3>", 64, 3)
    access = MemoryOperand(is_load=True, type=scalar(12), offset=20, base_alignment=16)
    assert (access.size, access.alignment) == (2, 4)
