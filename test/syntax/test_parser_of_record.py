"""The quick ways of reading a body give what Lark gives, on real and on damaged lines."""

import random
import re
import subprocess
import sys

import pytest
from syntax.mutation import INPUTS, mutants, mutate

import mirkit
from mirkit.syntax import body_reader, instruction_reader, lines
from mirkit.syntax.lalr import UnexpectedToken

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LAYOUTS = [
    "bb.12.for.body (align 16, landing-pad): liveins: $x1:0x3, $x2 ; why",
    "bb.3: successors: %bb.10.exit(0x7c000000), %bb.2(3)",
    "bb.0: BUNDLE implicit-def $x1 { $x1 = ADDI $x0, 1 } PseudoRET",
    "$x1 = LW $x2, 0 :: (load (s32)) {",
    'INLINEASM &"{ a; b }", 0 /* attdialect */ {',
    "} ; the end",
]


def real_lines():
    texts = [path.read_text() for path in sorted(INPUTS.glob("*.mir"))]
    bodies = [
        body for text in texts for body in re.findall(r"^body: .*\n((?: .*\n|\n)*)", text, re.M)
    ]
    return LAYOUTS + [line for body in bodies for line in body.splitlines()]


def damaged_lines(count):
    rng, real = random.Random("lines"), real_lines() + LAYOUTS * 20
    for _ in range(count):
        yield from mutate("\n".join(["body:", *rng.sample(real, 2)]), rng).split("\n")[1:]


def flat(node):
    # A rule that matched nothing has no place.
    at = node.at if node.text or node.children else None
    return node.kind, node.text, at, [flat(child) for child in node.children]


def tree_or_error(parser, line):
    try:
        return flat(parser.parse(line, "line"))
    except UnexpectedToken as error:
        return None, flat(error.token), [flat(each) for each in error.before], error.expected


def test_the_grammar_covers_every_real_line():
    real = real_lines()
    assert len(real) > 200
    for line in real:
        tree = flat(lines.parser_of_record().parse(line, "line"))
        assert flat(lines.PARSER.parse(line, "line")) == flat(lines.parse_line(line)) == tree, line


def test_the_tables_and_lark_agree_on_damaged_lines():
    rejected = 0
    for line in damaged_lines(1500):
        outcome = tree_or_error(lines.parser_of_record(), line)
        assert tree_or_error(lines.PARSER, line) == outcome, line
        if outcome[0] is None:
            rejected += 1
            with pytest.raises(lines.Fault):
                lines.parse_line(line)
        else:
            assert flat(lines.parse_line(line)) == outcome, line
    assert 300 < rejected < 2000


def printed_or_error(text, triple, lenient):
    try:
        return mirkit.dumps(mirkit.loads(text, triple=triple, lenient=lenient, verify=False))
    except mirkit.MirkitError as error:
        return str(error)


def test_a_file_reads_the_same_by_lark_alone(monkeypatch):
    files = list(mutants(120, "record"))
    quickly = [printed_or_error(*each) for each in files]
    monkeypatch.setattr(instruction_reader.InstructionReader, "read_quickly", lambda *_: None)
    for module in body_reader, instruction_reader:
        monkeypatch.setattr(module, "parse_line", by_lark_alone)
    assert [printed_or_error(*each) for each in files] == quickly


def by_lark_alone(text, start="line"):
    return lines._parse_by_lark(text, start)


@pytest.mark.parametrize(("operand", "imports_lark"), [("$x0", False), ("$x0 $x0", True)])
def test_only_a_syntax_error_imports_lark(operand, imports_lark):
    body = f"bb.0:\n  successors: %bb.1\n  BUNDLE {{\n  $x1 = COPY {operand}\n  }}\n bb.1:\n"
    program = (
        "import sys, mirkit\n"
        "try: mirkit.loads(sys.stdin.read(), triple='riscv64', verify=False)\n"
        "except mirkit.MirkitError: print('refused')\n"
        "print('lark' in sys.modules)"
    )
    text = f"name: f\nbody: |\n {body}"
    done = subprocess.run(
        [sys.executable, "-c", program], input=text, text=True, capture_output=True
    )
    assert done.stdout == ("refused\nTrue\n" if imports_lark else "False\n")
