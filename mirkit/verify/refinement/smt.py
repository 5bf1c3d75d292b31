"""Terms in SMT-LIB, and the only use of the solver. Every term is a bit vector."""

from __future__ import annotations

from typing import cast

import z3  # type: ignore[import-untyped]

from mirkit.meaning import floating, threads
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.simplify import low_bit
from mirkit.meaning.terms import Op, Term, postorder
from mirkit.verify.refinement.budget import Budget

# So many of the solver's own steps take about as long as one of the prover's.
_SOLVER_STEPS = 20
_BIT = "(ite {} #b1 #b0)"
_PLAIN = {
    **{op: f"(bv{op.name.lower()} {{0}} {{1}})" for op in Op if Op.ADD <= op <= Op.ASHR},
    Op.NOT: "(bvnot {0})",
    Op.EQ: _BIT.format("(= {0} {1})"),
    Op.ULT: _BIT.format("(bvult {0} {1})"),
    Op.SLT: _BIT.format("(bvslt {0} {1})"),
    Op.SELECT: "(ite (= {0} #b1) {1} {2})",
}
_REAL = {
    Op.FADD: "fp.add",
    Op.FMUL: "fp.mul",
    Op.FDIV: "fp.div",
    Op.FMA: "fp.fma",
    Op.FSQRT: "fp.sqrt",
    Op.FROUND: "fp.roundToIntegral",
}
_MODES = {
    Rounding.NEAREST: "RNE",
    Rounding.TO_ZERO: "RTZ",
    Rounding.DOWN: "RTN",
    Rounding.UP: "RTP",
    Rounding.AWAY: "RNA",
}
_NEVER_EXACT = (Op.OPAQUE, Op.APPROXIMATE, Op.FREM, Op.FSCALE, Op.TO_INTEGER)
_ACROSS_THREADS = (Op.BALLOT, Op.READ_LANE, Op.AGREED)


def is_hard(term: Term) -> bool:
    """Whether it is better left as an unknown function at first."""
    if term.op is Op.MUL:
        return term.args[1].number is None or term.args[1].number.bit_count() > 4
    return Op.UDIV <= term.op <= Op.SREM or term.op in (*_REAL, Op.FCONVERT, Op.FROM_INTEGER)


def satisfy(
    conditions: list[Term], budget: Budget, share: int, is_exact: bool
) -> dict[Term, int] | bool:
    """Values that make all the conditions true; or else whether it is certain that there are none.

    It may take `share` steps. Unless it `is_exact`, the values may contradict a hard operation.
    """
    script = _Script(is_exact)
    for each in conditions:
        script.demand(f"(= {script.name(each)} #b1)")
    context = z3.Context()
    solver = z3.Tactic("qfufbv" if script.functions else "qfbv", context).solver()
    if script.has_reals:
        solver = z3.Solver(ctx=context)
    solver.set("rlimit", max(min(share, budget.left), 1) * _SOLVER_STEPS)
    solver.from_string("\n".join(script.lines))
    answer = solver.check()
    spent = dict(iter(solver.statistics())).get("rlimit count", 0) // _SOLVER_STEPS
    budget.spend(len(script.lines) + spent)
    if answer != z3.sat:
        return bool(answer == z3.unsat)
    model = solver.model()
    return {
        term: model.eval(z3.BitVec(name, term.width, context), True).as_long()
        for term, name in script.unknowns.items()
    }


class _Script:
    """No name of the user's reaches it."""

    def __init__(self, is_exact: bool) -> None:
        self.lines: list[str] = []
        self.unknowns: dict[Term, str] = {}
        self.functions: dict[object, str] = {}
        self.has_reals = False
        self._is_exact = is_exact
        self._names: dict[Term, str] = {}

    def demand(self, text: str) -> None:
        self.lines.append(f"(assert {text})")

    def name(self, root: Term) -> str:
        for term in postorder([root], self._names.__contains__):
            args = [self._names[each] for each in term.args]
            if term.number is not None:
                self._names[term] = _number(term.number, term.width)
                continue
            name = self._names[term] = f"t{len(self._names)}"
            is_left = term.op in _NEVER_EXACT or (is_hard(term) and not self._is_exact)
            if is_left or not args or term.op in (*_ACROSS_THREADS, Op.OWN_BIT):
                self.unknowns[term] = name
                self.lines.append(f"(declare-const {name} {_sort(term)})")
                self._constrain(term, name, args, is_left)
            else:
                self.lines.append(f"(define-fun {name} () {_sort(term)} {self._exact(term, args)})")
        return self._names[root]

    def _constrain(self, term: Term, name: str, args: list[str], is_function: bool) -> None:
        if is_function:
            sorts = " ".join(map(_sort, term.args))
            if (key := (term.op, term.detail, sorts, term.width)) not in self.functions:
                self.functions[key] = f"f{len(self.functions)}"
                self.lines.append(f"(declare-fun {self.functions[key]} ({sorts}) {_sort(term)})")
            orders = [args]
            if term.op in (Op.MUL, Op.FMUL, Op.FADD, Op.FMA):
                orders.append([args[1], args[0], *args[2:]])
            if term.op is Op.FMA:
                orders.append([_with_sign(b, a, term.width) for a, b, _ in orders] + args[2:])
            for each in orders:
                self.demand(f"(= {name} ({self.functions[key]} {' '.join(each)}))")
        elif term.op is Op.OWN_BIT:
            self.demand(f"(= {name} {self._own(args[0], term.args[0].width)})")
        elif term.op is Op.BALLOT:
            mine, may = (self._own(each, term.width) for each in (name, args[1]))
            self.demand(f"(= {mine} (bvand {args[0]} {may}))")
            self.demand(f"(= {name} (bvand {name} {args[1]}))")
        elif term.op is Op.READ_LANE:
            self.demand(f"(=> (= {args[1]} {self.name(threads.LANE)}) (= {name} {args[0]}))")
        elif term.op is Op.AGREED:
            self.demand(
                f"(=> (= {self._own(args[1], term.args[1].width)} #b1) (= {name} {args[0]}))"
            )

    def _own(self, mask: str, width: int) -> str:
        lane = _resized(self.name(threads.LANE), threads.LANE.width, width)
        return f"((_ extract 0 0) (bvlshr {mask} {lane}))"

    def _exact(self, term: Term, args: list[str]) -> str:
        op, width, size = term.op, term.width, term.args[0].width
        if op in _PLAIN:
            if op in (Op.SHL, Op.LSHR, Op.ASHR) and term.args[1].width != width:
                return self._shift(term, args)
            return _PLAIN[op].format(*args)
        if op is Op.CONCAT:
            return f"(concat {' '.join(args[::-1])})"
        if op is Op.EXTRACT:
            return f"((_ extract {low_bit(term) + width - 1} {low_bit(term)}) {args[0]})"
        if op is Op.SEXT:
            return f"((_ sign_extend {width - size}) {args[0]})"
        if op in (Op.CLZ, Op.CTZ, Op.POPCOUNT):
            return _count(op, args[0], width)
        return self._real(term, args)

    def _shift(self, term: Term, args: list[str]) -> str:
        size, amount = max(term.width, term.args[1].width), term.args[1].width
        kind = "sign" if term.op is Op.ASHR else "zero"
        wide = f"((_ {kind}_extend {size - term.width}) {args[0]})"
        shifted = _PLAIN[term.op].format(wide, _resized(args[1], amount, size))
        return _resized(shifted, size, term.width)

    def _real(self, term: Term, args: list[str]) -> str:
        self.has_reals = True
        mode = _MODES[cast("Rounding", term.detail)]
        if term.op is not Op.FROM_INTEGER:
            args = [
                f"({_to_real(a.width)} {name})" for a, name in zip(term.args, args, strict=True)
            ]
        result = f"({_REAL.get(term.op) or _to_real(term.width)} {mode} {' '.join(args)})"
        nan = _number(floating.format_of(term.width).nan, term.width)
        return f"(ite (fp.isNaN {result}) {nan} (fp.to_ieee_bv {result}))"


def _sort(term: Term) -> str:
    return f"(_ BitVec {term.width})"


def _number(value: int, width: int) -> str:
    return f"#b{value:0{width}b}"


def _with_sign(value: str, model: str, width: int) -> str:
    sign = f"((_ extract {width - 1} {width - 1}) {model})"
    return f"(concat {sign} {_resized(value, width, width - 1)})"


def _to_real(width: int) -> str:
    digits = floating.format_of(width).fraction + 1
    return f"(_ to_fp {width - digits} {digits})"


def _resized(text: str, size: int, width: int) -> str:
    change = f"zero_extend {width - size}" if width > size else f"extract {width - 1} 0"
    return f"((_ {change}) {text})"


def _count(op: Op, value: str, width: int) -> str:
    bits = [f"((_ extract {n} {n}) {value})" for n in range(width)]
    if op is Op.POPCOUNT:
        size = width.bit_length()
        total = " ".join([_number(0, size), *(_resized(each, 1, size) for each in bits)])
        return _resized(f"(bvadd {total})", size, width)
    ordered = enumerate(bits if op is Op.CTZ else bits[::-1])
    tests = "".join(f"(ite (= {bit} #b1) {_number(n, width)} " for n, bit in ordered)
    return tests + _number(width, width) + ")" * width
