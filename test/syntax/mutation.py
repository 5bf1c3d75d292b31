"""Damages MIR files at random, and checks that each gives a result or a located error.

PYTHONPATH=test python -m syntax.mutation COUNT [SEED]
"""

import random
import re
import sys
import warnings
from pathlib import Path

import mirkit

INPUTS = Path(__file__).parent / "Inputs"
_TOKEN = re.compile(r"[-\w]+|\s+|.")
# Probabilities are scaled anew on each reading, as in llc.
_ROUNDED_DIGITS = re.compile(r"(?<=\(0x[0-9a-f]{6})[0-9a-f]{2}")
_STRANGERS = (
    *("-1", "0", "4294967296", "9" * 30, "0x", "²", "é", "\0", "\t", "''", "[]", "{}", "~", "&a"),
    *("$noreg", "%0", "%bb.0", "%stack.0", "!0", "undef", "implicit", "_", '"', "/*", "::", "s0"),
    *("{", "}", " {", ";", "bb.1:", "successors:"),
)


def mutate(text, rng):
    """Drop, swap, repeat, replace or cut some tokens or lines. Most changes are to the body."""
    lines = text.split("\n")
    body = next(n for n, line in enumerate(lines) if line.startswith("body:"))
    for _ in range(rng.choice((1, 1, 2, 4))):
        first = min(body, len(lines) - 1) if rng.random() < 0.6 else 0
        here, there = (rng.randrange(first, len(lines)) for _ in range(2))
        if rng.random() < 0.2:
            _change(lines, here, lines[there], there, rng)
        else:
            tokens = _TOKEN.findall(lines[here]) or [""]
            donor = rng.choice(rng.choice((_STRANGERS, _TOKEN.findall(lines[there]) or [""])))
            _change(tokens, rng.randrange(len(tokens)), donor, rng.randrange(len(tokens)), rng)
            lines[here] = "".join(tokens)
    return "\n".join(lines)


def _change(items, here, donor, there, rng):
    match rng.randrange(7):
        case 0 if len(items) > 1:
            del items[here]
        case 1:
            items[here], items[there] = items[there], items[here]
        case 2:
            items.insert(here, donor)
        case 3:
            del items[here + 1 :]
        case 4:
            items[here] = items[here][: rng.randrange(len(items[here]) + 1)]
        case _:
            items[here] = donor


def try_mutant(text, triple, lenient):
    """Whether it was read. What was read must print as a fixed point."""
    try:
        module = mirkit.loads(text, triple=triple, lenient=lenient)
    except mirkit.MirkitError as error:
        assert error.position or re.search("is empty|not MIR", error.message), error
        assert str(error)
        return False
    printed = mirkit.dumps(module)
    again = mirkit.loads(printed, triple=triple, lenient=lenient, verify=False)
    if re.search(r"%[a-z]\w*:", printed):
        # As in llc, named registers move behind the listed ones once.
        printed = mirkit.dumps(again)
        again = mirkit.loads(printed, triple=triple, lenient=lenient, verify=False)
    # As in llc, each round reverses the fixed stack objects, and completes an empty function.
    if all(len(function.frame.fixed_objects) < 2 and function.blocks for function in module):
        assert _ROUNDED_DIGITS.sub("", mirkit.dumps(again)) == _ROUNDED_DIGITS.sub("", printed)
    return True


def mutants(count, seed):
    """Each with the arguments of `try_mutant`."""
    texts = [path.read_text() for path in sorted(INPUTS.glob("*.mir"))]
    rng = random.Random(seed)
    for _ in range(count):
        text = rng.choice(texts)
        triple = re.search(r'target triple = "(.*)"', text)[1]
        yield mutate(text, rng), triple, triple.startswith("thumb") or rng.random() < 0.2


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    read = [try_mutant(*each) for each in mutants(int(sys.argv[1]), "".join(sys.argv[2:]))]
    print(f"{sum(read)} read, {len(read) - sum(read)} refused with a place")
