"""Every built-in rule compiles against its target's description."""

import pytest

import mirkit
from mirkit.rewrite.rule_set import RuleSet
from mirkit.select import Selector


@pytest.mark.parametrize(
    ("triple", "cpu"), [("amdgcn", "gfx900"), ("riscv64", ""), ("x86_64", ""), ("aarch64", "")]
)
def test_rules_fit_the_description(triple, cpu):
    module = mirkit.loads("---\nname: f\nbody: |\n  bb.0:\n...\n", triple=triple, cpu=cpu)
    selector = Selector(module["f"])
    assert RuleSet(selector.hooks.package).check(selector) > 1000
