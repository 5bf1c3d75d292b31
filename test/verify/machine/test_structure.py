"""Control flow, PHIs, liveness and call frames."""

import pytest

import mirkit
from mirkit.verify.machine import verify


def test_a_sound_loop_passes(expect):
    expect("""
    bb.0:
      liveins: $x10
      %0:gpr = COPY killed $x10
    bb.1:
      %1:gpr = PHI %0, %bb.0, %2, %bb.1
      %2:gpr = ADDI killed %1, -1
      BNE %2, $x0, %bb.1
    bb.2:
      $x10 = ADD killed %0, killed %2
      PseudoRET implicit $x10
    """)


def test_successors_must_match_the_branches(expect):
    expect("""
    bb.0: ; ! MBB exits via jump or conditional branch, but its target isn't a CFG successor! ! MBB has unexpected successors which are not branch targets, fallthrough, EHPads, or inlineasm_br targets.
      successors: %bb.1
      PseudoBR %bb.2
    bb.1: ; ! MBB exits via conditional branch/fall-through but the CFG successors don't match the actual successors!
      successors: %bb.1
      BEQ $x0, $x0, %bb.1
    bb.2: ; ! MBB exits via conditional branch, but its target isn't a CFG successor!
      successors: %bb.1
      BEQ $x0, $x0, %bb.1
      PseudoBR %bb.3
    bb.3: ; ! MBB conditionally falls through out of function!
      successors: %bb.1
      BEQ $x0, $x0, %bb.1
    """)


def test_terminators_come_last(expect):
    expect("""
    bb.0:
      PseudoRET
      $x10 = ADDI $x0, 1 ; ! Non-terminator instruction after the first terminator
    """)


def test_phis(expect):
    expect("""
    bb.0:
      %0:gpr = ADDI $x0, 1
      BEQ $x0, $x0, %bb.2
    bb.1:
    bb.2:
      %1:gpr = PHI %0, %bb.0 ; ! Missing PHI operand
      %2:gpr = PHI %0, %bb.0, %0, %bb.1, %0, %bb.2 ; ! PHI operand is not in the CFG ! PHI input is not a predecessor block
      %3:gpr = ADDI $x0, 1
      %4:gpr = PHI %0, %bb.0, %0, %bb.1 ; ! Found PHI instruction after non-PHI
    """)


def test_definitions_must_dominate_uses(expect):
    expect(
        """
        bb.0:
          BEQ $x0, $x0, %bb.2
        bb.1:
          %0:gpr = ADDI $x0, 1
        bb.2:
          %1:gpr = PHI %0, %bb.0, %0, %bb.1 ; ! PHI operand is not live-out from predecessor
        """,
        header="tracksRegLiveness: true # ! Virtual register defs don't dominate all uses.",
    )


def test_kills_of_virtual_registers(expect):
    expect("""
    bb.0:
      %0:gpr = ADDI $x0, 1
    bb.1: ; ! Virtual register killed in block, but needed live out.
      %1:gpr = ADD killed %0, %0
      %2:gpr = ADDI %0, 1 ; ! Using a killed virtual register
      %3:gpr = ADDI %9:gpr, 1 ; ! Reading virtual register without a def
    bb.2:
      %4:gpr = ADD %0, undef %8:gpr
    """)


def test_physical_registers(expect):
    expect(
        """
        bb.0:
          liveins: $rdi, $esi, $rbx, $rcx
          $rax = MOV64rr $rsi
          $eax = MOV32rr killed $edi
          $ax = MOV16rr $di ; ! Using an undefined physical register
          dead $edx = MOV32ri 1
          $eax = MOV32rr $edx ; ! Using an undefined physical register
          CALL64r $rbx, csr_64, implicit $rsp, implicit $ssp
          $rax = MOV64rr $rbx
          $rax = MOV64rr $rcx ; ! Using an undefined physical register
        """,
        "x86_64",
    )


def test_a_bundle_reads_before_it_writes(expect):
    expect("""
    bb.0:
      BUNDLE implicit-def $x10 {
        $x10 = ADDI $x0, 1
        $x11 = ADDI internal $x10, 1
        $x12 = ADDI $x10, 1 ; ! Using an undefined physical register
      }
      $x13 = ADD $x10, $x11
    """)


def test_live_in_flags_must_be_live_out(expect):
    expect(
        """
        bb.0:
        bb.1: ; ! Live in register not found to be live out from predecessor.
          liveins: $eflags
          RET64
        """,
        "x86_64",
    )


def test_unsaved_callee_saved_registers_stay_live(expect):
    expect(
        """
        bb.0:
          $x10 = ADDI $x9, 0
          $x10 = ADDI $x18, 0 ; ! Using an undefined physical register
        """,
        header="tracksRegLiveness: true\n"
        "stack: [{id: 0, size: 8, type: spill-slot, callee-saved-register: '$x18'}]",
    )


def test_call_frames(expect):
    expect("""
    bb.0:
      ADJCALLSTACKDOWN 16, 0, implicit-def $x2, implicit $x2
      ADJCALLSTACKUP 16, 0, implicit-def $x2, implicit $x2
      ADJCALLSTACKUP 0, 0, implicit-def $x2, implicit $x2 ; ! FrameDestroy is not after a FrameSetup
      ADJCALLSTACKDOWN 16, 0, implicit-def $x2, implicit $x2
    bb.1 (call-frame-size 16): ; ! A return block ends with a nonzero stack adjustment.
      ADJCALLSTACKUP 8, 0, implicit-def $x2, implicit $x2 ; ! FrameDestroy <n> is after FrameSetup <m>
      PseudoRET
    """)


def test_the_stack_guard_is_on_top(expect):
    expect(
        "bb.0:\n",
        "aarch64",
        header="noPhis: true # ! Stack protector is not the top-most object on the stack\n"
        "frameInfo: {stackSize: 32, stackProtector: '%stack.0'}\n"
        "stack: [{id: 0, size: 8, offset: -16}, {id: 1, size: 8, offset: -8}]",
    )


def test_a_long_chain_of_blocks_needs_no_recursion():
    blocks = "".join(f"  bb.{n}:\n    %{n}:gpr = ADD %0, %{n - 1}\n" for n in range(1, 3000))
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    %0:gpr = COPY $x0\n{blocks}"
    assert verify(mirkit.loads(text, triple="riscv64", verify=False)["f"]) == []


@pytest.mark.parametrize(
    ("triple", "size", "guard", "title"),
    [
        ("amdgcn", 32, 16, "Stack protector is not the top-most object on the stack"),
        ("amdgcn", 32, 0, ""),
        ("aarch64", 32, 4, "Stack protector overlaps with another stack object"),
        ("aarch64", 0, 4, ""),
    ],
)
def test_the_guard_is_on_top_once_the_frame_has_a_size(expect, triple, size, guard, title):
    header = (
        f"noPhis: true #{f' ! {title}' if title else ''}\n"
        f"frameInfo: {{stackSize: {size}, stackProtector: '%stack.0'}}\n"
        f"stack: [{{id: 0, size: 8, offset: {guard}}}, {{id: 1, size: 8, offset: 8}}]"
    )
    expect("bb.0:\n", triple, header=header)


@pytest.mark.parametrize(
    ("operands", "title"),
    [
        ("2, 0, 2, 0, 2, 1, 1, 8, %stack.0, 0, 2, 0, 2, 0, 2, 0", None),
        ("2, 0, 2, 0, 2, 1, 7, 2, 0, 2, 0, 2, 0", "not well formed!"),
        ("2, 0, 2, 0, 2, 0, 2, 0, 2, 0", "is out of range!"),
    ],
)
def test_the_lists_of_a_statepoint(operands, title):
    head = "name: f\nstack: [{id: 0, size: 8}]\nbody: |\n  bb.0:\n    STATEPOINT 0, 0, 0, &g"
    function = mirkit.loads(f"{head}, {operands}\n", triple="x86_64", verify=False)["f"]
    expected = [f"stack map constant to STATEPOINT {title}"] if title else []
    assert [problem.title for problem in verify(function)] == expected


@pytest.mark.parametrize(("name", "count"), [("described", 1), ("bare", 0)])
def test_debug_numbers_must_differ_only_in_a_function_with_debug_information(name, count):
    text = f"""--- |
  define void @described() !dbg !0 {{ ret void }}
  define void @bare() {{ ret void }}
  !0 = distinct !DISubprogram(name: "described")
...
---
name: {name}
body: |
  bb.0:
    $x5 = ADDI $x0, 1, debug-instr-number 1
    $x6 = ADDI $x0, 2, debug-instr-number 1
"""
    titles = [p.title for p in verify(mirkit.loads(text, triple="riscv64", verify=False)[name])]
    assert titles == ["Instruction has a duplicated value tracking number"] * count


def test_a_report_lists_the_registers_of_a_mask():
    text = "name: f\nbody: |\n  bb.0:\n    RET 0, CustomRegMask($bl,$bh)\n    NOOP\n"
    with pytest.raises(mirkit.MirkitError) as raised:
        mirkit.loads(text, triple="x86_64")
    assert "RET 0, <regmask $bh $bl>" in str(raised.value)
