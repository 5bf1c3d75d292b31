"""The expected bytes follow from the Language Reference, and are those that llc 22 emits."""

import pytest

import mirkit
from mirkit.ir.symbols import Relocation


def load(ir, triple="x86_64", rest=""):
    indented = ir.strip().replace("\n", "\n  ")
    return mirkit.loads(f"--- |\n  {indented}\n...\n{rest}", triple=triple)


PRELUDE = """
%inner = type { i8, i32 }
%"a b" = type <{ i8, %inner }>
%node = type { %node*, i16 }
%hidden = type opaque
%loop = type { [1 x %loop] }
@e = external global [4 x %inner]
@other = external global i8
define void @f() {
entry:
  br label %next
next:
  ret void
}
"""


def initializer(value, triple="x86_64"):
    return load(f"{PRELUDE}@g = global {value}", triple).globals["g"].initializer


@pytest.mark.parametrize(
    ("value", "contents"),
    [
        ("i1 true", "01"),
        ("i7 -1", "7f"),
        ("i24 -2", "feffff00"),
        ("i16 u0x1234", "3412"),
        ("i16 s0x0001", "ffff"),
        ("i128 18446744073709551616", "00" * 8 + "01" + "00" * 7),
        ("half 1.5", "003e"),
        ("half 0xH7C01", "017c"),
        ("bfloat -2.0", "00c0"),
        ("bfloat 0xR3F80", "803f"),
        ("float 1.250000e+00", "0000a03f"),
        ("float 0x7FF4000000000000", "0000a07f"),
        ("double -0.0", "0000000000000080"),
        ("double 0x1", "0100000000000000"),
        ("x86_fp80 0xK3FFF8000000000000000", "0000000000000080ff3f" + "00" * 6),
        ("fp128 0xL00000000000000013FFF000000000000", "01" + "00" * 13 + "ff3f"),
        ("ppc_fp128 0xM3FF00000000000000000000000000001", "000000000000f03f01" + "00" * 7),
        ("ptr null", "00" * 8),
        ("ptr inttoptr (i16 -2 to ptr)", "feff" + "00" * 6),
        ("i64 ptrtoint (ptr getelementptr (%inner, ptr null, i32 2) to i64)", "10" + "00" * 7),
        ("i32 bitcast (<2 x i16> <i16 1, i16 2> to i32)", "01000200"),
        ("<3 x i16> <i16 1, i16 2, i16 3>", "0100020003000000"),
        ("<4 x i1> <i1 1, i1 0, i1 1, i1 1>", "0d"),
        ("<2 x i7> <i7 -38, i7 -10>", "5a3b"),
        ("<2 x half> splat (half 1.0)", "003c003c"),
        ("[2 x i24] [i24 1,\n i24 2] ; a comment", "0100000002000000"),
        ('[5 x i8] c"a;\\\\\\FF\\00"', "613b5cff00"),
        ("[0 x i8] []", ""),
        ("%inner { i8 1, i32 2 }", "0100000002000000"),
        ('%"a b" <{ i8 9, %inner { i8 1, i32 2 } }>', "090100000002000000"),
        ("%node { %node* null, i16 1 }", "00" * 8 + "01" + "00" * 7),
        ("{ i16, {}, [2 x i8] } { i16 1, {} {}, [2 x i8] zeroinitializer }", "01000000"),
    ],
)
def test_the_bytes_of_a_constant(value, contents):
    data = initializer(value)
    assert (data.contents.hex(), data.relocations, data.undefined) == (contents, (), ())


@pytest.mark.parametrize(
    ("value", "contents"),
    [
        ("{ i16, i24 } { i16 1, i24 2 }", "0001000000000200"),
        ("<4 x i1> <i1 1, i1 0, i1 1, i1 1>", "0b"),
        ("fp128 0xL00000000000000013FFF000000000000", "3fff" + "00" * 13 + "01"),
    ],
)
def test_big_endian_bytes(value, contents):
    assert initializer(value, "aarch64_be").contents.hex() == contents


def test_undefined_bytes_are_zero_and_listed():
    data = initializer("{ i16, <2 x i8>, i8 } { i16 undef, <2 x i8> <i8 5, i8 poison>, i8 6 }")
    assert data.contents.hex() == "000005000600"
    assert data.undefined == (range(2), range(3, 4))


@pytest.mark.parametrize(
    ("value", "relocation"),
    [
        ("{ i8, ptr } { i8 0, ptr @f }", Relocation(8, 8, "f")),
        ("ptr getelementptr inbounds nuw ([4 x %inner], ptr @e, i64 0, i8 2, i32 1)", Relocation(0, 8, "e", 20)),
        ("ptr getelementptr inrange(0, 8) (i32, ptr getelementptr (i8, ptr @e, i8 255), i64 -1)", Relocation(0, 8, "e", -5)),
        ("i8* bitcast (void ()* @f to i8*)", Relocation(0, 8, "f")),
        ("i64 add (i64 3, i64 ptrtoint (ptr @e to i64))", Relocation(0, 8, "e", 3)),
        ("ptr addrspace(270) addrspacecast (ptr @e to ptr addrspace(270))", Relocation(0, 4, "e", address_space=270)),
        ("ptr blockaddress(@f, %next)", Relocation(0, 8, "f", block="next")),
        ("i32 trunc (i64 sub (i64 ptrtoint (ptr @e to i64), i64 ptrtoint (ptr @g to i64)) to i32)", Relocation(0, 4, "e", minus="g")),
    ],
)  # fmt: skip
def test_addresses_are_relocations(value, relocation):
    data = initializer(value)
    assert data.relocations == (relocation,) and not any(data.contents)


@pytest.mark.parametrize(
    ("definition", "alignment"),
    [
        ("global i8 0", 4),  # AArch64 prefers that.
        ("global i8 0, align 2", 2),
        ("global i64 0, align 1", 8),
        ('global i64 0, section "a, align 4", align 1', 1),
        ("global [17 x i8] zeroinitializer", 16),
        ("global [2 x i8] [i8 1,\n i8 2], align 64", 64),
        ("external global [17 x i16]", 4),
    ],
)
def test_alignment(definition, alignment):
    module = load(f"@g = {definition}\n@h = global i8 0, align 256", "aarch64")
    assert module.globals["g"].alignment == alignment


def test_what_a_global_is():
    names = load(
        '@"a b" = internal addrspace(3) global [4 x ptr addrspace(5)] poison\n'
        "@c = external addrspace(4) constant i32\n"
        '@d = alias i32, getelementptr (i8, ptr addrspace(3) @"a b", i32 4)\n'
        "@e = alias void (i32, i32), ptr @f\n"
        "declare void @f(i32, i32)",
        "amdgcn",
    ).globals
    shared, outside = names["a b"], names["c"]
    assert (shared.address_space, shared.size, shared.is_declaration) == (3, 16, False)
    assert shared.initializer.undefined == (range(16),) and "internal" in shared.keywords
    assert (outside.address_space, outside.initializer, outside.size) == (4, None, 4)
    assert names["d"].aliasee == Relocation(0, 4, "a b", 4, 3) and names["d"].address_space == 3
    assert names["e"].aliasee.symbol == "f"
    assert (names["f"].kind, names["f"].is_declaration) == ("function", True)


def test_the_targets_layout_wins_as_in_llc():
    module = load('target datalayout = "E-p:16:16"\n@g = global ptr null')
    assert module.globals["g"].size == 8 and not module.data_layout.is_big_endian


def test_a_declaration_that_a_pass_adds_is_found():
    module = load("@g = global i8 0")
    assert list(module.globals) == ["g"]
    module.ir_text += "declare void @h()\n"
    assert list(module.globals) == ["g", "h"]


def test_a_signature():
    module = load(
        "%s = type { i8, i64 }\n"
        "define internal fastcc noundef range(i8 0, 4) zeroext i8 @f(ptr sret(%s) align 16 %out,\n"
        '    i16 inreg signext "key"="a, b" %"x y", <3 x float>, { i32, ptr } %pair, ...) #0 {\n'
        "  ret i8 0\n}\n"
        "declare !dbg !0 cc 10 { i64, i64 } @g(ptr byval([3 x i16]))"
    )
    convention, result, (out, small, vector, pair), is_variadic = module["f"].signature
    assert (convention, is_variadic, result.type.bits) == ("fastcc", True, 8)
    assert result.attributes == {"noundef": "", "range": "i8 0, 4", "zeroext": ""}
    assert (out.attributes, out.pointee.size) == ({"sret": "%s", "align": "16"}, 16)
    assert (small.name, small.attributes) == ("x y", {"inreg": "", "signext": "", "key": "a, b"})
    assert (vector.type.size, vector.type.store_size, vector.type.alignment) == (16, 12, 16)
    assert pair.type.offsets == (0, 8)
    other = module.globals["g"].signature
    assert (other.result.type.size, other.result.attributes) == (16, {})
    assert other.parameters[0].pointee.size == 6


def test_without_ir_a_function_takes_and_returns_nothing():
    signature = mirkit.loads("name: f\n", triple="riscv32")["f"].signature
    assert (signature.result.type.kind, signature.parameters) == ("void", ())


def test_the_constant_pool():
    pool = "constants:\n  - { id: 0, value: '<2 x i16> <i16 1, i16 1>' }\n  - { id: 1, value: ptr @e }\n  - { id: 2, value: i8 huge }\n"
    ones, address, wrong = load(PRELUDE, rest=f"---\nname: f\n{pool}")["f"].constants
    assert (ones.data.contents.hex(), ones.alignment) == ("01000100", 4)
    assert address.data.relocations == (Relocation(0, 8, "e"),)
    with pytest.raises(mirkit.Unsupported, match="the constant 'i8 huge'") as caught:
        _ = wrong.data
    assert caught.value.position.text[caught.value.position.column - 1 :] == "huge }"


@pytest.mark.parametrize(
    ("value", "cause", "at"),
    [
        ("<vscale x 1 x i8> zeroinitializer", "not support scalable vectors", "vscale"),
        ("%hidden zeroinitializer", "not support the type 'opaque'", "opaque"),
        ("%loop zeroinitializer", "nested over 100 deep", ""),
        ("[1 x " * 5000 + "i8" + "]" * 5000 + " undef", "nested over 100 deep", "[1"),
        ("i64 " + "add (i64 1, i64 " * 5000 + "1" + ")" * 5000, "nested over 100 deep", "1, i64"),
        ("[99999999999 x i8] zeroinitializer", "over 256 MiB", "zeroinit"),
        ("i64 xor (i64 1, i64 2)", "not support 'xor'", "xor"),
        ("ptr addrspacecast (ptr addrspace(1) null to ptr)", "an addrspacecast", "addrspacecast"),
        ("i128 ptrtoint (ptr @e to i128)", "made wider", "ptrtoint"),
        ("%missing undef", "undefined type '%missing'", "%missing"),
        ("ptr @missing", "undefined value '@missing'", "@missing"),
        ("float 0.1", "not exactly a value of type float", "0.1"),
        ("[2 x i8] [i8 1]", "has 2 elements", "[i8"),
        ("[1 x i8] [i8 1, i8 2]", "has 1 elements", "[i8"),
        ("[1 x i8] [i16 1]", "the type that is declared", "i16"),
        ('[1 x i8] c"ab"', r"type is \[2 x i8\]", 'c"'),
        ("[2 x i8] [i8 1", "expected ',' or ']', but found the end", ""),
    ],
    ids=lambda each: each[:30],
)
def test_what_cannot_be_read_is_refused_only_when_asked_for(value, cause, at):
    variable = load(f"{PRELUDE}@g = global {value}").globals["g"]
    with pytest.raises(mirkit.MirkitError, match=f"initializer of @g: .*{cause}") as caught:
        _ = variable.initializer
    place = caught.value.position
    assert place.text[place.column - 1 :].startswith(at)
