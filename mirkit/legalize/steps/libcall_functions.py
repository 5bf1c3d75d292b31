"""Which function of the C library, or of the compiler's own, does an operation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from mirkit.ir import Instruction, scalar
from mirkit.legalize.builder import loading, storing
from mirkit.legalize.calls import Value, is_followed_by_return
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import calls, memory_type, predicate_of
from mirkit.legalize.types import S32

# What names have for each size: the compiler's integer and floating modes.
_INTEGERS: Final = {32: "si", 64: "di", 128: "ti"}
_FLOATS: Final = {16: "hf", 32: "sf", 64: "df", 80: "xf", 128: "tf"}

_IR_FLOATS: Final = {16: "half", 32: "float", 64: "double", 80: "x86_fp80", 128: "fp128"}

_INTEGER_NAMES: Final = {
    "G_MUL": "mul",
    "G_SDIV": "div",
    "G_UDIV": "udiv",
    "G_SREM": "mod",
    "G_UREM": "umod",
}
_SAME_NAME: Final = """POW EXP EXP2 EXP10 LOG LOG2 LOG10 SIN COS TAN ASIN ACOS ATAN ATAN2 SINH COSH
    TANH SQRT CEIL FLOOR RINT NEARBYINT"""
_MATHEMATICS: Final = {
    **{f"G_F{name}": name.lower() for name in _SAME_NAME.split()},
    **{f"G_INTRINSIC_{name}": name.lower() for name in ("TRUNC", "ROUND", "ROUNDEVEN")},
    "G_FMA": "fma",
    "G_FREM": "fmod",
    "G_FMINNUM": "fmin",
    "G_FMAXNUM": "fmax",
    "G_FMINIMUMNUM": "fminimum_num",
    "G_FMAXIMUMNUM": "fmaximum_num",
}


def _part(names: dict[int, str], e: Editor, reg: int) -> str:
    require(e.size(reg) in names and not e.type(reg).is_vector)
    return names[e.size(reg)]


def _suffix(e: Editor, reg: int) -> str:
    return _part({32: "f", 64: "", 80: "l", 128: e.legality.caller(e).quad_suffix}, e, reg)


def _call(
    e: Editor,
    symbol: str,
    result: Value | None,
    arguments: Sequence[Value],
    last: Instruction | None = None,
) -> None:
    """`last` may become a jump, if the function returns its result unchanged."""
    caller = e.legality.caller(e)
    require(caller.has_function(symbol))
    returned = e.function.ir.return_type.split()
    is_last = last is not None and is_followed_by_return(last)
    if is_last and result is not None:
        size = e.size(result.reg)
        is_last = returned == [_IR_FLOATS.get(size) if result.is_float else f"i{size}"]
    is_last &= not set(returned) & {"signext", "zeroext", "inreg", "noundef"}
    caller.call(symbol, result, arguments, is_last, symbol.startswith("mem"))


def _signed(reg: int, is_signed: bool = True) -> Value:
    return Value(reg, extension="G_SEXT" if is_signed else "G_ZEXT")


@calls(" ".join(_INTEGER_NAMES))
def _integer(e: Editor, instr: Instruction) -> None:
    result, *arguments = map(Value, regs(instr))
    symbol = f"__{_INTEGER_NAMES[instr.opcode.name]}{_part(_INTEGERS, e, result.reg)}3"
    _call(e, symbol, result, arguments, instr)


@calls(" ".join(["G_FADD G_FSUB G_FMUL G_FDIV", *_MATHEMATICS]))
def _floating(e: Editor, instr: Instruction) -> None:
    (result, *arguments), name = (Value(each, True) for each in regs(instr)), instr.opcode.name
    suffix = _suffix(e, result.reg)
    soft = f"__{name[3:].lower()}{_part(_FLOATS, e, result.reg)}3"
    _call(
        e, _MATHEMATICS[name] + suffix if name in _MATHEMATICS else soft, result, arguments, instr
    )


@calls("G_FPOWI G_FLDEXP")
def _with_exponent(e: Editor, instr: Instruction) -> None:
    result, x, exponent = regs(instr)
    symbol = f"ldexp{_suffix(e, x)}"
    symbol = f"__powi{_part(_FLOATS, e, x)}2" if instr.opcode.name == "G_FPOWI" else symbol
    _call(e, symbol, Value(result, True), [Value(x, True), _signed(exponent)], instr)


@calls("G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT")
def _rounded(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    symbol = instr.opcode.name.rpartition("_")[2].lower() + _suffix(e, x)
    _call(e, symbol, Value(result), [Value(x, True)], instr)


@calls("G_FPEXT G_FPTRUNC")
def _between_formats(e: Editor, instr: Instruction) -> None:
    (result, x), verb = regs(instr), "extend" if instr.opcode.name == "G_FPEXT" else "trunc"
    symbol = f"__{verb}{_part(_FLOATS, e, x)}{_part(_FLOATS, e, result)}2"
    _call(e, symbol, Value(result, True), [Value(x, True)], instr)


@calls("G_FPTOSI G_FPTOUI")
def _to_integer(e: Editor, instr: Instruction) -> None:
    (result, x), sign = regs(instr), "uns" * (instr.opcode.name == "G_FPTOUI")
    symbol = f"__fix{sign}{_part(_FLOATS, e, x)}{_part(_INTEGERS, e, result)}"
    _call(e, symbol, Value(result), [Value(x, True)], instr)


@calls("G_SITOFP G_UITOFP")
def _from_integer(e: Editor, instr: Instruction) -> None:
    (result, x), is_signed = regs(instr), instr.opcode.name == "G_SITOFP"
    modes = _part(_INTEGERS, e, x) + _part(_FLOATS, e, result)
    symbol = f"__float{'' if is_signed else 'un'}{modes}"
    _call(e, symbol, Value(result, True), [_signed(x, is_signed)], instr)


# Each function returns a number to be compared with 0, on the false side for a NaN.
_COMPARISONS: Final = {
    "oeq": [("eq", "eq")],
    "une": [("ne", "ne")],
    "uno": [("unord", "ne")],
    "ord": [("unord", "eq")],
    "ueq": [("eq", "eq"), ("unord", "ne")],
    "one": [("eq", "ne"), ("unord", "eq")],
    **{f"o{order}": [(order, f"s{order}")] for order in ("lt", "le", "gt", "ge")},
    **{
        f"u{order}": [(opposite, f"s{order}")]
        for order, opposite in (("lt", "ge"), ("le", "gt"), ("gt", "le"), ("ge", "lt"))
    },
}


@calls("G_FCMP")
def _comparison(e: Editor, instr: Instruction) -> None:
    (result, x, y), predicate = regs(instr), predicate_of(instr)
    require(predicate in _COMPARISONS and e.size(x) in (32, 64, 128))
    tests, outcomes = _COMPARISONS[predicate], []
    for function, order in tests:
        answer, symbol = e.new(S32), f"__{function}{_part(_FLOATS, e, x)}2"
        _call(e, symbol, Value(answer), [Value(x, True), Value(y, True)])
        to = e.type(result) if tests[1:] else result
        outcomes.append(e.icmp(order, to, answer, e.constant(S32, 0)))
    if tests[1:]:
        e.op("G_OR" if predicate == "ueq" else "G_AND", result, *outcomes)


@calls("G_FMODF G_FSINCOS")
def _two_results(e: Editor, instr: Instruction) -> None:
    """Those that the function does not return come through the stack."""
    *results, x = regs(instr)
    ty, symbol = e.type(x), instr.opcode.name[3:].lower() + _suffix(e, x)
    returned = Value(results.pop(0), True) if instr.opcode.name == "G_FMODF" else None
    slots = [e.stack_temporary(ty.size // 8) for _ in results]
    _call(e, symbol, returned, [Value(x, True), *(Value(address) for address, _ in slots)])
    for result, (address, slot) in zip(results, slots, strict=True):
        e.load(result, address, loading(slot, ty))


@calls("G_MEMCPY G_MEMMOVE G_MEMSET G_BZERO")
def _memory(e: Editor, instr: Instruction) -> None:
    may_jump = instr.imm(len(instr.operands) - 1)
    _call(
        e,
        instr.opcode.name[2:].lower(),
        None,
        [*map(Value, regs(instr))],
        instr if may_jump else None,
    )


@calls("G_GET_FPENV G_SET_FPENV G_RESET_FPENV G_GET_FPMODE G_SET_FPMODE G_RESET_FPMODE")
def _environment(e: Editor, instr: Instruction) -> None:
    _, verb, what = instr.opcode.name.lower().split("_")
    symbol = f"fe{verb[-3:]}{what[2:]}"
    if verb == "reset":
        # The C library takes a pointer of all ones for the default state.
        ones = e.constant(scalar(e.target.pointer_size()), -1)
        _call(e, symbol, None, [Value(e.op("G_INTTOPTR", e.pointer_type(), ones))], instr)
        return
    state, ty = instr.reg(0), e.type(instr.reg(0))
    address, slot = e.stack_temporary(ty.size // 8)
    if verb == "set":
        e.store(state, address, storing(slot, ty))
    _call(e, symbol, None, [Value(address)])
    if verb == "get":
        e.load(state, address, loading(slot, ty))


# The outlined atomic operations of AArch64's runtime, and what is done to the operand first.
_ATOMICS: Final = {
    "G_ATOMIC_CMPXCHG": "cas",
    "G_ATOMIC_CMPXCHG_WITH_SUCCESS": "cas",
    "G_ATOMICRMW_XCHG": "swp",
    "G_ATOMICRMW_ADD": "ldadd",
    "G_ATOMICRMW_SUB": "ldadd",
    "G_ATOMICRMW_AND": "ldclr",
    "G_ATOMICRMW_OR": "ldset",
    "G_ATOMICRMW_XOR": "ldeor",
}


@calls(" ".join(_ATOMICS))
def _atomic(e: Editor, instr: Instruction) -> None:
    name, memory, size = instr.opcode.name, instr.memory_operands[0], memory_type(instr).size // 8
    orderings = {memory.ordering, memory.failure_ordering}
    acquires, releases = (
        orderings & {each, "acq_rel", "seq_cst"} for each in ("acquire", "release")
    )
    order = "_".join(["acq"] * bool(acquires) + ["rel"] * bool(releases)) or "relax"
    symbol = f"__{e.target.name}_{_ATOMICS[name]}{size}_{order}"
    require(size in (1, 2, 4, 8, 16) and e.legality.caller(e).has_function(symbol))
    result, *success = regs(instr)[: instr.opcode.num_defs]
    address, *values = regs(instr)[instr.opcode.num_defs :]
    if name in ("G_ATOMICRMW_SUB", "G_ATOMICRMW_AND"):
        values = [e.neg(values[0]) if name.endswith("SUB") else e.not_(values[0])]
    _call(e, symbol, Value(result), [*map(Value, values), Value(address)])
    if success:
        e.icmp("eq", success[0], result, values[0])
