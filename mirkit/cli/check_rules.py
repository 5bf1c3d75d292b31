"""`mirkit check-rules`."""

import re
import textwrap
from collections import Counter
from typing import Annotated

import typer

from mirkit.cli import inputs
from mirkit.errors import MirkitError, Unsupported
from mirkit.hooks.fuzzing import Vocabulary
from mirkit.hooks.selection import Selection
from mirkit.invocation import Invocation
from mirkit.rewrite.rule_set import RuleSet
from mirkit.testing.fuzz import fuzz_targets
from mirkit.testing.rule_checks import RuleChecker, RuleVerdict
from mirkit.verify.validator import Outcome

_WORDS = "proved", "refuted", "undecided", "with no instance"


def prepare(args: list[str]) -> list[str]:
    """The target's options may have one dash, as llc's."""
    return [re.sub(r"^-(?=(mtriple|mcpu|mattr)\b)", "--", each) for each in args]


def command(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A rule file. [default: the target's own]")] = "",
    select: Annotated[
        bool, typer.Option("--select", help="FILE selects, as with --rules.")
    ] = False,
    mtriple: inputs.Triple = "riscv64",
    mcpu: inputs.Processor = "",
    mattr: inputs.Features = "",
    only: Annotated[str, typer.Option(metavar="TEXT", help="Only rules so named, in part.")] = "",
    instances: Annotated[int, typer.Option(metavar="N", min=1, help="For each rule.")] = 12,
    budget: Annotated[int, typer.Option(metavar="N", min=1, help="Steps for each.")] = 100_000,
    verbose: Annotated[bool, typer.Option("-v", help="Name the rules with no instance.")] = False,
) -> None:
    """Prove each rule on instances of its own pattern, with random types and constants.

    The exit status is 1 if a rule is refuted, and 3 if one is undecided or has no instance.

    Example: mirkit check-rules examples/simplify.rules
    """
    call: Invocation = context.obj
    [target], selects = fuzz_targets(mtriple, mcpu, mattr), select or not file
    vocabulary = target.hooks(Vocabulary)
    if not (vocabulary.bank if selects else vocabulary.bare_return):
        raise Unsupported(f"mirkit cannot make instances of such rules for {target.name}")
    rules = RuleSet(target.hooks(Selection).package * selects, [file] if file else [])
    counts: Counter[str] = Counter()
    for found in RuleChecker(target, selects, instances, budget).check(rules, bool(file), only):
        word = _WORDS[-1] if found.verdict is None else found.verdict.outcome.name.lower()
        counts[word] += 1
        if not found.verdict and (found.verdict is not None or verbose or file):
            print(_report(found, word), file=call.stderr, flush=True)
    if not counts:
        raise MirkitError("there is no such rule for this processor")
    print("rules:", ", ".join(f"{counts[each]} {each}" for each in _WORDS), file=call.stdout)
    if counts.keys() != {"proved"}:
        raise typer.Exit(Outcome.REFUTED if counts["refuted"] else Outcome.UNDECIDED)


def _report(found: RuleVerdict, word: str) -> str:
    heading = f"{found.rule.header.place}: the rule '{found.rule.name}'"
    if found.verdict is None:
        return f"{heading} has no instance that mirkit can find"
    lines = [f"{heading} is {word}: {found.verdict.notes[0].message}"]
    if found.verdict.outcome is Outcome.REFUTED:
        for title, function in ("before", found.before), ("after", found.after):
            assert function is not None
            code = "\n".join(re.sub(" :: .*", "", str(each)) for each in function.instructions())
            lines += [f"  {title}:", textwrap.indent(code, "    ")]
        options = re.findall(r"--(?:memory|seed)=\S+", found.verdict.notes[-1].instruction)
        lines.append(f"  input: {' '.join(options)}")
    return "\n".join(lines)
