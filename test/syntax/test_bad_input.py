"""Files as they arrive, the limits, and the messages for bad input."""

import re
from pathlib import Path

import pytest

import mirkit
from mirkit import files

SAMPLE = (Path(__file__).parent / "Inputs" / "x86.mir").read_text()


def error_of(text):
    with pytest.raises(mirkit.MirkitError) as caught:
        mirkit.loads(text, triple="x86_64")
    return caught.value


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        "\ufeff" + SAMPLE,
        SAMPLE.rstrip(),
        SAMPLE.replace("\n", "  \n"),
        SAMPLE.replace(" ", "\u00a0"),
        SAMPLE.replace("body:             |", "body:\t|").replace(" = ", "\t= "),
    ],
    ids=["crlf", "cr", "bom", "no-newline", "trailing", "no-break", "tabs"],
)
def test_gives_the_result_of_the_clean_file(saved):
    assert mirkit.dumps(mirkit.loads(saved)["pick"]) == SAMPLE[SAMPLE.index("---\nname") :]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (re.sub(r"(?m)^ +", "", SAMPLE), "lost its indentation"),
        ("".join(f"{n} {x}\n" for n, x in enumerate(SAMPLE.split("\n"))), "line numbers"),
        (SAMPLE.replace("RET", "\x1b[1mRET"), "colour codes"),
        ("define void @f() {\n  ret void\n}\n", "LLVM IR, not MIR"),
        (b"BC\xc0\xde5\x14\0\0".decode(errors="surrogateescape"), "bitcode"),
        (SAMPLE.encode("utf-16").decode(errors="surrogateescape"), "UTF-16"),
        (" \n", "is empty"),
        ("name: f\nx: " + "[" * 100 + "]" * 100, "nested over 64 deep"),
        ("name: f\na: &a [1, 1]\nb: [*a, *a]", "an alias may only name"),
    ],
    ids=lambda value: value if len(value) < 25 and value.isprintable() else "",
)
def test_names_the_cause(text, cause):
    assert cause in error_of(text).message


# The messages and columns are llc's. A `^` marks the place.
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("$eax = ^MOV32 1", "unknown machine instruction name 'MOV32'"),
        ("^$eex = MOV32ri 1", "unknown register name 'eex'"),
        ("$eax = MOV32rr ^, $ebx", "expected a machine operand"),
        ("$eax = XOR32rr $eax ^$eax", "expected ',' before the next machine operand"),
        ("$eax = MOV32r0^", "missing implicit register operand 'implicit-def $eflags'"),
        ("JMP_1 ^%bb.7", "use of undefined machine basic block #7"),
        ("JMP_1 %bb.^x", "expected a number after '%bb.'"),
        ("RET64 ^bb.1:", "basic block definition should be located at the start of the line"),
        ("^%5000000000:gr32 = MOV32ri 1", "expected 32-bit integer (too large)"),
        ("%0:^gr33 = MOV32ri 1", "expected '_', register class, or register bank name"),
        ("%0:_ ^= G_IMPLICIT_DEF", "generic virtual registers must have a type"),
        ("%0:_(^<4 s32>) = G_IMPLICIT_DEF", "expected <M x sN> or <M x pA> for vector type"),
        ("%0:_(<vscale ^4 x s8>) = G_IMPLICIT_DEF", "expected <vscale x M x sN> or <vscale x M x"),
        ("%0:_(^<vscale x s8>) = G_IMPLICIT_DEF", "expected <vscale x M x sN> or <vscale M x pA>"),
        ("%0:_(<^0 x s8>) = G_IMPLICIT_DEF", "invalid number of vector elements"),
        ("%0:_(^i32) = G_IMPLICIT_DEF", "expected sN, pA, <M x sN>"),
        ("$eax = COPY %0(<2 x ^i16>)", "expected tied-def or low-level type after '('"),
        ("RET64 :: (load (^killed))", "expected sN, pA, <M x sN>"),
        ("RET64 ^csr_46", "a typed immediate operand should start with one of 'i', 's', or 'p'"),
        ("RET64 shufflemask(0)^", "shufflemask should have > 1 element"),
        ("RET64 shufflemask^", "expected syntax shufflemask(<integer or undef>, ...)"),
        ("RET64 0 ^!", "expected ',' before the next machine operand"),
        ("$eax(^s32) = G_ADD i32 $eax", "unexpected type on physical register"),
        ("RET64 ^$eex $eax", "unknown register name 'eex'"),
        ("RET64 :: (load (s8) from ^%ir.p)", "use of undefined IR value '%ir.p'"),
        ("RET64 ^}", "extraneous closing brace ('}')"),
    ],
)
def test_errors_in_a_body(line, message):
    error = error_of(f"name: f\nbody: |\n  bb.0:\n    {line.replace('^', '')}\n")
    assert error.message.startswith(message)
    assert (error.position.line, error.position.column) == (4, line.index("^") + 5)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("alignment: ^3", "must be 0 or a power of two"),
        ("alignment: ^-4", "invalid number"),
        ("alignment: [ ^4 ]", "unexpected scalar"),
        ("registers: [{ ^id: 0 }]", "missing required key 'class'"),
        ("registers: [{id: ^4294967296, class: gr8}]", "out of range number"),
        ("stack: [{ ^offset: 0, id: 0 }]", "missing required key 'size'"),
        ("stack: [{id: 0, type: variable-sized, ^size : 4}]", "unknown key 'size'"),
        (
            'body: "bb.0:\\n  RET64\\n  ^RTE64"',
            "unknown machine instruction name 'RTE64'; did you mean 'RET64'?",
        ),
        ("liveins: [{reg: '^%0'}]", "expected a named register"),
        ("stack: [{id: 0, size: 1}, {id: ^0, size: 1}]", "redefinition of stack object '%stack.0'"),
        ("frameInfo: {stackProtector: '^%stack.1'}", "use of undefined stack object '%stack.1'"),
    ],
)
def test_errors_in_a_header(header, message):
    error = error_of(f"name: f\n{header.replace('^', '')}\n")
    assert error.message == message
    assert (error.position.line, error.position.column) == (2, header.index("^") + 1)


def test_target_flags_on_a_mnemonic():
    error = error_of("name: f\nbody: |\n  bb.0:\n    RET64 target-flags(x86-plt) .word\n")
    assert error.message == "this kind of operand can't have target flags"


def test_large_numbers_are_only_names():
    text = "name: f\nbody: |\n  bb.4000000000:\n    %4000000000:gr32 = MOV32ri 1\n"
    printed = mirkit.dumps(mirkit.loads(text, triple="x86_64"))
    assert printed.endswith("  bb.0:\n    %0:gr32 = MOV32ri 1\n...\n")


def test_a_file_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_SIZE", 1 << 20)
    (tmp_path / "big.mir").write_text("#" * (2 << 20))
    with pytest.raises(mirkit.MirkitError, match="larger than the limit of 1 MiB"):
        mirkit.load(tmp_path / "big.mir")


def test_a_folder(tmp_path):
    with pytest.raises(mirkit.MirkitError, match="Is a directory"):
        mirkit.load(tmp_path)


def test_a_fault_in_a_wrapped_declaration_is_on_its_own_line():
    text = (
        "name: f\nregisters:\n"
        "  - { id: 0, class: gpr, preferred-register: '', \n      flags: [  ] }\n"
        "  - { id: 1, class: gpr, \n      preferred-register: '$x99', flags: [  ] }\n"
        "body: |\n  bb.0:\n"
    )
    with pytest.raises(mirkit.MirkitError, match="unknown register name 'x99'") as raised:
        mirkit.loads(text, triple="riscv64")
    assert (raised.value.position.line, raised.value.position.column) == (6, 28)


# llc refuses each of these keys, at the `^`.
@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ("^tracksRegLivness: true", "tracksRegLiveness"),
        ("^zzz: {a: 1}", ""),
        ("registers: [{id: 0, class: vgpr_32, ^flag: []}]", "flags"),
        ("liveins: [{reg: '$vgpr0', ^virtual_reg: ''}]", "virtual-reg"),
        ("frameInfo: {^hasCall : true}", "hasCalls"),
        ("frameInfo: {savePoint: [{point: '%bb.0', ^register: []}]}", "registers"),
        ("stack: [{id: 0, size: 4, ^align: 4}]", "alignment"),
        ("fixedStack: [{id: 0, ^local-offset: 4}]", "offset"),
        ("constants: [{id: 0, value: i32 1, ^aligment: 4}]", "alignment"),
        ("jumpTable: {kind: inline, entries: [{id: 0, ^block: []}]}", "blocks"),
        ("machineFunctionInfo: {mode: {^iee: false}}", "ieee"),
        ("machineFunctionInfo: {argumentInfo: {queuePtr: {offset: 0, ^'msk': 1}}}", "mask"),
    ],
)
def test_an_unknown_key_is_a_liberty(header, meant):
    text = f"name: f\n{header.replace('^', '')}\nbody: |\n  bb.0:\n"
    (liberty,) = mirkit.loads(text, triple="amdgcn").liberties
    key = re.search(r"\^'?([-\w]+)", header)[1]
    assert liberty.message == f"unknown key '{key}'" + (meant and f"; did you mean '{meant}'?")
    assert (liberty.position.line, liberty.position.column) == (2, header.index("^") + 1)


@pytest.mark.parametrize("name", ["aarch64", "amdgpu", "rare", "riscv", "x86"])
def test_what_llc_prints_takes_no_liberty(name):
    assert mirkit.load(Path(__file__).parent / "Inputs" / f"{name}.mir").liberties == []


def test_an_unknown_kind_of_jump_table_is_a_liberty():
    (liberty,) = mirkit.loads("name: f\njumpTable: {kind: inlin}", triple="x86_64").liberties
    assert liberty.message == "unknown enumerated scalar; did you mean 'inline'?"
