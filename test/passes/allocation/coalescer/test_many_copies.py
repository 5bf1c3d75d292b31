import mirkit


def test_a_much_copied_register_takes_the_last_name_as_in_llc():
    copies = "".join(f"    %c{n}:gpr = COPY %v\n    SD %c{n}, $x2, 0\n" for n in range(200))
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    %v:gpr = LD $x2, 0\n{copies}"
    module = mirkit.loads(text, triple="riscv64")
    mirkit.run_passes(
        module, "register-coalescer", options={"verify-coalescing": True}, validate=True
    )
    lines = [str(instr) for instr in module["f"].instructions()]
    assert lines == ["%c199:gpr = LD $x2, 0", *["SD %c199, $x2, 0"] * 200]
