"""Random functions in LLVM IR that are defined for every input, and a program that runs one."""

from random import Random
from typing import NamedTuple

INTEGERS = ("i8", "i16", "i32", "i64")
FLOATS = ("float", "double")
VECTOR = "<4 x i32>"
SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, VECTOR: 16}
# Floats have memory of their own, so that no NaN is ever loaded: which of two survives may vary.
_AREAS = {"float": 32, "double": 64}
_BUFFER = 96
_RUNS = 12
_SIGNATURE = "i64 @f(ptr %p, i64 %a, i32 %b, double %c, ptr %q)"


class Machine(NamedTuple):
    """`scratch` are the registers that a callee may change, with the assembly that fills one."""

    triple: str
    features: str
    emulated_cpu: str
    system_call: tuple[str, str]
    write: int
    exit: int
    scratch: dict[str, list[str]]


def _numbered(prefix: str, *runs: range) -> list[str]:
    return [f"{prefix}{number}" for run in runs for number in run]


MACHINES = {
    "riscv64": Machine(
        "riscv64-linux-gnu",
        "+m,+a,+f,+d,+zbb",
        "rv64",
        ("ecall", "={x10},{x17},0,{x11},{x12}"),
        64,
        93,
        {
            "li {0}, -77": _numbered("x", range(5, 8), range(10, 18), range(28, 32)),
            "fmv.d.x {0}, x5": _numbered("f", range(8), range(10, 18), range(28, 32)),
        },
    ),
    "aarch64": Machine(
        "aarch64-linux-gnu",
        "",
        "max",
        ("svc 0", "={x0},{x8},0,{x1},{x2}"),
        64,
        93,
        {
            "mov {0}, -77": _numbered("x", range(19)),
            "movi {0}.16b, 77": _numbered("v", range(32)),
        },
    ),
    "x86_64": Machine(
        "x86_64-linux-gnu",
        "+sse4.2",
        "max",
        ("syscall", "={rax},0,{rdi},{rsi},{rdx},~{rcx},~{r11}"),
        1,
        60,
        {
            "mov $$-77, %{0}": ["rax", "rcx", "rdx", "rsi", "rdi", *_numbered("r", range(8, 12))],
            "pcmpeqd %{0}, %{0}": _numbered("xmm", range(16)),
        },
    ),
}


def function(seed: int) -> str:
    """`@f`, which may call `@g`. Its two pointers may be the same."""
    return _Writer(Random(seed)).text()


class _Writer:
    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._lines = ["%local = alloca [96 x i8], align 16"]
        self._values = [("i64", "%a"), ("i32", "%b"), ("double", "%c")]
        self._stored: list[tuple[str, int]] = []
        self._block = "entry"
        self._count = 0

    def text(self) -> str:
        chance = self._chance
        for _ in range(chance.randint(2, 3)):
            self._run()
            chance.choice([self._diamond, self._loop, self._run])()
        for kind, name in chance.sample(self._values, min(5, len(self._values))):
            self._lines.append(f"store {kind} {name}, ptr {self._address(kind)[0]}")
        body = "\n  ".join([*self._lines[:], f"ret i64 {self._values_of('i64')[-1]}"])
        declared = "declare i64 @g(i64, i32, double)"
        return f"{declared}\ndefine {_SIGNATURE} nounwind {{\nentry:\n  {body}\n}}\n"

    def _name(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def _emit(self, text: str, kind: str = "") -> str:
        """With a `kind`, later instructions may use the value."""
        name = f"%{self._name()}"
        self._lines.append(f"{name} = {text}")
        if kind:
            self._values.append((kind, name))
        return name

    def _values_of(self, kind: str) -> list[str]:
        return [name for each, name in self._values if each == kind]

    def _value(self, kind: str) -> str:
        known = self._values_of(kind)
        return self._chance.choice(known[-4:] + known) if known else self._load(kind)

    def _address(self, kind: str, base: str = "") -> tuple[str, int]:
        offset = _AREAS.get(kind, 0) + self._chance.randrange(0, 32, SIZES[kind])
        base = base or self._chance.choice(["%p", "%q"])
        return self._emit(f"getelementptr i8, ptr {base}, i64 {offset}"), offset

    def _run(self) -> None:
        chance = self._chance
        steps = [self._arithmetic] * 4 + [self._convert] * 2 + [self._load, self._store]
        steps += [self._select, self._call, self._local]
        for _ in range(chance.randint(2, 5)):
            chance.choice(steps)(chance.choice([*SIZES, "i32", "i64"]))

    def _load(self, kind: str) -> str:
        prefix = self._chance.choice(["", "", "", "volatile "])
        return self._emit(f"load {prefix}{kind}, ptr {self._address(kind)[0]}", kind)

    def _store(self, kind: str) -> None:
        value = self._value(kind)
        self._lines.append(f"store {kind} {value}, ptr {self._address(kind)[0]}")

    def _local(self, kind: str) -> None:
        if self._stored and self._chance.random() < 0.5:
            kind, offset = self._chance.choice(self._stored)
            address = self._emit(f"getelementptr i8, ptr %local, i64 {offset}")
            self._emit(f"load volatile {kind}, ptr {address}", kind)
        else:
            value, (address, offset) = self._value(kind), self._address(kind, "%local")
            self._lines.append(f"store {kind} {value}, ptr {address}")
            self._stored.append((kind, offset))

    def _arithmetic(self, kind: str) -> None:
        chance, first, second = self._chance, self._value(kind), self._value(kind)
        operation = chance.choice(["add", "sub", "mul", "and", "or", "xor"])
        if kind in FLOATS:
            operation = chance.choice(["fadd", "fsub", "fmul"])
        elif kind in INTEGERS and (roll := chance.random()) < 0.5:
            if roll < 0.2:
                operation = chance.choice(["shl", "lshr", "ashr"])
                second = self._emit(f"and {kind} {second}, {SIZES[kind] * 8 - 1}")
            elif roll < 0.25:
                operation = chance.choice(["udiv", "urem"])
                second = self._emit(f"or {kind} {second}, 1")
            else:
                second = str(chance.randint(-128, 127) << chance.randrange(SIZES[kind] * 8 - 7))
        self._emit(f"{operation} {kind} {first}, {second}", kind)

    def _convert(self, kind: str) -> None:
        source = self._chance.choice([each for each in INTEGERS if each != kind])
        if kind == VECTOR:
            vector, lane = self._value(kind), self._chance.randrange(4)
            self._emit(f"insertelement {kind} {vector}, i32 {self._value('i32')}, i32 {lane}", kind)
            self._emit(f"extractelement {kind} {vector}, i32 {3 - lane}", "i32")
            return
        widening = self._chance.choice(["zext", "sext"])
        operation = widening if SIZES[source] < SIZES[kind] else "trunc"
        operation = "sitofp" if kind in FLOATS else operation
        self._emit(f"{operation} {source} {self._value(source)} to {kind}", kind)

    def _condition(self) -> str:
        kind = self._chance.choice(INTEGERS)
        test = self._chance.choice(["slt", "sge", "ult", "ugt"])
        first, second = self._value(kind), self._load(kind)
        return self._emit(f"icmp {test} {kind} {first}, {second}")

    def _select(self, kind: str) -> None:
        first, second = self._value(kind), self._value(kind)
        self._emit(f"select i1 {self._condition()}, {kind} {first}, {kind} {second}", kind)

    def _call(self, _: str) -> None:
        arguments = ", ".join(f"{kind} {self._value(kind)}" for kind in ("i64", "i32", "double"))
        self._emit(f"call i64 @g({arguments})", "i64")

    def _start(self, block: str, branch: str) -> None:
        self._lines += [branch, f"{block}:"]
        self._block = block

    def _diamond(self) -> None:
        kind = self._chance.choice(list(SIZES))
        skipped, condition = self._value(kind), self._condition()
        head, side, join = self._block, self._name(), self._name()
        values, stored = self._values[:], self._stored[:]
        self._start(side, f"br i1 {condition}, label %{side}, label %{join}")
        self._run()
        self._arithmetic(kind)
        taken = self._values[-1][1]
        self._start(join, f"br label %{join}")
        self._values, self._stored = values, stored
        self._emit(f"phi {kind} [{skipped}, %{head}], [{taken}, %{side}]", kind)

    def _loop(self) -> None:
        kind = self._chance.choice(list(SIZES))
        first, second = self._value(kind), self._value(kind)
        trips = self._emit(f"and i32 {self._value('i32')}, 3")
        head, loop, done = self._block, self._name(), self._name()
        self._start(loop, f"br label %{loop}")
        index = self._emit(f"phi i32 [0, %{head}], [%{loop}.next, %{loop}]", "i32")
        kept = self._emit(f"phi {kind} [{first}, %{head}], [%{loop}.new, %{loop}]", kind)
        self._emit(f"phi {kind} [{second}, %{head}], [{kept}, %{loop}]", kind)
        self._run()
        self._arithmetic(kind)
        self._lines.append(f"%{loop}.new = bitcast {kind} {self._values[-1][1]} to {kind}")
        self._lines.append(f"%{loop}.next = add i32 {index}, 1")
        again = self._emit(f"icmp ult i32 {index}, {trips}")
        self._start(done, f"br i1 {again}, label %{loop}, label %{done}")


def driver(machine: Machine) -> str:
    """Calls `@f` on several inputs. Prints its results, its memory and values held around it."""
    chance, lines, data = Random(0), [], []
    assembly, constraints = machine.system_call

    def system_call(number: int, *arguments: str) -> None:
        listed = ", ".join([f"i64 {number}", *arguments])
        lines.append(f'call i64 asm sideeffect "{assembly}", "{constraints},~{{memory}}"({listed})')

    held = [("i64", n) for n in range(12)] + [("double", 12 + n) for n in range(12)]
    data.append(f"@held = global [25 x i64] [{_listed('i64', [n << 40 | n for n in range(25)])}]")
    lines += [f"%h{n} = load volatile {kind}, ptr {_word('@held', n)}" for kind, n in held]
    for run in range(_RUNS):
        integers = _listed("i8", [chance.choice([0, -1, chance.randrange(256)]) for _ in range(32)])
        floats = [chance.randint(-99, 99) / 4 for _ in range(12)]
        parts = [f"[32 x i8] [{integers}]", f"[8 x float] [{_listed('float', floats[:8])}]"]
        parts.append(f"[4 x double] [{_listed('double', floats[8:])}]")
        kinds = ", ".join(part.partition("] ")[0] + "]" for part in parts)
        data.append(f"@m{run} = global {{{kinds}}} {{{', '.join(parts)}}}, align 32")
        a, b = chance.getrandbits(64), chance.getrandbits(32)
        other = f"@m{run - run % 2}"
        arguments = f"ptr @m{run}, i64 {a}, i32 {b}, double {run - 5.5}, ptr {other}"
        lines.append(f"%r{run} = call i64 @f({arguments})")
        lines.append(f"store i64 %r{run}, ptr {_word('@held', 24)}")
        lines += [f"store volatile {kind} %h{n}, ptr {_word('@held', n)}" for kind, n in held]
        for name, size in (f"@m{run}", _BUFFER), (other, _BUFFER), ("@held", 200):
            system_call(machine.write, "i64 1", f"ptr {name}", f"i64 {size}")
    system_call(machine.exit, "i64 0", "i64 0", "i64 0")
    body = "\n  ".join(lines)
    start = f'define void @_start() "stackrealign" alignstack(16) {{\n  {body}\n  unreachable\n}}'
    return "\n".join([*data, f"declare {_SIGNATURE}", start, _callee(machine)])


def _callee(machine: Machine) -> str:
    """It depends on each argument, and overwrites every register that it may."""
    filled = [(text, name) for text, names in machine.scratch.items() for name in names]
    assembly = ";".join(text.format(name) for text, name in filled)
    clobbers = ",".join(f"~{{{name}}}" for _, name in filled)
    return f"""define i64 @g(i64 %a, i32 %b, double %c) noinline {{
  call void asm sideeffect "{assembly}", "{clobbers}"()
  %wide = zext i32 %b to i64
  %bits = bitcast double %c to i64
  %product = mul i64 %a, 1000003
  %sum = add i64 %product, %wide
  %result = xor i64 %sum, %bits
  ret i64 %result
}}"""


def _listed(kind: str, numbers: list[int] | list[float]) -> str:
    return ", ".join(f"{kind} {number}" for number in numbers)


def _word(array: str, index: int) -> str:
    return f"getelementptr (i64, ptr {array}, i64 {index})"
