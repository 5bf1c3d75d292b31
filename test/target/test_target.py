"""Finding a target, and what it answers. The facts are those of the architectures' manuals."""

import pytest

from mirkit import MirkitError, Unsupported
from mirkit.description.storage import pack_tables, read_tables
from mirkit.target import find_target


def test_march_replaces_the_architecture_of_the_triple():
    assert find_target("x86_64-apple-darwin", march="x86").triple == "i386-apple-darwin"


def test_unknown_names_offer_the_nearest():
    with pytest.raises(Unsupported, match="'riscv65'; did you mean 'riscv64'"):
        find_target("riscv65")
    with pytest.raises(MirkitError, match="processor 'haswel'; did you mean 'haswell'"):
        find_target("x86_64", cpu="haswel")


def test_an_alias_is_its_processor():
    alias, processor = (find_target("aarch64", cpu=cpu) for cpu in ("cyclone", "apple-a7"))
    assert alias.features == processor.features != find_target("aarch64").features


def test_features_bring_and_take_those_that_they_imply():
    assert find_target("x86_64", features="+avx2").has_feature("sse4.2")
    assert not find_target("x86_64", features="+avx2,-sse3").has_feature("avx")


@pytest.mark.parametrize(("triple", "bits"), [("riscv32", 32), ("riscv64", 64)])
def test_sizes_follow_the_mode(triple, bits):
    target = find_target(triple)
    assert target.register_class("gpr").size == target.pointer_size() == bits


def test_registers_overlap_by_their_units():
    target = find_target("x86_64")
    al, ah, rax = map(target.register, ("al", "ah", "rax"))
    assert target.overlaps(al, rax) and not target.overlaps(al, ah)
    assert rax in target.superregs(ah) and target.is_subreg(rax, al)


def test_subregister_indices_compose():
    target = find_target("amdgcn", cpu="gfx900")
    upper, second, fourth = map(target.subreg_index, ("sub2_sub3", "sub1", "sub3"))
    assert target.compose_subregs(upper, second) == fourth
    assert target.compose_lanes(upper, target.lane_mask(second)) == target.lane_mask(fourth)
    quad = target.register("vgpr4_vgpr5_vgpr6_vgpr7")
    assert target.register_name(target.subreg(quad, upper)) == "vgpr6_vgpr7"


def test_classes_relate():
    target = find_target("aarch64")
    with_zero, with_sp = map(target.register_class, ("gpr64", "gpr64sp"))
    common = target.common_subclass(with_zero, with_sp)
    assert set(common.registers) == set(with_zero.registers) & set(with_sp.registers)
    assert target.common_subclass(with_zero, target.register_class("fpr64")) is None


def test_opcodes_have_named_operands_and_relatives():
    target = find_target("amdgcn", cpu="gfx900")
    long = target.opcode("V_ADD_F32_e64")
    assert long.operand_index("src1") == 4
    assert target.related_opcode("e32", long).name == "V_ADD_F32_e32"


def test_an_overloaded_intrinsic_is_found_with_its_suffixes():
    target = find_target("aarch64")
    assert target.find_intrinsic("llvm.memcpy.p0.p0.i64").name == "llvm.memcpy"
    assert target.find_intrinsic("llvm.trap.i32") is None


def test_tables_survive_their_file_and_another_version_is_refused(tmp_path):
    tables = {"squares": {number: [number**2] * 9 for number in range(2000)}}
    path = tmp_path / "t.description"
    path.write_bytes(pack_tables(tables, "a remark"))
    assert dict(read_tables(path)["squares"]) == tables["squares"]
    path.write_bytes(path.read_bytes().replace(b"description 1", b"description 2", 1))
    with pytest.raises(MirkitError, match="not a target description of version 1"):
        read_tables(path)
