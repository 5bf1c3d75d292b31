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
