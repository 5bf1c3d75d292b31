"""Random functions in IR or in generic MIR, put together from the templates in `*.txt`.

A function is one template whose operands are inputs, constants or the results of more templates.

    [amdgpu riscv] T U: i32 f32 | i64 f64     the targets and the types of the lines below
    $T: fptosi {$U} to $T                     a result's type, and statements joined by `;`
    order = acquire|release                   a named choice

    {a|b}, {@order}      one of these texts
    {i32}, {$T x}        a value of that type; those with one name are the same value
    {i32=5}, {i32=#}     that constant, or any
    {.i32}               in IR, a value without its type before it
    %1, ^1               a temporary and a block; the result is %0, or else the last statement's
    $X                   the integer that is as wide as a pointer
"""

import random
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

TYPE = re.compile(r"(?:(nx)?v(\d+))?([ifp])(\d+)")
WITHOUT_CHOICE = r"(?:[^{}]|\{[^{}|@]*\})*"
CHOICE = re.compile(rf"\{{(@\w+|{WITHOUT_CHOICE}\|{WITHOUT_CHOICE})\}}")
VALUE = re.compile(r"\{(\.?)(\$?\w+)(?: (\w+)|=([^{}]+))?\}")
INTEGERS = [0, 1, -1, 2, 3, 4, 5, 8, 16, 24, 31, 32, 63, 64, 65, -16, -17, -64, 255, 2047, 2048]
INTEGERS += [-2048, -2049, 4095, 4096, 0xFFFF, 0xFFFFFF, 0x7FFFFFFF, 0xFFFFFFFF, 1 << 31]
REALS = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "4.0", "3.0", "16.0", "-8.0", "0.25", "100.0"]
FLOATS = {16: "half", 32: "float", 64: "double"}
OTHER_BANK = {"sgpr": "vgpr", "vgpr": "sgpr", "gprb": "fprb", "fprb": "gprb"}
SHORT_POINTERS = (2, 3, 5, 6)


class Processor(NamedTuple):
    triple: str
    cpu: str
    features: str

    def options(self) -> list[str]:
        return [f"-mtriple={self.triple}", f"-mcpu={self.cpu}", f"-mattr={self.features}"]


class Type(NamedTuple):
    """`number` is an element's bits, or a pointer's address space. A scalar has no lanes."""

    is_scalable: bool
    lanes: int
    kind: str
    number: int

    def vector_of(self, element: str) -> str:
        scale = "vscale x " * self.is_scalable
        return f"<{scale}{self.lanes} x {element}>" if self.lanes else element


class Template(NamedTuple):
    result: str
    text: str
    variables: dict[str, str]


@cache
def read_templates(file: str, target: str, word: str) -> tuple[dict[str, list], dict[str, str]]:
    """By result, and under "" for all, each line's instances; and the named choices."""
    by_result: dict[str, list[list[Template]]] = {}
    choices, rows, follows_section = {}, [], False
    whole = "".join(Path(__file__).with_name(name).read_text() for name in file.split())
    for line in whole.replace("\n  ", " ").splitlines():
        if section := re.fullmatch(r"\[(.*)\] ?([A-Z ]*):?(.*)", line):
            cells = [row.replace("$X", word).split() for row in section[3].split("|")]
            rows = rows if follows_section else []
            if target in section[1].split():
                rows = [dict(zip(section[2].split(), row, strict=True), X=word) for row in cells]
        elif named := re.fullmatch(r"(\w+) = (.*)", line):
            choices[named[1]] = named[2]
        elif rows and line and not line.startswith("#"):
            result, text = line.split(": ", 1)
            instances = [
                Template(row[result[1:]] if result[0] == "$" else result, text, row) for row in rows
            ]
            by_result.setdefault("", []).append(instances)
            for name in dict.fromkeys(each.result for each in instances):
                by_result.setdefault(name, []).append([t for t in instances if t.result == name])
        follows_section = bool(section)
    return by_result, choices


class Writer:
    """Writes one function, from those templates in the files `file` that are for `section`."""

    file = ""
    section = "riscv"

    def __init__(self, processor: Processor, rng: random.Random) -> None:
        self.rng = rng
        self.is_gpu = processor.triple.startswith("amdgcn")
        self.word = 32 if re.match(r"riscv32|i\d86", processor.triple) else 64
        self.templates, self.choices = read_templates(
            self.file, "amdgpu" if self.is_gpu else self.section, f"i{self.word}"
        )
        self.uniform_share = rng.choice([0, 0, 0.3, 0.3, 1])
        self.lines: list[str] = []
        self.inputs: list[str] = []
        self.values: dict[Type, list[str]] = {}
        self.names = 0

    def fresh(self) -> int:
        self.names += 1
        return self.names

    def size(self, of: Type) -> int:
        pointer = 32 if self.is_gpu and of.number in SHORT_POINTERS else self.word
        pointer = 128 if of.number == 8 else pointer
        return max(of.lanes, 1) * (pointer if of.kind == "p" else of.number)

    def root(self) -> tuple[Type | None, str]:
        template = self.rng.choice(self.rng.choice(self.templates[""]))
        result = self.expand(template, self.rng.choice([0, 0, 1, 1, 2]))
        return parse_type(template.result), result

    def value(self, name: str, depth: int) -> str:
        of, luck = parse_type(name), self.rng.random()
        assert of is not None, name
        if depth and luck < 0.5 and name in self.templates:
            found = self.expand(self.rng.choice(self.rng.choice(self.templates[name])), depth - 1)
        elif luck > 0.88 and of.kind != "p":
            found = self.constant(of, "#")
        elif luck > 0.8 and of in self.values:
            found = self.rng.choice(self.values[of])
        else:
            found = self.undefined(of) if 0.79 < luck <= 0.8 else self.input(of)
        self.values.setdefault(of, []).append(found)
        return found

    def literal(self, of: Type, written: str) -> str:
        rng, bits = self.rng, of.number
        if written != "#" or of.kind == "f":
            return rng.choice(REALS) if written == "#" else written
        run = ((1 << rng.randint(1, bits)) - 1) << rng.choice([0, rng.randrange(bits)])
        others = [run, ~run, 1 << rng.randrange(bits), rng.getrandbits(rng.randint(1, bits))]
        number = rng.choice(INTEGERS if rng.random() < 0.6 else others)
        return str((number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1))

    def expand(self, template: Template, depth: int) -> str:
        text, named, variables = template.text, {}, template.variables

        def choose(choice: re.Match[str]) -> str:
            if choice[1].startswith("@") and "|" not in choice[1]:
                return f"{{{self.choices[choice[1][1:]]}}}"
            return self.rng.choice(choice[1].split("|"))

        def fill(hole: re.Match[str]) -> str:
            name, key = variables.get(hole[2][1:], hole[2]), hole[3] or hole.start()
            of = parse_type(name)
            assert of is not None, template
            if key not in named:
                named[key] = self.constant(of, hole[4]) if hole[4] else self.value(name, depth)
            return self.operand(of, named[key], is_bare=bool(hole[1]))

        while CHOICE.search(text):
            text = CHOICE.sub(choose, text)
        text = VALUE.sub(fill, text)
        text = re.sub(r"\$([A-Z])\b", lambda v: self.spell_variable(variables[v[1]]), text)
        statements = text.split("; ")
        result = parse_type(template.result)
        if result and "%0" not in text:
            statements[-1] = self.definition("%0", result, statements[-1])
        labels = {old: self.fresh() for old in sorted(set(re.findall(r"[%^]\d", text + "%0")))}
        for statement in statements:
            self.add(re.sub(r"[%^]\d", lambda m: self.label(m[0][0], labels[m[0]]), statement))
        return self.label("%", labels["%0"])

    def spell_variable(self, cell: str) -> str:
        of = parse_type(cell)
        return self.spell(of) if of else cell


def parse_type(name: str) -> Type | None:
    parts = TYPE.fullmatch(name)
    return parts and Type(bool(parts[1]), int(parts[2] or 0), parts[3], int(parts[4]))


class IRWriter(Writer):
    file = "ir.txt"

    def function(self, name: str) -> str:
        of, result = self.root()
        convention = self.rng.choice(["", "", "amdgpu_ps", "amdgpu_kernel"]) * self.is_gpu
        returned = "void"
        if of and not convention and self.rng.random() < 0.7:
            returned = f"{self.spell(of)} {result}"
        elif of:
            place = Type(False, 0, "p", int(self.is_gpu))
            self.add(f"store {self.spell(of)} {result}, {self.spell(place)} {self.input(place)}")
        mode = self.rng.choice(["", "", ' "denormal-fp-math"="preserve-sign"'])
        head = f"define {convention} {returned.removesuffix(f' {result}')} @{name}"
        code = "\n".join(self.lines).replace("@g.", f"@{name}.")
        symbols = f"@{name}.far = external global [64 x i32]\ndeclare i32 @{name}.callee(...)\n"
        symbols += (
            f"@{name}.local = internal addrspace({3 * self.is_gpu}) global [64 x i32] undef\n"
        )
        symbols *= f"@{name}." in code
        return f"{symbols}{head}({', '.join(self.inputs)}){mode} {{\n{code}\nret {returned}\n}}\n"

    def spell(self, of: Type) -> str:
        names = {"i": f"i{of.number}", "p": f"ptr addrspace({of.number})"}
        return of.vector_of(names.get(of.kind) or FLOATS[of.number])

    def label(self, sigil: str, number: int) -> str:
        return f"%v{number}" if sigil == "%" else f"b{number}"

    def operand(self, of: Type, value: str, is_bare: bool) -> str:
        return value if is_bare else f"{self.spell(of)} {value}"

    def definition(self, name: str, of: Type, statement: str) -> str:
        return f"{name} = {statement}"

    def add(self, statement: str) -> None:
        self.lines.append(statement)

    def input(self, of: Type) -> str:
        name = f"%v{self.fresh()}"
        is_uniform = self.is_gpu and self.rng.random() < self.uniform_share
        self.inputs.append(f"{self.spell(of)}{' inreg' * is_uniform} {name}")
        return name

    def undefined(self, of: Type) -> str:
        return "poison"

    def constant(self, of: Type, written: str) -> str:
        element, number = self.spell(of._replace(lanes=0)), self.literal(of, written)
        return f"splat ({element} {number})" if of.lanes else number


class MIRWriter(Writer):
    """An AMDGPU function computes on one bank, and an input is sometimes on the other."""

    file = "mir.txt"
    returns = "PseudoRET"

    def function(self, name: str) -> str:
        self.home = "sgpr" if self.uniform_share == 1 else "vgpr"
        self.taken: list[str] = []
        of, result = self.root()
        if self.is_gpu:
            self.add("S_ENDPGM 0" + f", implicit {result}" * bool(of))
        elif of:
            wide = self.whole_register(of)
            result = result if wide == of else self.define(wide, f"G_ANYEXT {result}")
            self.add(f"{(place := self.register(wide, self.bank(wide), 0))} = COPY {result}")
            self.add(f"{self.returns} implicit {place}")
        else:
            self.add(self.returns)
        if self.rng.random() < 0.15:
            self.move_to_other_bank()
        live = [f"liveins: {', '.join(dict.fromkeys(self.taken))}"] * bool(self.taken)
        code = "".join(f"  {'  ' * (line[:3] != 'bb.')}{line}\n" for line in self.lines)
        entry = "".join(f"    {line}\n" for line in live + self.inputs)
        return (
            f"---\nname: {name}\nlegalized: true\nregBankSelected: true\ntracksRegLiveness: true\n"
            "machineFunctionInfo: {}\nstack:\n  - { id: 0, size: 64, alignment: 8 }\n"
            f"body: |\n  bb.0:\n{entry}{code}...\n"
        )

    def move_to_other_bank(self) -> None:
        """Give one result a bank that `regbankselect` would not."""
        index = self.rng.randrange(len(self.lines))
        self.lines[index] = re.sub(
            r"(?<=:)(sgpr|vgpr|gprb|fprb)", lambda bank: OTHER_BANK[bank[0]], self.lines[index]
        )

    def spell(self, of: Type) -> str:
        return of.vector_of(f"{'p' if of.kind == 'p' else 's'}{of.number}")

    def bank(self, of: Type) -> str:
        if self.is_gpu:
            return "vcc" if self.size(of) == 1 and self.home == "vgpr" else self.home
        return "vrb" if of.lanes else "fprb" if of.kind == "f" else "gprb"

    def label(self, sigil: str, number: int) -> str:
        return f"%v{number}" if sigil == "%" else f"bb.{number}"

    def operand(self, of: Type, value: str, is_bare: bool) -> str:
        return value

    def definition(self, name: str, of: Type, statement: str) -> str:
        return f"{name}:{self.bank(of)}({self.spell(of)}) = {statement}"

    def spell_variable(self, cell: str) -> str:
        return cell

    def add(self, statement: str) -> None:
        """In a template, `%1:i32` is a register of that type, and `(i32)` the type in memory."""

        def spelled(found: re.Match[str]) -> str:
            of = parse_type(found[2])
            assert of is not None
            return (
                f":{self.bank(of)}({self.spell(of)})" if found[1] == ":" else f"({self.spell(of)}"
            )

        self.lines.append(re.sub(rf"([:(])({TYPE.pattern})\b", spelled, statement))

    def define(self, of: Type, statement: str) -> str:
        name = f"%v{self.fresh()}"
        self.lines.append(self.definition(name, of, statement))
        return name

    def whole_register(self, of: Type) -> Type:
        least = 32 if self.is_gpu else self.word * (self.bank(of) == "gprb")
        return of if self.size(of) >= least else Type(False, 0, "i", least)

    def register(self, of: Type, bank: str, index: int) -> str:
        size = self.size(of)
        if self.is_gpu:
            return "$" + "_".join(f"{bank}{index % 4 * 16 + n}" for n in range(size // 32))
        if bank == "vrb":
            return f"$v{8 + index % 3 * 8}" + f"m{size // 64}" * (size > 64)
        suffix = {16: "h", 32: "f"}.get(size, "d")
        return f"$f{10 + index % 8}_{suffix}" if bank == "fprb" else f"$x{10 + index % 8}"

    def input(self, of: Type) -> str:
        if self.bank(of) == "vcc":
            return self.define(
                of, f"G_ICMP intpred(eq), {self.value('i32', 0)}, {self.value('i32', 0)}"
            )
        wide, name = self.whole_register(of), f"%v{self.fresh()}"
        is_scalar = self.is_gpu and self.rng.random() < self.uniform_share
        bank = "sgpr" if is_scalar else self.bank(wide)
        self.taken.append(self.register(wide, bank, len(self.taken)))
        self.inputs.append(f"{name}:{bank}({self.spell(wide)}) = COPY {self.taken[-1]}")
        if wide != of:
            self.inputs.append(f"{name}n:{bank}({self.spell(of)}) = G_TRUNC {name}")
            name += "n"
        is_moved = bank != self.bank(of) and self.rng.random() < 0.6
        return self.define(of, f"COPY {name}") if is_moved else name

    def undefined(self, of: Type) -> str:
        return self.define(of, "G_IMPLICIT_DEF")

    def constant(self, of: Type, written: str) -> str:
        if of.is_scalable:
            return self.undefined(of)
        if of.lanes:
            element = self.constant(of._replace(lanes=0), written)
            return self.define(of, f"G_BUILD_VECTOR {', '.join([element] * of.lanes)}")
        number = self.literal(of, written)
        if of.kind == "f":
            return self.define(of, f"G_FCONSTANT {FLOATS[of.number]} {number}")
        return self.define(of, f"G_CONSTANT i{self.size(of)} {number}")
