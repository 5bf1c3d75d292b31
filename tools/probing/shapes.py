"""Trees of generic AArch64 instructions, read from `aarch64.txt` or from intrinsics' signatures.

[8h|4s]              the types that T stands for on the lines below
ext = SEXT|ZEXT      a named choice, used as $ext
{a|b}                each of these texts
T:ADD(T, T:ZEXT(N))  an instruction with its result's type; @name is an intrinsic
+5 T:...             a tree that llc tries sooner than its size says

w x, b h s d q       scalars on the general bank, and on the floating-point bank
8b ... 2d            vectors
N, W, D, H, E, G     T with narrow or wide elements, double or half the lanes; its element, and
                     that on the general bank. ND is N and then D
T, T.a, ^T           an input; one that is named, to be repeated; the high half of an input
~E:@neon.smaxv(T)    an instruction whose result is then copied to the general bank
T:disjoint/OR(T, T)  one with the flag `disjoint`
T=0, x=#             a constant, splatted for a vector; any constant
8, #, ?eq            an immediate, any immediate, a predicate
"""

import json
import re
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

BITS = {"b": 8, "h": 16, "s": 32, "d": 64, "q": 128, "w": 32, "x": 64}
VECTORS = ["8b", "16b", "4h", "8h", "2s", "4s", "2d"]
CHOICE = re.compile(r"\{([^{}]*)\}")


class Type(NamedTuple):
    bank: str
    lanes: int
    bits: int

    @property
    def size(self) -> int:
        return self.lanes * self.bits

    @property
    def word(self) -> str:
        return f"v{self.lanes}s{self.bits}" if self.lanes > 1 else f"s{self.bits}"

    def __str__(self) -> str:
        return f"<{self.lanes} x s{self.bits}>" if self.lanes > 1 else f"s{self.bits}"


class Node(NamedTuple):
    """An instruction if it has an `operation`. Otherwise `text` tells what kind of leaf it is."""

    type: Type | None
    text: str = ""
    operation: str = ""
    operands: tuple["Node", ...] = ()
    flag: str = ""
    bonus: int = 0


def type_named(name: str, base: Type | None = None) -> Type:
    """Raises `ValueError` if no register holds it."""
    if base is None or not name.isupper():
        return Type("gpr" if name in "wx" else "fpr", int(name[:-1] or 1), BITS[name[-1]])
    bank, lanes, bits = base
    for letter in name:
        bits = {"N": bits // 2, "W": bits * 2}.get(letter, bits)
        lanes = {"D": lanes * 2, "H": lanes // 2, "E": 1, "G": 1}.get(letter, lanes)
        bank = "gpr" if letter == "G" else bank
    if bits < (32 if bank == "gpr" else 8) or (lanes != 1 and lanes * bits not in (64, 128)):
        raise ValueError(name)
    return Type(bank, lanes, bits)


def parse(tokens: list[str], base: Type | None) -> Node:
    token = tokens.pop(0)
    if token[0] in "#?" or token.isdigit():
        return Node(None, token)
    high, name, rest = re.findall(r"([~^]?)(\w+)(.*)", token)[0]
    if not rest.startswith(":"):
        return Node(type_named(name, base), high + rest)
    operands = []
    while tokens[0] != ")":
        operands.append(parse(tokens, base))
    del tokens[0]
    flag, _, word = rest[1:].rpartition("/")
    operation = word.replace("@", "@llvm.aarch64.") if "@" in word else f"G_{word}"
    return Node(type_named(name, base), high, operation, tuple(operands), flag)


def expansions(text: str) -> list[str]:
    choice = CHOICE.search(text)
    if not choice:
        return [text]
    texts = [text[: choice.start()] + each + text[choice.end() :] for each in choice[1].split("|")]
    return list(dict.fromkeys(each for one in texts for each in expansions(one)))


def is_well_typed(node: Node) -> bool:
    """Choices are independent, so some make what llc's verifier would stop at."""
    result, name = node.type, node.operation
    source = node.operands[0].type if node.operands else None
    if result and source:
        if name.startswith("G_DUPLANE") and name != f"G_DUPLANE{result.bits}":
            return False
        if name in ("G_FPEXT", "G_FPTRUNC") and (result.bits > source.bits) != (name == "G_FPEXT"):
            return False
        if name == "G_EXTRACT_VECTOR_ELT" and source.lanes == 1:
            return False
        if "SUBVECTOR" in name:
            short = result if "EXTRACT" in name else node.operands[1].type
            first = int(node.operands[-1].text)
            return short is not None and short.lanes > 1 and first in (0, short.lanes)
        if name == "G_FPTRUNC" and result.bits == source.bits:
            return False
        if re.match(r"G_(STRICT_|VECREDUCE_)?F(?!PTO)", name) and name != "G_FSHR":
            return result.bits > 8 and all(map(is_well_typed, node.operands))
    return all(map(is_well_typed, node.operands))


def listed() -> Iterator[Node]:
    choices: dict[str, str] = {}
    bases: list[str] = []
    for written in Path(__file__).with_name("aarch64.txt").read_text().splitlines():
        line = re.sub(r"\$(\w+)", lambda name: choices[name[1]], written)
        if named := re.fullmatch(r"(\w+) = (.*)", line):
            choices[named[1]] = named[2]
        elif line.startswith("["):
            bases = line[1:-1].split("|")
        elif line and line[0] != "#":
            bonus, _, tree = line.partition(" ") if line[0] == "+" else ("0", "", line)
            for text, base in product(expansions(tree), bases):
                try:
                    node = parse(re.findall(r"[^\s(),]+|\)", text), type_named(base))
                except ValueError:
                    continue
                if is_well_typed(node):
                    yield node._replace(bonus=int(bonus))


def intrinsics(llvm_config: str) -> Iterator[Node]:
    """A call for each way to type an intrinsic that takes no pointer and no scalable vector."""

    def output(*command: str) -> str:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    headers, tools = output(llvm_config, "--includedir"), output(llvm_config, "--bindir")
    source = f"{headers}/llvm/IR/Intrinsics.td"
    records = json.loads(output(f"{tools}/llvm-tblgen", "--dump-json", "-I", headers, source))
    for name in records["!instanceof"]["Intrinsic"]:
        record = records[name]
        if re.match("int_aarch64_(?!sve)", name) and len(record["RetTypes"]) < 2:
            spelled = record["LLVMName"] or f"llvm.{name[4:].replace('_', '.')}"
            for nodes in _signatures(record, records):
                result = nodes.pop(0).type if record["RetTypes"] else None
                yield Node(result, "", f"@{spelled}", tuple(nodes))


def _signatures(record: dict[str, Any], records: dict[str, Any]) -> Iterator[list[Node]]:
    slots = [records[each["def"]] for each in record["RetTypes"] + record["ParamTypes"]]
    properties = [records[each["def"]] for each in record["IntrProperties"]]
    first = len(record["RetTypes"]) - 1
    immediates = {each["ArgNo"] + first for each in properties if "ImmArg" in each["!superclasses"]}
    free = [slot for slot in slots if "LLVMAnyType" in slot["!superclasses"]]
    if free and re.search(r"_(sme_|ld|st|vcopy|tb[lx][234])", record["!name"]):
        return
    anything = [type_named(name) for name in [*VECTORS, "b", "h", "s", "d"]]
    for chosen in product(anything, repeat=len(free)):
        pending = list(chosen)
        try:
            types = [pending.pop(0) if slot in free else _type_of(slot, chosen) for slot in slots]
        except ValueError:
            continue
        options = [
            [Node(None, "#")] if index in immediates else _placements(each, index == len(slots) - 1)
            for index, each in enumerate(types)
        ]
        for nodes in product(*options):
            banks = {n.type.bank for n in nodes[1:] if n.type and n.type.lanes == 1 and not n.text}
            if len(banks) < 2 and not (record["RetTypes"] and nodes[0].text):
                yield list(nodes)


def _type_of(slot: dict[str, Any], chosen: tuple[Type, ...]) -> Type:
    kinds = slot["!superclasses"]
    if "LLVMMatchType" in kinds:
        letters = {"LLVMMatchType": "T", "LLVMExtendedType": "W", "LLVMTruncatedType": "N"}
        return type_named(letters.get(kinds[-1], "NNNNN"), chosen[slot["Number"]])
    fixed = re.fullmatch(r"(?:v(\d+))?(?:i|f|bf)(\d+)", slot["VT"]["def"])
    if not fixed:
        raise ValueError(slot["!name"])
    return type_named("T", Type("fpr", int(fixed[1] or 1), int(fixed[2])))


def _placements(of: Type, is_last: bool) -> list[Node]:
    """A scalar may be on either bank, and the last operand may have to be a constant."""
    if of.lanes > 1 or of.bits not in (32, 64):
        return [Node(of)]
    general = of._replace(bank="gpr")
    return [Node(of), Node(general), *[Node(general, "=#")] * is_last]
