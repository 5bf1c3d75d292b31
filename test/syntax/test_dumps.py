import re
import shutil
import subprocess

import pytest

MODULE = """*** IR Dump After Some IR Pass (some-ir-pass) ***
; ModuleID = 'in.ll'
target triple = "x86_64"
define i32 @f(i32 %a) #0 {
  ret i32 %a
}
attributes #0 = { nounwind "target-cpu"="skylake" }
"""
COPIES = ["%7:gr32 = COPY $edi", "%9:gr32 = COPY %7:gr32", "$eax = COPY %9:gr32", "RET 0, $eax"]
JOINED = ["%9:gr32 = COPY $edi", "$eax = COPY %9:gr32", "RET 0, $eax"]
WRONG = ["%9:gr32 = COPY $esi", *JOINED[1:]]


def dump(banner, code, preamble="", name="f"):
    lines = "".join(f"{16 * n}B\t  {line}\n" for n, line in enumerate(code, 1))
    return (
        f"# *** IR Dump {banner} ***:\n# Machine code for function {name}: NoPHIs, TracksLiveness\n"
        f"{preamble}\n0B\tbb.0.entry:\n\t  liveins: $edi, $esi\n{lines}\n"
        f"# End machine code for function {name}.\n\n"
    )


def coalescing(result, name="f"):
    before = dump("After Slot index numbering (slotindexes)", COPIES, name=name)
    return (
        before
        + "chatter\n"
        + dump("After Register Coalescer (register-coalescer)", result, name=name)
    )


def code_of(mir):
    body = mir.rpartition("body:")[2].split("\n")[1:]
    return [line.strip() for line in body if line.startswith("    ") and "liveins" not in line]


def test_lists_snapshots(mirkit, write):
    write("log", MODULE + coalescing(JOINED) + dump("After Other (other)", JOINED))
    assert mirkit("import", "log").out.split("\n")[:4] == [
        "f:",
        "     1 * after slotindexes (line 9)",
        "     2 * after register-coalescer (line 22)",
        "     3   after other (line 33)",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("choice", "first"),
    [
        ("--after=register-coalescer", "%9:gr32 = COPY $edi"),
        ("--after=Register Coalescer", "%9:gr32 = COPY $edi"),
        ("--before=register-coalescer", "%7:gr32 = COPY $edi"),
        ("--snapshot=1", "%7:gr32 = COPY $edi"),
        ("--after=register-coalescer,1", "%9:gr32 = COPY $esi"),
    ],
)
def test_chooses_a_snapshot(mirkit, write, choice, first, newline):
    write("log", (MODULE + coalescing(JOINED) + coalescing(WRONG)).replace("\n", newline))
    ran = mirkit("import", "log", choice)
    assert code_of(ran.out)[0] == first
    assert '"target-cpu"="skylake"' in ran.out
    assert "cannot give back the IR module" in ran.err


def test_chooses_a_function(mirkit, write):
    write("log", MODULE + coalescing(JOINED) + coalescing(WRONG, "g"))
    names = lambda *args: re.findall(r"^name: +(\w+)", mirkit("import", "log", *args).out, re.M)  # noqa: E731
    assert names("--after=slotindexes") == ["f", "g"]
    assert names("--after=slotindexes", "--function=g") == ["g"]


def test_diff_ignores_slot_indexes(mirkit, write):
    write("log", coalescing(JOINED))
    changes = re.findall(r"^[-+][^-+].*", mirkit("import", "log", "--diff").out, re.M)
    assert changes == [f"-{COPIES[0]}", f"-{COPIES[1]}", f"+{JOINED[0]}"]


@pytest.mark.parametrize(
    ("log", "choice", "cause"),
    [
        ("nothing here\n", "--snapshot=1", "no machine code"),
        (coalescing(JOINED)[:100], "--snapshot=1", "cut short"),
        (coalescing(JOINED), "--snapshot=1", "give --mtriple"),
        (MODULE + coalescing(JOINED), "--snapshot=3", "no snapshot 3"),
        (MODULE + coalescing(JOINED), "--after=register-coalscer", "mean 'register-coalescer'"),
        (MODULE + coalescing(JOINED), "--before=slotindexes", "no dump before"),
        (MODULE + coalescing(["NOPE 1"]), "--snapshot=2", "log:26:7: error: unknown machine"),
    ],
)
def test_refuses(mirkit, write, log, choice, cause):
    write("log", log)
    ran = mirkit("import", "log", choice)
    assert ran.status == 1
    assert cause in ran.err


@pytest.mark.parametrize(
    ("dumped", "expected"),
    [
        ("$eax = NEG32r $edi(tied-def 0), implicit-def $eflags, debug-location !7; a.c:1:2", "$eax = NEG32r $edi, implicit-def $eflags"),
        ("$eax = MOV32rm $rip, 1, $noreg, @0, $noreg :: (load (s32) from %ir.3, !tbaa !4)", "$eax = MOV32rm $rip, 1, $noreg, @_0, $noreg :: (load (s32) from %ir._3)"),
        ("$eax = MOV32ri target-flags(<unknown target flag>) @g", "$eax = MOV32ri @g"),
        ("CALL64pcrel32 @g, <regmask $ebx $rbx>", "CALL64pcrel32 @g, CustomRegMask($ebx,$rbx)"),
        ('INLINEASM &"a; @b" [sideeffect] [attdialect], $0:[imm], 5, !3', 'INLINEASM &"a; @b", 1 /* sideeffect attdialect */, 13 /* imm */, 5'),
    ],
)  # fmt: skip
def test_respells(mirkit, write, dumped, expected):
    write("log", MODULE + dump("After P (p)", [dumped, 'DBG_VALUE $edi, $noreg, !"x"']))
    assert code_of(mirkit("import", "log", "--after=p").out) == [expected]


def test_objects_made_by_an_allocator_are_spill_slots(mirkit, write):
    one = "Frame Objects:\n  fi#0: size=4, align=4, at location [SP+8]\n"
    two = f"{one}  fi#1: size=8, align=8, at location [SP+8]\n"
    write("log", MODULE + dump("After P (p)", JOINED, one) + dump("After G (greedy)", JOINED, two))
    out = mirkit("import", "log", "--after=greedy").out
    assert "{ id: 0, size: 4, alignment: 4 }" in out
    assert "{ id: 1, type: spill-slot, size: 8, alignment: 8 }" in out


OLD = """Args: llc -march=x86-64 -debug old.bc
********** SIMPLE REGISTER COALESCING **********
********** MACHINEINSTRS **********
# Machine code for function f: Post SSA
Frame Objects:
  fi#-1: size=4, align=16, fixed, at location [SP+8]
Function Live Ins: %EDI in %vreg3

0B\tBB#0: derived from LLVM BB %entry
\t    Live Ins: %EDI
16B\t\t%vreg3<def> = COPY %EDI<kill>; GR32:%vreg3
32B\t\t%vreg5:sub_32bit<def,read-undef> = MOV32rm <fi#-1>, 1, %noreg, 0, %noreg; mem:Volatile LD4[FixedStack-1](align=16) GR64_with_sub_8bit:%vreg5
48B\t\t%vreg3<def,tied1> = NEG32r %vreg3<tied0>, %EFLAGS<imp-def,dead>; GR32:%vreg3
64B\t\tJMP_1 <BB#1>
\t    Successors according to CFG: BB#1(16)

80B\tBB#1: derived from LLVM BB %exit, Align 4 (16 bytes)
\t    Predecessors according to CFG: BB#0
96B\t\t%RAX<def> = MOV64ri <ga:@table+8>

# End machine code for function f.
"""


def test_old_syntax(mirkit, write):
    write("log", OLD)
    ran = mirkit("import", "log", "--after=simple register coalescing")
    assert code_of(ran.out) == [
        "%3:gr32 = COPY killed $edi",
        "undef %5.sub_32bit:gr64_with_sub_8bit = MOV32rm %fixed-stack.0, 1, $noreg, 0, $noreg :: (volatile load (s32) from %fixed-stack.0, align 16)",
        "%3:gr32 = NEG32r %3, implicit-def dead $eflags",
        "JMP_1 %bb.1",
        "$rax = MOV64ri @table + 8",
    ]
    assert "bb.1.exit (align 16):" in ran.out
    assert "{ reg: '$edi', virtual-reg: '%3' }" in ran.out
    assert "warning" not in ran.err


def test_old_amdil_log_gives_intervals_and_weights(mirkit, write):
    write(
        "log",
        "Args: llc --march=amdil --mcpu=caicos k.bc\n# Machine code for function k:\nBB#0:\n"
        "\t%vreg2<def> = LOADCONST_f32 1.500000e+00; GPRF32:%vreg2\n"
        "\t%vreg3<def> = VCREATE_v4f32 %vreg2; GPRV4F32:%vreg3 GPRF32:%vreg2\n"
        "\t%vreg4<def> = VINSERT_v4f32 %vreg3<kill>, %vreg2, 1, 2; GPRV4F32:%vreg4,%vreg3 GPRF32:%vreg2\n"
        "\tRETURN\n# End machine code for function k.\n",
    )
    mirkit("import", "log", "--snapshot=1", "-o", "k.mir")
    trace = mirkit("llc", "-run-pass=linear-scan", "-debug", "k.mir").err
    # Three mentions over the interval's 32 slots, and the 400 that every interval is given.
    assert f"%2 [16r,48r:0) 0@16r  weight:{3 / 432:e}" in trace
    assert "needs 5 lanes at once" in trace


def test_validate_names_the_pass_at_fault(mirkit, write):
    later = dump("After Greedy Register Allocator (greedy)", WRONG, name="g")
    write("log", MODULE + coalescing(JOINED) + coalescing(WRONG, "g") + later)
    ran = mirkit("validate", "--log", "log")
    assert ran.status == 1
    assert ran.out.splitlines() == [
        "refuted: register-coalescer on 'g' (snapshots 3 and 4)",
        "log: 1 proved, 1 refuted (register-coalescer), 0 undecided, 2 unchecked (slotindexes)",
    ]
    verbose = mirkit("validate", "--log", "log", "-v").out
    assert "proved: register-coalescer on 'f' (snapshots 1 and 2)" in verbose
    assert re.match(r"log:\d+:7: refuted", ran.err)
    assert "'register-coalescer' is the first pass that broke 'g'" in ran.err
    assert mirkit("validate", "--log", "log", "--function=f").status == 0


def test_validate_blames_no_pass_for_a_mask_that_is_cut_short(mirkit, write):
    call = "CALL64pcrel32 @g, <regmask $bh and 2 more...>"
    before = dump("After G (greedy)", [JOINED[0], call, *JOINED[1:]])
    after = dump(
        "After R (virtregrewriter)", ["$ebx = COPY $edi", call, "$eax = COPY $ebx", JOINED[2]]
    )
    write("log", MODULE + before + after)
    ran = mirkit("validate", "--log", "log")
    assert ran.status == 3
    assert "-print-regmask-num-regs=-1" in ran.err


def test_validate_tries_any_pass_but_needs_two_dumps(mirkit, write):
    write("log", MODULE + dump("After P (p)", COPIES))
    assert mirkit("validate", "--log", "log").status == 2
    write("log", MODULE + dump("After P (p)", COPIES) + dump("After Q (q)", WRONG))
    assert mirkit("validate", "--log", "log").status == 1


@pytest.mark.parametrize(("name", "status"), [("peephole", 0), ("greedy", 3)])
def test_validate_names_what_it_cannot_decide(mirkit, write, name, status):
    twice = ["%9:gr32 = NOT32r %9:gr32(tied-def 0)"] * 2
    write(
        "log",
        MODULE + coalescing(JOINED) + dump(f"After P ({name})", [JOINED[0], *twice, *JOINED[1:]]),
    )
    assert "2 proved, 0 refuted, 0 undecided" in mirkit("validate", "--log", "log").out
    args = "validate", "--log", "log", "--budget=0"
    ran = mirkit(*args)
    assert f"1 proved, 0 refuted, 1 undecided ({name}), 1 unchecked (slotindexes)" in ran.out
    assert (ran.status, mirkit(*args, "--strict").status) == (status, 3)


@pytest.mark.parametrize(
    "decorate",
    [
        lambda n, line: f"2031-05-0{n % 9 + 1}T10:{n:02}:59.{n**3}Z {line}",
        lambda n, line: f"build (linux)\tTest\t[{n * 7.5:6.1f}] {line}",
        lambda n, line: f"{'May' if n < 20 else 'Jun'} {n:2} 10:00:00 {line}",
        lambda n, line: f"\x1b[0m\x1b[1;32m{line[:9]}\x1b[0m{line[9:]}\x1b[K",
        lambda n, line: f"    {line}".rstrip(),
        lambda n, line: f"# | {line}".rstrip(),
        lambda n, line: f"10:{n:02}:00  # | {line}",
    ],
)
def test_a_decorated_log_reads_as_the_clean_one(mirkit, write, decorate):
    def results(text):
        write("log", text)
        return mirkit("validate", "--log", "log", "-v"), mirkit("import", "log", "--snapshot=2")

    clean = MODULE + coalescing(WRONG)
    decorated = "\n".join(decorate(*each) for each in enumerate(clean.split("\n")))
    assert results(decorated) == results(clean)
    assert results(clean)[0].status == 1


def test_an_older_log_gets_the_implicit_uses_of_today(mirkit, write):
    code = ["%0:fpr32 = COPY $s0", "%1:fpr32 = nofpexcept FADDSrr %0:fpr32, %0:fpr32"]
    end = ["$s0 = COPY %1:fpr32", "RET_ReallyLR implicit $s0"]
    copied = [*code, "%2:fpr32 = COPY %1:fpr32", end[0].replace("%1", "%2"), end[1]]
    text = dump("After P (p)", copied) + dump("After C (register-coalescer)", code + end)
    write("log", text.replace("$edi, $esi", "$s0"))
    assert mirkit("validate", "--log", "log", "-mtriple=aarch64").out.startswith("log: 1 proved")


def test_an_older_log_s_masks_lack_the_artificial_registers(mirkit, write):
    call = "BL @g, <regmask $fp $lr $wzr $xzr $b8 and 83 more...>, implicit-def dead $lr"
    write("log", dump("After P (p)", [call, "RET_ReallyLR"]).replace("$edi, $esi", "$s0"))
    ran = mirkit("import", "log", "--snapshot=1", "--mtriple=aarch64")
    assert "BL @g, csr_aarch64_aapcs," in ran.out


IR = """
declare i32 @other(i32)
define i32 @f(i32 %a, ptr %p, i1 %c) {
entry:
  %x = load volatile i32, ptr %p
  br i1 %c, label %call, label %exit
call:
  %r = call i32 @other(i32 %a)
  %s = add i32 %r, %x
  br label %exit
exit:
  %v = phi i32 [ %x, %entry ], [ %s, %call ]
  ret i32 %v
}
"""


@pytest.mark.skipif(not shutil.which("llc-22"), reason="needs llc-22")
@pytest.mark.parametrize(
    "triple", ["aarch64", "amdgcn-amd-amdhsa -mcpu=gfx900", "riscv64", "x86_64"]
)
def test_agrees_with_llc(mirkit, write, triple):
    def llc(option):
        words = ["llc-22", *f"-mtriple={triple}".split(), option, "-simplify-mir", "-o", "-"]
        return subprocess.run(words, input=IR, capture_output=True, text=True, check=True)

    write("log", llc("-print-after-all").stderr)
    for side in "before", "after":
        ran = mirkit("import", "log", f"--{side}=register-coalescer")
        texts = ran.out, llc(f"-stop-{side}=register-coalescer").stdout
        # Reading MIR numbers the blocks in their order.
        ours, theirs = (code_of(re.sub(r"%bb\.\d+", "%bb", text)) for text in texts)
        assert ours == theirs
        assert "warning" not in ran.err
    assert mirkit("validate", "--log", "log").status == 0


def test_blocks_keep_their_numbers(mirkit, write):
    write(
        "llc.log",
        "# *** IR Dump After Register Coalescer (register-coalescer) ***:\n"
        "# Machine code for function f: NoPHIs, TracksLiveness\n\n"
        "bb.0:\n  successors: %bb.5(0x80000000); %bb.5(100.00%)\n\n  PseudoBR %bb.5\n\n"
        "bb.5:\n; predecessors: %bb.0\n\n  PseudoRET\n\n"
        "# End machine code for function f.\n",
    )
    printed = mirkit("import", "llc.log", "--snapshot", "1", "--mtriple", "riscv64").out
    assert "PseudoBR %bb.5" in printed and "\n  bb.5:" in printed
