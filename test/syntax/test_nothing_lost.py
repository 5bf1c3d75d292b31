"""What llc reads or prints, however seldom, is read whole."""

import re

import pytest

import mirkit


def load(text):
    return mirkit.loads(text, triple="riscv64")


def with_ir(ir, rest):
    return "--- |\n" + "".join(f"  {line}\n" for line in ir.split("\n")) + f"...\n---\n{rest}"


def test_save_and_restore_points_keep_their_registers():
    module = load(
        "name: f\nframeInfo:\n  savePoint: [{point: '%bb.1'}, "
        "{point: '%bb.0', registers: ['$x9', '$x1']}]\nbody: |\n  bb.0:\n  bb.1:\n"
    )
    assert (
        "  savePoint:\n"
        "    - point:           '%bb.0'\n      registers:\n        - '$x1'\n        - '$x9'\n"
        "    - point:           '%bb.1'\n      registers:       []\nfixedStack:"
    ) in mirkit.dumps(module)


@pytest.mark.parametrize(
    "document",
    [
        '--- {name: g, body: "bb.0:\\n  $x5 = ADDI $x0, 1"}',
        "--- { name: g,\n  body: 'bb.0:\n\n    $x5 = ADDI $x0, 1' }",
        "--- !tag\nname: g\n'body': |\n  bb.0:\n    $x5 = ADDI $x0, 1",
    ],
)
def test_a_function_in_another_style_of_yaml(document):
    module = load(f"--- # one\nname: f\n{document}\n--- {{name: h}}\n")
    assert [function.name for function in module] == ["f", "g", "h"]
    (instr,) = module["g"].instructions()
    assert str(instr) == "$x5 = ADDI $x0, 1"
    assert "ADDI" in instr.position(None).text


def test_text_after_a_marker_is_not_passed_over():
    with pytest.raises(mirkit.MirkitError, match="not valid YAML"):
        load("name: f\n--- name: g\n")


@pytest.mark.parametrize("name", ["a b", 'a, b; "c', "x (y): z", "?f@@YA\\", "<é>{"])
def test_odd_characters_in_names(name):
    quoted = re.sub(r'["\\]', lambda match: f"\\{ord(match[0]):02X}", name)
    text = with_ir(
        f'define void @f() {{\n"{quoted}":\n  %"{quoted}." = alloca i64\n  ret void\n}}',
        f"name: f\nframeInfo: {{stackProtector: '%stack.0.{name}.'}}\n"
        f"stack: [{{id: 0, name: '{name}.', size: 8}}]\nbody: |\n"
        f"  bb.0.{name} (ir-block-address-taken %ir-block.{name}, align 4):\n"
        f"    $x5 = LD %stack.0.{name}., 0 :: (load (s64) from %stack.0.{name}. + 8) ; no more\n",
    )
    module = load(text)
    assert len(module.liberties) == 2
    for function in module["f"], load(mirkit.dumps(module))["f"]:
        (block,), (item,) = function.blocks, function.frame.objects
        assert (block.name, block.attributes["align"]) == (name, "4")
        assert block.first.operands[1].object is item is function.frame.info["stackProtector"]
        assert block.first.memory_operands[0].offset == 8


@pytest.mark.parametrize("symbol", ["a b", "e>s c$0", "a;b", "a, b", "{a}"])
def test_odd_characters_in_a_symbol(symbol):
    line = f"LOCAL_ESCAPE <mcsymbol {symbol}>, 0"
    (instr,) = load(f"name: f\nbody: |\n  bb.0:\n    {line} ; <b>\n")["f"].instructions()
    assert str(instr) == line


def test_variables_that_share_a_stack_object():
    ir = (
        "define void @f() { ret void }\n!n = !{!5, !6}\n"
        '!5 = !DILocalVariable(name: "p")\n!6 = !DILocalVariable(name: "q")'
    )
    stack = "name: f\nstack: [{{id: 0, size: 8, debug-info-variable: '{}'}}]\n"
    module = load(with_ir(ir, stack.format("!6!5")))
    assert "debug-info-variable: '!1!0'" in mirkit.dumps(module)
    assert "several nodes in one field" in module.liberties[0].message
    with pytest.raises(mirkit.MirkitError, match="use of undefined metadata '!7'"):
        load(with_ir(ir, stack.format("!6!7")))


@pytest.mark.parametrize(
    "line",
    [
        "PseudoRET <0x55ed>",
        "PseudoRET pcsections <0x55ed>, debug-location <0x55ee>",
        "PseudoRET debug-location !DILocation(line: 1, scope: <0x55ed>)",
        "$x5 = LD $x0, 0 :: (load (s64), !range <0x55ed>)",
    ],
)
def test_a_node_printed_as_its_address(line):
    module = load(f"name: f\nbody: |\n  bb.0:\n    {line}\n")
    assert [str(instr) for instr in module["f"].instructions()] == [line]
    assert [liberty.position.line for liberty in module.liberties] == [4]


@pytest.mark.parametrize("label", ["", ".Ltmp0"])
def test_a_label_in_a_cfi_directive(label):
    module = load(
        f"name: f\nbody: |\n  bb.0:\n    CFI_INSTRUCTION def_cfa_offset <mcsymbol {label}>32\n"
    )
    assert str(module["f"].blocks[0].first) == "CFI_INSTRUCTION def_cfa_offset 32"
    assert [liberty.position.line for liberty in module.liberties] == [4]
