"""The numbers that are expected are those that llc gives."""

import re

import mirkit

DEBUG_INFO = """
@g = global i32 0, !dbg !40
define void @f(ptr %p) !dbg !3 {
  %v = load i32, ptr %p, !range !{i32 0, i32 9}, !dbg !9
  store volatile i32 %v, ptr @g, !dbg !8
  ret void
}
!llvm.module.flags = !{!2}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, globals: !{!40}, file: !1)
!1 = !DIFile(filename: "t;!1.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(type: !4, file: !5, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DIFile(filename: "u.c", directory: "/")
!7 = !DIBasicType(name: "int")
!8 = !DILocation(line: 2, scope: !3)
!9 = !DILocation(line: 2, scope: !3)
!10 = !DIExpression()
!40 = !DIGlobalVariableExpression(var: !41, expr: !10)
!41 = distinct !DIGlobalVariable(name: "g", type: !7, scope: !0, isDefinition: true)
"""


def reprint(ir, *documents):
    text = "--- |" + ir.replace("\n", "\n  ") + "\n...\n" + "".join(documents)
    printed = mirkit.dumps(mirkit.loads(text, triple="riscv64"))
    assert mirkit.dumps(mirkit.loads(printed)) == printed
    return printed


def function(line, name="f", header=""):
    return f"---\nname: {name}\n{header}\nbody: |\n  bb.0:\n    {line}\n...\n"


def test_nodes_are_numbered_as_they_are_reached():
    printed = reprint(DEBUG_INFO, function("PseudoRET debug-location !8"))
    assert re.findall(r"(?m)^  (![0-9]+ = .*)", printed) == [
        "!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())",
        '!1 = distinct !DIGlobalVariable(name: "g", type: !5, scope: !2, isDefinition: true)',
        "!2 = distinct !DICompileUnit(language: DW_LANG_C11, globals: !4, file: !3)",
        '!3 = !DIFile(filename: "t;!1.c", directory: "/")',
        "!4 = !{!0}",
        '!5 = !DIBasicType(name: "int")',
        '!6 = !{i32 2, !"Debug Info Version", i32 3}',
        "!7 = distinct !DISubprogram(type: !9, file: !8, unit: !2, spFlags: DISPFlagDefinition)",
        '!8 = !DIFile(filename: "u.c", directory: "/")',
        "!9 = !DISubroutineType(types: !10)",
        "!10 = !{}",
        "!11 = !DILocation(line: 2, scope: !7)",
        "!12 = !{i32 0, i32 9}",
    ]
    assert "ptr %p, !range !12, !dbg !11\n" in printed
    assert "PseudoRET debug-location !11\n" in printed


def test_the_nodes_of_each_function_follow_the_modules():
    ir = "\ndefine void @f() { ret void }\ndefine void @g() { ret void }\n!n = !{!5}\n!5 = !{}"
    header = "machineMetadataNodes: ['!7 = distinct !{!7, !5}', '!8 = !{!7}']"
    line = "$x5 = LD $x0, 0 :: (load (s64), !noalias !8)"
    printed = reprint(ir, function(line, "f", header), function(line, "g", header))
    assert printed.count("  - '!2 = distinct !{!2, !0}'\n  - '!1 = !{!2}'\n") == 2
    assert printed.count("!noalias !1)") == 2


def test_a_node_that_only_machine_code_names_is_kept():
    ir = "\ndefine void @f() { ret void }\n!n = !{!5}\n!0 = !{i64 0, i64 2}\n!5 = !{}"
    printed = reprint(ir, function("$x5 = LD $x0, 0 :: (load (s64), !range !0)"))
    assert "  !0 = !{}\n  !1 = !{i64 0, i64 2}\n" in printed
    assert "!range !1)" in printed


def test_a_long_chain_of_nodes():
    nodes = "".join(f"\n!{n + 1} = !{{!{n}}}" for n in range(3000))
    printed = reprint(f"\n!n = !{{!3000}}\n!0 = !{{}}{nodes}")
    assert "  !2999 = !{!3000}\n  !3000 = !{}\n" in printed
