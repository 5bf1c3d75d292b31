"""llc's words for a syntax error, chosen by the tokens before it. LLVM's tests match them."""

from __future__ import annotations

import re
from itertools import islice
from typing import Final

from mirkit.syntax.access_reader import ORDERINGS
from mirkit.syntax.lalr import END, UNKNOWN, Node, UnexpectedToken
from mirkit.syntax.lines import PARSER, Fault
from mirkit.syntax.type_reader import TypeReader

_REGISTER_FLAG: Final = (
    "(implicit|implicit-def|def|dead|killed|undef|internal|early-clobber|debug-use|renamable)"
)

# A pattern for the end of the accepted tokens, spelled out, and what should have followed.
# A token with varying text is spelled as its kind. The first pattern that fits wins.
_AFTER: Final = (
    (r"\bBLOCK_LABEL \( (.* )?align", "expected an integer literal after 'align'"),
    (r"\bcall-frame-size", "expected an integer literal after 'call-frame-size'"),
    (r"\bir-block-address-taken", "expected basic block after 'ir_block_address_taken'"),
    (r"^BLOCK_LABEL( \(.* \))?", "expected ':'"),
    (r"^BLOCK_LABEL \(.*", "expected ')'"),
    (r"^(successors|liveins)", "expected ':'"),
    (r"^successors (.* )?[:,]", "expected a machine basic block reference"),
    (r"^successors .*\(", "expected an integer literal after '('"),
    (r"^successors .*\( (INT|HEX)", "expected ')'"),
    (r"^liveins .*PHYSICAL :", "expected a lane mask"),
    (r"^liveins (.* )?[:,]", "expected a named register"),
    (r"^(successors|liveins) .*", "expected line break at the end of a list"),
    (r" \+", "expected an integer literal after '+'"),
    (r" -", "expected an integer literal after '-'"),
    (r":: (.* )?(align|basealign)", "expected an integer literal after '\\2'"),
    (r":: (.* )?addrspace", "expected an integer literal after 'addrspace'"),
    (r"(:: .*|heap-alloc-marker|pcsections|mmra) ?![a-z.]+", "expected metadata id after '!'"),
    (r":: (.*\) , )?\(( [-a-z]+(?<!load)(?<!store)| STRING)*", "expected 'load' or 'store' memory operation"),  # noqa: E501
    (r"\bsyncscope", "expected '(' in syncscope"),
    (r"\bsyncscope \(", "expected string constant"),
    (r"\bsyncscope \( STRING", "expected ')' in syncscope"),
    (r"\b(load|store)( syncscope \( STRING \))?( NAME)*", "expected memory LLT, the size integer literal or 'unknown-size' after memory operation"),  # noqa: E501
    (r":: .* call-entry", "expected a global value or an external symbol after 'call-entry'"),
    (r":: .*(\)|INT|unknown-size) NAME", "expected an IR value reference"),
    (r":: .*\( (NAME|<.* >)", "expected ')'"),
    (r"::( .*\) ,)?", "expected '('"),
    (r":: .* ,", "expected 'align' or '!tbaa' or '!alias.scope' or '!noalias' or '!range' or '!noalias.addrspace'"),  # noqa: E501
    (r"\btarget-flags \((.* ,)?", "expected the name of the target flag"),
    (r"\btarget-index \(", "expected the name of the target index"),
    (r"\bblockaddress \(", "expected a global value"),
    (r"\bblockaddress \( GLOBAL", "expected ','"),
    (r"\bblockaddress \( GLOBAL ,", "expected an IR block reference"),
    (r"\bintrinsic( \()?", "expected syntax intrinsic(@llvm.whatever)"),
    (r"\bintrinsic \( GLOBAL", "expected ')' to terminate intrinsic name"),
    (r"\b(intpred|floatpred)( \()?", "expected syntax intpred(whatever) or floatpred(whatever"),
    (r"\b(intpred|floatpred) \( NAME", "predicate should be terminated by ')'."),
    (r"\bshufflemask", "expected syntax shufflemask(<integer or undef>, ...)"),
    (r"\bshufflemask \(([^)]* ,)?", "expected integer constant"),
    (r"\bshufflemask \([^)]*", "shufflemask should be terminated by ')'."),
    (r"\bdbg-instr-ref \(", "expected unsigned integer for instruction index"),
    (r"\bdbg-instr-ref \( INT ,", "expected unsigned integer for operand index"),
    (r"\bdbg-instr-ref( \( INT( , INT)?)?", "expected syntax dbg-instr-ref(<unsigned>, <unsigned>)"),  # noqa: E501
    (r"\b(liveout|CustomRegMask) \(([^)]* ,)?", "expected a named register"),
    (r"\b(same_value|def_cfa_register|restore|undefined|offset|rel_offset|def_cfa|llvm_def_aspace_cfa|register( PHYSICAL ,)?)", "expected a cfi register"),  # noqa: E501
    (r"\b(offset|rel_offset|def_cfa|llvm_def_aspace_cfa|register) PHYSICAL", "expected ','"),
    (r"\b(def_cfa_offset|adjust_cfa_offset|(offset|rel_offset|def_cfa|llvm_def_aspace_cfa) PHYSICAL ,)", "expected a cfi offset"),  # noqa: E501
    (r"\bllvm_def_aspace_cfa PHYSICAL , INT ,", "expected a cfi address space literal"),
    (r"\bescape", "expected a hexadecimal literal"),
    (r"\b(pre|post)-instr-symbol", "expected a symbol after '\\1-instr-symbol'"),
    (r"\b(cfi-type|debug-instr-number)", "expected an integer literal after '\\1'"),
    (r"\bdebug-location", "expected a metadata node after 'debug-location'"),
    (r"\b(half|bfloat|float|double|x86_fp80|fp128|ppc_fp128)", "expected a floating point literal"),
    (r"\btied-def", "expected tied-def or low-level type after '('"),
    (r"(VIRTUAL|PHYSICAL) \.", "expected a subregister index after '.'"),
    (r"(VIRTUAL|PHYSICAL)( \. NAME)? :", "expected '_', register class, or register bank name"),
    (rf"(^| ){_REGISTER_FLAG}", "expected a register after register flags"),
)  # fmt: skip
_BEFORE_TYPE: Final = re.compile(
    r"(?:(?P<defined>\b(?:implicit-)?def (?:[-a-z]+ )*)?(?P<register>VIRTUAL|PHYSICAL)( [.:] \S+)*"
    r"|\b(load|store)( syncscope \( STRING \))?( NAME)*) \($"
)


def explain(error: UnexpectedToken, text: str) -> tuple[str, int]:
    """The message, and the offset that it is about."""
    token = error.token
    error = UnexpectedToken(token, _unfinished(error.before), error.expected)
    if fault := _fault_in_type(error, text):
        return fault.message, fault.at
    if token.kind == UNKNOWN and not _is_stray_mark(error, text):
        return _explain_character(text, token.at)
    if (word := _misplaced_word(error.before)) is not None:
        return "expected an atomic scope, ordering or a size specification", word.at
    spelled = _spelled(error.before)
    for pattern, message in _AFTER:
        if match := re.search(f"(?:{pattern})$", spelled):
            return match.expand(message), token.at
    return _by_expectation(error, spelled), token.at


def _unfinished(tokens: list[Node]) -> list[Node]:
    """Without the label, and the instructions that a brace has ended."""
    ends = [place for place, token in enumerate(tokens) if token.text in ("{", "}")]
    if not ends and tokens and tokens[0].kind == "BLOCK_LABEL":
        ends = [place for place, token in enumerate(tokens) if token.text == ":"][:1]
    return tokens[ends[-1] + 1 :] if ends else tokens


def _is_stray_mark(error: UnexpectedToken, text: str) -> bool:
    """Whether it is a `!` alone, which is a token to llc, where no metadata could be."""
    return (
        bool(re.match(r"!(?![A-Za-z_])", text[error.token.at :]))
        and "METADATA" not in error.expected
    )


def _spelled(tokens: list[Node]) -> str:
    recent = tokens if len(tokens) < 200 else tokens[-100:]
    return " ".join(t.kind if t.kind in _VARYING else t.text for t in recent)


def _fault_in_type(error: UnexpectedToken, text: str) -> Fault | None:
    """What is wrong with the type whose parenthesis is still open, if there is one."""
    brackets = [place for place, token in enumerate(error.before) if token.text in ("(", ")")]
    head = error.before[: brackets[-1] + 1] if brackets else []
    match = _BEFORE_TYPE.search(_spelled(head))
    if match is None:
        return None
    tokens = list(islice((token for token in PARSER.tokens(text) if token.at > head[-1].at), 8))
    has_opcode = re.search(r"(^|= |[a-z] )NAME", match.string)
    is_read = match["register"] and has_opcode and not match["defined"]
    if is_read and tokens[0].text == "tied-def":
        return None
    try:
        TypeReader(tokens, lambda space: 64, bool(is_read)).read()
    except Fault as fault:
        return fault
    return None


def _misplaced_word(accepted: list[Node]) -> Node | None:
    """A word that the grammar took for an ordering, as `from` is where the size is missing."""
    if len(accepted) > 1 and accepted[-2].text in ("load", "store") and accepted[-1].kind == "NAME":
        return None if accepted[-1].text in ORDERINGS else accepted[-1]
    return None


def lexical_fault(line: str) -> Fault | None:
    """A character that starts no token, or a label that does not start the line."""
    for place, token in enumerate(PARSER.tokens(line)):
        if token.kind == "BLOCK_LABEL" and place:
            message = "basic block definition should be located at the start of the line"
            return Fault(message, token.at)
        if token.kind == UNKNOWN:
            # To llc a `!` alone is a token.
            return None if token.text == "!" else Fault(*_explain_character(line, token.at))
    return None


_VARYING: Final = frozenset(
    {"BLOCK", "BLOCK_LABEL", "GLOBAL", "HEX", "INT", "NAME", "PHYSICAL", "STRING", "VIRTUAL"}
)


def _by_expectation(error: UnexpectedToken, spelled: str) -> str:
    is_nested = spelled.count("(") > spelled.count(")")
    has_opcode = bool(re.search(r"(^|= |[a-z] )NAME", spelled))
    if is_nested:
        return "expected ')'"
    if spelled.endswith(("target-flags", "blockaddress", "target-index", "liveout", "RegMask")):
        return "expected '('"
    if "::" in spelled:
        return "expected ',' before the next machine memory operand"
    if not has_opcode:
        is_after_register = "=" not in spelled and ("VIRTUAL" in spelled or "PHYSICAL" in spelled)
        return "expected '='" if is_after_register else "expected a machine instruction"
    if END in error.expected and not re.search(r"(,|(^|= |[a-z] )NAME)$", spelled):
        return "expected ',' before the next machine operand"
    return "expected a machine operand"


def _explain_character(text: str, at: int) -> tuple[str, int]:
    rest = text[at:]
    if match := re.match(r"%?bb\.", rest):
        return "expected a number after '%bb.'", at + match.end()
    if re.match(r'[@&]?"', rest):
        return "end of machine instruction reached before the closing '\"'", len(text)
    if rest.startswith("`"):
        return "end of machine instruction reached before the closing '`'", len(text)
    if match := re.match(r"![A-Za-z_][-\w.]*", rest):
        return f"use of unknown metadata keyword '{match[0]}'", at
    if rest.startswith("!"):
        return "expected metadata id after '!'", at + len(rest) - len(rest[1:].lstrip())
    if rest.startswith("\x1b["):
        return "a terminal's colour codes were pasted in with the MIR: remove them", at
    shown = rest[0] if rest[0].isprintable() else rest[0].encode("unicode_escape").decode()
    return f"unexpected character '{shown}'", at
