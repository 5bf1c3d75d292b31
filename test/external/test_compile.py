import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from external.stand_in import ALLOCATED, IR, RETURN, VIRTUAL, StandIn, mir, needs_llvm

from mirkit.errors import Unsupported
from mirkit.external.losses import loss_between, restored

SHORT_FIRST = str(Path(__file__).parents[2] / "examples/short_first_allocator.py")
SWAP = '''
from mirkit import Pass

class Swap(Pass):
    """Turn each difference round."""
    name = "swap"
    options = {"swap-quietly": "say nothing"}
    def run(self, function):
        for instr in function.instructions():
            if instr.opcode.name == "SUB":
                _, first, second = instr.reg_operands
                regs = first.reg, second.reg
                first.set_reg(regs[1]), second.set_reg(regs[0])
'''


@pytest.fixture
def compile_with(mirkit, write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write("f.ll", IR)
    write("swap.py", SWAP)

    def run(llc, *args, file="f.ll"):
        return mirkit("compile", file, "--llc-binary", llc.path, "-mtriple", "riscv64", *args)

    return run


def test_replaces_the_allocator_and_its_rewriter(compile_with, tmp_path):
    llc = StandIn(tmp_path)
    ran = compile_with(llc, "--replace", "greedy=regalloc", "--validate", "-odd=a b;c")
    assert ran.err == "validation: 1 proved, 0 refuted, 0 undecided, 0 unchecked\n"
    assert re.search(r"\$x10 = SUB .*\$x10, \$x11\n +PseudoRET", ran.out)
    assert llc.bounds[:2] == ["-stop-before=greedy", "-start-after=virtregrewriter"]
    assert all(call[:3] == ["-mtriple", "riscv64", "-odd=a b;c"] for call in llc.calls)
    assert not list(tmp_path.glob("mirkit-llc-*"))


def test_llc_runs_its_passes_between_the_rounds(compile_with, tmp_path):
    code = mir("%0:gpr = COPY $x10", "%1:vr = COPY $v8", "$v9 = COPY %1", "$x11 = COPY %0", "PseudoRET implicit $x11, implicit $v9", live_ins="$x10, $v8")  # fmt: skip
    passes = "finalize-isel greedy virtregrewriter vsetvli greedy virtregrewriter prologepilog"
    llc = StandIn(tmp_path, passes, {"finalize-isel": code})
    for mine in "regalloc", "linear-scan", "short-first":
        options = "--plugin", SHORT_FIRST, "--replace", f"greedy={mine}", "-mattr=+v", "--validate"
        ran = compile_with(llc, *options, "-stop-before=prologepilog", "--debug")
        assert re.findall(r"assigned: %\w+ gets \$(.)", ran.err) == ["v", "x"]
        assert ran.status == 0 and "%" not in ran.out.partition("body:")[2]
    assert llc.bounds[:3] == [
        "-stop-before=greedy",
        "-start-after=virtregrewriter -stop-before=greedy,1",
        "-start-after=virtregrewriter,1 -stop-before=prologepilog",
    ]
    with pytest.raises(Unsupported, match="'regallocfast' can only allocate all registers at once"):
        compile_with(llc, "--replace", "greedy=regallocfast", "-mattr=+v")


def test_inserts_a_plug_in_with_its_own_options(compile_with, tmp_path):
    llc = StandIn(tmp_path)
    ran = compile_with(llc, "--plugin=swap.py", "--insert-after=machine-cp,1=swap", "-swap-quietly")
    assert "$x12 = SUB $x11, $x10" in ran.out
    assert llc.bounds[:2] == ["-stop-after=machine-cp,1", "-start-after=machine-cp,1"]
    assert not any("-swap-quietly" in call for call in llc.calls)


def test_a_refuted_pass_leaves_the_old_output(compile_with, write, tmp_path):
    write("f.s", "old")
    options = "--plugin=swap.py", "--insert-before=greedy=swap", "--validate", "-o", "f.s"
    ran = compile_with(StandIn(tmp_path), *options)
    assert ran.status == 1 and "'swap' changed the meaning of 'f'" in ran.err
    assert Path("f.s").read_text() == "old"


def test_an_object_file_is_chosen_by_its_suffix(compile_with, tmp_path):
    compile_with(StandIn(tmp_path), "--replace=greedy=regalloc", "-o", "f.o")
    assert Path("f.o").read_text().startswith("# obj\n")


@pytest.mark.parametrize(
    ("code", "start"),
    [
        (VIRTUAL, "-start-before=greedy"),
        (VIRTUAL.replace("isSSA: false\n", ""), "-start-after=finalize-isel"),
        (ALLOCATED, "-start-after=virtregrewriter"),
        ("\ufeff" + ALLOCATED.replace("\n", "\r\n"), "-start-after=virtregrewriter"),
    ],
)
def test_mir_starts_where_its_properties_say(compile_with, write, tmp_path, code, start):
    llc = StandIn(tmp_path)
    write("f.mir", code)
    ran = compile_with(llc, file="f.mir")
    assert ran.err.startswith(f"note: using {start}, since") and llc.bounds == [start]
    assert RETURN in ran.out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--replace=gredy=regalloc", "no machine pass 'gredy'; did you mean 'greedy'?"),
        ("--replace=regallocfast=regalloc", "its allocator is 'greedy'"),
        ("--replace=machine-cp,2=none", "the last is 'machine-cp,1'"),
        ("--replace=greedy", "--replace takes PASS=MINE"),
        ("--replace=greedy=livevars", "leaves nothing to allocate"),
        ("--insert-after=greedy=livevars", "work are before 'greedy' and after 'virtregrewriter'"),
        ("--replace=machine-cp=none --replace=machine-cp=livevars", "falls within"),
        ("--replace=machine-cp=none -stop-before=greedy", "llc does not reach"),
        ("--llc-timeout=soon", "takes a number of seconds"),
        ("--llc-binary=no-such-llc", "cannot run 'no-such-llc': there is no such program"),
    ],
)
def test_refusals(compile_with, tmp_path, args, message):
    ran = compile_with(StandIn(tmp_path), *args.split())
    assert (ran.status, ran.out) == (1, "") and message in ran.err


def test_the_environment_names_the_llc(mirkit, write, tmp_path, monkeypatch):
    write("f.ll", IR)
    assert "give --llc-binary PROGRAM, or set MIRKIT_LLC" in mirkit("compile", "f.ll").err
    monkeypatch.setenv("MIRKIT_LLC", StandIn(tmp_path).path)
    assert "$x12 = SUB" in mirkit("compile", "f.ll").out


def test_a_crash_or_a_hang_is_reported_with_the_command(compile_with, tmp_path):
    llc = StandIn(tmp_path, crashes=["-bad"], hangs=["-slow"])
    heading, command, said = compile_with(llc, "-bad").err.splitlines()
    assert heading.startswith("error: llc crashes") and said == "LLVM ERROR: out of luck"
    assert command == f"$ '{llc.path}' -mtriple riscv64 -bad -filetype=asm -o - f.ll"
    assert "llc takes more than 2 s\n$ " in compile_with(llc, "-slow", "--llc-timeout=2").err


def test_names_the_nearest_point_at_which_llc_resumes(compile_with, tmp_path):
    llc = StandIn(tmp_path, crashes=["-start-before=prologepilog", "-start-before=shrink-wrap"])
    ran = compile_with(llc, "--insert-before=prologepilog=none")
    assert ran.err.startswith("error: llc cannot resume before 'prologepilog': it fails even")
    assert ran.err.endswith("note: the nearest point that works is before 'machine-cp,1'\n")
    assert os.path.exists(re.search(r"\S+\.mir", ran.err)[0])


def test_what_a_stop_loses_is_restored_refused_or_told(compile_with, tmp_path):
    def run(forgotten, *more):
        llc = StandIn(tmp_path, forgotten=forgotten)
        llc.add_tool("llvm-mc", "import sys; print(sys.argv[1], sys.stdin.read())")
        return compile_with(llc, "--replace=greedy=regalloc", *more)

    ran = run("\t.variant_cc\tf\n")
    assert ran.out.endswith("\t.variant_cc\tf\n") and not ran.err
    ran = run("\t.variant_cc\tf\n", "-filetype=obj")
    assert ran.out.startswith("-triple=riscv64") and ".variant_cc" in ran.out
    ran = run("\t.cfi_lsda 27, .Lexception0\n")
    assert ran.status == 1 and "  - .cfi_lsda 27, .Lexception0\nnote: nor can it" in ran.err
    ran = run("\taddi sp, sp, 16\n")
    assert ran.status == 0 and "no pass of yours:\n  - addi sp, sp, 16" in ran.err
    assert run("\taddi sp, sp, 16\n", "--strict").status == 1


def test_losses_ignore_order_and_comments():
    assert not loss_between("a ; x\nb // y\n", "b\na # z\n")
    assert not loss_between(".LBB0_1:\n.p2align 4\n", "").is_fatal
    assert loss_between("  - .offset: 128\n", "").is_fatal
    counts = "\t.amdhsa_user_sgpr_count {}\nx\n\t.amdhsa_user_sgpr_count {}\n"
    assert (
        restored(counts.format(2, 8) + "y\n", counts.format(15, 13))
        == counts.format(15, 13) + "y\n"
    )


CALLS = """
declare i64 @g(i64, i64, i64, i64, i64, i64, i64, i64, i64)
define i64 @f(i64 %a, i64 %b, ptr %p) {
  %c = load i64, ptr %p
  %d = call i64 @g(i64 %a, i64 %b, i64 %c, i64 1, i64 2, i64 3, i64 4, i64 %c, i64 %a)
  %e = icmp ult i64 %d, %b
  %f = select i1 %e, i64 %a, i64 %c
  ret i64 %f
}
"""


@needs_llvm
@pytest.mark.parametrize(
    ("target", "last_round"),
    [("riscv64", 1), ("aarch64", 0), ("x86_64", 0), ("amdgcn -mcpu=gfx1031", 2)],
)
def test_mirkits_greedy_gives_the_assembly_of_llcs(mirkit, write, target, last_round):
    write("f.ll", CALLS)
    options = f"-mtriple={target} -verify-machineinstrs -no-x86-call-frame-opt".split()
    for rest in (
        f"-stop-before=greedy,{last_round} f.ll -o f.mir",
        f"-start-before=greedy,{last_round} f.mir -o f.s",
    ):
        subprocess.run(["llc-22", *options, *rest.split()], check=True)
    ran = mirkit("compile", "f.ll", "--llc-binary=llc-22", "--replace=greedy=greedy", *options)
    assert ran.status == 0 and ran.out == Path("f.s").read_text()


@pytest.mark.parametrize("llc", ["llc-19", "llc-22"])
@pytest.mark.parametrize("target", ["riscv64", "aarch64", "x86_64", "amdgcn -mcpu=gfx1031"])
def test_real_llcs_accept_regallocs_result(mirkit, write, llc, target):
    if not shutil.which(llc):
        pytest.skip(f"needs {llc}")
    write("f.ll", CALLS)
    options = f"-mtriple={target} -verify-machineinstrs --validate f.ll -o f.o".split()
    ran = mirkit("compile", f"--llc-binary={llc}", "--replace=greedy=regalloc", *options)
    assert "proved, 0 refuted, 0 undecided" in ran.err
    assert Path("f.o").read_bytes().startswith(b"\x7fELF")
