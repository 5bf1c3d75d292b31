"""A tree of generic instructions as a function for llc, and llc's answer as a rule's lines."""

import re
from itertools import count

from shapes import Node, Type

from mirkit.target import Target

FLAG = "samesign"  # The root has it, to show which instructions get the root's flags.
REGISTER_LETTERS = {8: "b", 16: "h", 32: "s", 64: "d", 128: "q"}
# These ask for no register class themselves, so a rule has to name the classes.
UNCONSTRAINED = ("COPY", "IMPLICIT_DEF", "INSERT_SUBREG", "SUBREG_TO_REG", "REG_SEQUENCE")


class Probe:
    """`pattern` and `conditions` are a rule's. `weight` ranks it as llc ranks patterns."""

    def __init__(self, root: Node, target: Target) -> None:
        self.target = target
        self.pattern: list[str] = []
        self.conditions: list[str] = []
        self.bindings: list[str] = []
        self.inner: list[str] = []
        self.weight = root.bonus
        self.has_hole = False
        self.root = root
        self._inputs: list[str] = []
        self._lines: list[str] = []
        self._names = iter("abcefghij")
        self._named: dict[str, str] = {}
        self._serial = count()
        self._instruction(root, "%d")

    def function(self, name: str, value: int, shared: str = "") -> str:
        """`value` fills the hole, and the inner result `shared` gets a second user."""
        kept = ["%d"] * bool(self.root.type) + [shared] * bool(shared)
        end = "RET_ReallyLR " + ", ".join(f"implicit {each}" for each in kept)
        code = "".join(f"    {line}\n" for line in [*self._inputs, *self._lines, end])
        head = f"---\nname: {name}\nlegalized: true\nregBankSelected: true\nbody: |\n  bb.0:\n"
        return f"{head}{code.replace('#', str(value))}...\n"

    def _instruction(self, node: Node, name: str) -> None:
        self.weight += 3
        operands, opcode = list(node.operands), node.operation
        if opcode[0] != "@" and self.target.opcode(opcode).is_commutable and len(operands) == 2:
            # Where either operand could be folded, llc takes the first.
            is_plain = [not each.operation and each.text[:1] in "." for each in operands]
            if is_plain == [True, False] and not operands[1].text.startswith("="):
                operands.reverse()
        both = [self._operand(each) for each in operands]
        written = [mir for mir, _ in both]
        if opcode[0] == "@":
            intrinsic = self.target.find_intrinsic(opcode[1:])
            assert intrinsic is not None
            written.insert(0, f"intrinsic({opcode})")
            opcode = "G_INTRINSIC" + "_CONVERGENT" * intrinsic.is_convergent
            opcode += "_W_SIDE_EFFECTS" * intrinsic.accesses_memory
        of, is_root = node.type, name == "%d"
        flag = f"{node.flag} ".lstrip()
        defined = f"{name}:{of.bank}({of}) = {flag}" if of else ""
        self._lines.append(f"{defined}{f'{FLAG} ' * is_root}{opcode} {', '.join(written)}")
        sign = "~=" if node.text == "~" else "="
        result = f"{name}{f':{of.bank}' * is_root}({of.word}) {sign} {flag}" if of else ""
        self.pattern.append(f"{result}{node.operation} {', '.join(r for _, r in both)}".strip())

    def _operand(self, node: Node) -> tuple[str, str]:
        """As MIR has it, and as the pattern does."""
        of, text = node.type, node.text
        if of is None:
            self.has_hole |= text == "#"
            self.weight += 4 * (text[0] != "?")
            spelled = f"intpred({text[1:]})" if text[0] == "?" else text
            return spelled, spelled.replace("#", "%k")
        if node.operation:
            name = f"%t{len(self.inner)}"
            self.inner.append(name)
            self._instruction(node, name)
            if text == "~":
                self._lines.append(f"{name}c:gpr({of}) = COPY {name}")
            return name + "c" * (text == "~"), name
        if text.startswith("="):
            return self._constant(of, text[1:])
        if text in self._named:
            return self._named[text], self._named[text]
        name = f"%{next(self._names)}"
        if text == "^":
            self.weight += 6
            self._input(name, of._replace(lanes=2 * of.lanes))
            low, high = (f"{name}_{half}:fpr({of})" for half in ("low", "high"))
            self._lines.append(f"{low}, {high} = G_UNMERGE_VALUES {name}")
            self.bindings.append(f"let {name} = vectors.whole_of_high({name}_high)")
            return f"{name}_high", f"{name}_high({of.word})"
        if text:
            self._named[text] = name
        self._input(name, of)
        return name, f"{name}:{of.bank}({of.word})"

    def _input(self, name: str, of: Type) -> None:
        letter = REGISTER_LETTERS[of.size] if of.bank == "fpr" else "w" if of.size == 32 else "x"
        self._inputs.append(f"{name}:{of.bank}({of}) = COPY ${letter}{len(self._inputs)}")

    def _constant(self, of: Type, value: str) -> tuple[str, str]:
        name = f"%n{next(self._serial)}"
        number = value if value == "#" else int(value, 0)
        bits = max(of.bits, 32) if value == "#" else of.bits
        self._lines.append(f"{name}:gpr(s{bits}) = G_CONSTANT i{bits} {number}")
        self.weight += 4 if value == "#" or of.lanes > 1 else 5
        self.has_hole |= value == "#"
        if value == "#" and of.lanes == 1:
            self.pattern.append(f"%n({of.word}) = G_CONSTANT %k")
            return name, "%n"
        if of.lanes == 1:
            return name, value
        splat = (
            f"G_DUP {name}" if value == "#" else f"G_BUILD_VECTOR {', '.join([name] * of.lanes)}"
        )
        self._lines.append(f"{name}v:fpr({of}) = {splat}")
        if value == "#":
            self.bindings.append(f"let %k = vectors.splat({name})")
        else:
            self.conditions.append(f"vectors.is_all({name}, {value})")
        return f"{name}v", name

    def output(self, document: str, shared: str = "") -> tuple[str, ...] | None:
        """The lines after `=>`, unless llc failed or left part of the tree on its own."""
        if "failedISel:      true" in document:
            return None
        lines = [line.strip() for line in document.partition("  bb.0:\n")[2].splitlines()]
        given = len(self._inputs)
        classes = dict(re.findall(r"(%\w+):(\w+)", " ".join(lines[:given])))
        lines = lines[given : next(i for i, line in enumerate(lines) if line.startswith("RET_"))]
        text = "\n".join(lines)
        if shared:
            roots = [line for line in lines if line.startswith("%d:")]
            return tuple(re.sub(r"%\d+|:\w+", "", line) for line in roots)
        if re.search(r"%(t\d|n\d|\w_high|\w_low|const)|\bG_", text) or not lines:
            return None
        if self.root.type and "%d:" not in text:
            return None
        temporaries = [int(number) for number in re.findall(r"%(\d+):", text)]
        if temporaries != sorted(temporaries):
            return None  # llc has repaired an operand that it should not have taken.
        converted = [self._converted(line, classes) for line in lines]
        names = {f"%{number}": f"%r{index}" for index, number in enumerate(temporaries)}
        return tuple(re.sub(r"%\d+", lambda old: names[old[0]], line) for line in converted)

    def _converted(self, line: str, classes: dict[str, str]) -> str:
        result, flags, name, rest = re.findall(r"(?:(.*) = )?([a-z ]*)(\w+) ?(.*)", line)[0]
        operands = [
            each
            for each in rest.split(", ")
            if each and not each.startswith(("implicit $", "implicit-def dead"))
        ]
        if name in UNCONSTRAINED:
            operands = [
                f"{each}:{classes[each[:2]]}" if each[:2] in classes and each[2:3] in "." else each
                for each in operands
            ]
        else:
            result = re.sub(r"early-clobber |:\w+", "", result)
        head = f"{result} = " * bool(result) + "flagless " * (FLAG not in flags)
        return f"{head}{name} {', '.join(operands)}".strip()
