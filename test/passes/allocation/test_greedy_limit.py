import pytest

import mirkit
from mirkit.passes.allocation.greedy import choice


def crowded():
    lines = [f"%{n}:gpr = LD $x2, {8 * n}" for n in range(6)]
    lines += [f"%{n % 6} = ADD %{n % 6}, %{(n + 1) % 6}" for n in range(60)]
    body = "".join(f"    {line}\n" for line in [*lines, "PseudoRET implicit %5"])
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}"
    return mirkit.loads(text, triple="riscv64")


def test_splitting_past_the_limit_is_refused(monkeypatch):
    options = {"stress-regalloc": 3}
    mirkit.run_passes(crowded(), "greedy,virtregrewriter", options=options)
    monkeypatch.setattr(choice, "_MOST_EFFORT", 20)
    with pytest.raises(mirkit.MirkitError, match="gives up on 'f': its splits have looked at 20"):
        mirkit.run_passes(crowded(), "greedy,virtregrewriter", options=options)
