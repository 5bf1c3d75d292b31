import mirkit


def test_no_write_to_a_low_half_clears_an_upper_half_that_is_still_needed():
    """Joined with %0, the copy to `%1.sub_32` would be a `mov w`, which clears the upper half."""
    body = """
    liveins: $x0, $w1
    %0:gpr64common = COPY $x0
    %1:gpr64common = COPY %0
    %1.sub_32 = COPY $w1
    STRWui %1.sub_32, $sp, 0
    %0.sub_32 = IMPLICIT_DEF
    STRXui %0, $sp, 1
"""
    module = mirkit.loads(
        f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:{body}", triple="aarch64"
    )
    mirkit.run_passes(module, "register-coalescer", validate=True)
    assert "%1:gpr64common = COPY %0" in mirkit.dumps(module)
