"""The warnings of `mirkit verify`."""

MISSPELT = "name: f\ntracksRegLivness: true\nbody: |\n  bb.0:\n"
UNKNOWN_KEY = "unknown key 'tracksRegLivness'; did you mean 'tracksRegLiveness'?"


def test_an_unknown_key_is_a_warning(mirkit, write):
    write("f.mir", MISSPELT)
    ran = mirkit("verify", "f.mir", "--mtriple", "riscv64")
    assert ran.err == f"f.mir:2:1: warning: {UNKNOWN_KEY}\ntracksRegLivness: true\n^\n"
    assert (ran.status, ran.out) == (0, "f.mir: 0 problems in 1 function\n")


def test_strict_refuses_an_unknown_key(mirkit, write):
    write("f.mir", MISSPELT)
    ran = mirkit("verify", "f.mir", "--mtriple", "riscv64", "--strict")
    assert ran.err.startswith(f"f.mir:2:1: error: {UNKNOWN_KEY}\n")
    assert (ran.status, ran.out) == (1, "f.mir: 1 problem in 1 function\n")


def test_a_stale_flag_is_a_warning_and_a_problem_when_strict(mirkit, write):
    write("f.mir", "name: f\nbody: |\n  bb.0:\n    $x5 = COPY killed $x6\n    $x7 = COPY $x6\n")
    ran = mirkit("verify", "f.mir", "--mtriple", "riscv64")
    message = "in 'f': $x6 is marked killed, but $x6 is read on line 5"
    assert ran.status == 0
    assert ran.err.startswith(f"f.mir:4:16: warning: {message}\n")
    assert mirkit("verify", "f.mir", "--mtriple", "riscv64", "--strict").status == 1


def test_a_kind_of_stack_that_the_target_lacks(mirkit, write):
    write("f.mir", "name: f\nstack: [{id: 0, size: 4, stack-id: sgpr-spill}]\nbody: |\n  bb.0:\n")
    assert "StackID is not supported" in mirkit("verify", "f.mir", "--mtriple", "riscv64").err
    assert mirkit("verify", "f.mir", "--mtriple", "amdgcn").err == ""


def test_an_instruction_with_thousands_of_bad_operands(mirkit, write):
    line = "    PseudoRET " + ", ".join(["implicit $x10"] * 3000)
    write("f.mir", f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{line}\n")
    ran = mirkit("verify", "f.mir", "--mtriple", "riscv64")
    assert ran.out == "f.mir: 3000 problems in 1 function\n"
    assert f"f.mir:5:{line.rindex('implicit') + 1}: error" in ran.err
    report = mirkit("llc", "-mtriple=riscv64", "-run-pass=none", "f.mir", "-o", "-").err
    assert report.count("- instruction: PseudoRET") == 3000
    assert report.count(line.strip()) == 2  # In the listing, and with the first problem.
