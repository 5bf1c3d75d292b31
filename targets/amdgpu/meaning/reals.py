"""The vector unit's operations on floating point, by their opcodes' names."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mirkit.meaning import Term, concat, constant, floating, select
from mirkit.meaning.floating import is_infinite, is_nan, is_zero, literal, propagating
from mirkit.meaning.generic.reals import ARITHMETIC, extreme
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.terms import any_of, approximate, opaque

from .integer import median
from .operations import define

_ALL = "f16 f32 f64"
_NAMES = {
    "ADD": "FADD",
    "SUB": "FSUB",
    "MUL": "FMUL",
    "FMA": "FMA",
    "TRUNC": "INTRINSIC_TRUNC",
    "CEIL": "FCEIL",
    "FLOOR": "FFLOOR",
    "RNDNE": "FRINT",
}
# How far a division's operands are scaled, how far apart their exponents may be, and the exponent
# up to which a numerator is tiny.
_DIVISION = {32: (64, 96, 23), 64: (128, 768, 53)}


def _arithmetic(name: str, *operands: Term) -> Term:
    return propagating(ARITHMETIC[name](*operands), *operands)


def _unfused(a: Term, b: Term, c: Term) -> Term:
    return _arithmetic("FADD", floating.flushed(_arithmetic("FMUL", a, b)), c)


def _legacy(compute: Callable[..., Term], a: Term, b: Term, *rest: Term) -> Term:
    """Zero times anything is zero."""
    is_void = is_zero(a) | is_zero(b)
    return compute(select(is_void, 0, a), select(is_void, 0, b), *rest)


def _extreme(name: str, is_ieee: bool, a: Term, b: Term) -> Term:
    return extreme(name, "NUM_IEEE" if is_ieee else "IMUMNUM", a, b)[0]


def _chain(first: str, second: str, is_ieee: bool, a: Term, b: Term, c: Term) -> Term:
    return _extreme(second, is_ieee, _extreme(first, is_ieee, a, b), c)


def _median(is_ieee: bool, a: Term, b: Term, c: Term) -> Term:
    least = _chain("MIN", "MIN", is_ieee, a, b, c)
    middle = median(floating.minimum, floating.maximum, a, b, c)
    return select(is_nan(a) | is_nan(b) | is_nan(c), least, middle)


def _strictly(names: list[str], result: Term, *others: Term) -> Term:
    """`minimum` and `maximum`, which keep a NaN."""
    for name, each in zip(names, others, strict=True):
        result = extreme(name, "IMUM", result, each)[0]
    return result


def _reciprocal(a: Term) -> Term:
    return propagating(floating.divide(literal(1, a.width), a), a)


def _fraction(a: Term) -> Term:
    rest, below_one = _arithmetic("FSUB", a, _arithmetic("FFLOOR", a)), literal(1, a.width) - 1
    return select(is_nan(rest), rest, floating.minimum(rest, below_one))


def _scaled(a: Term, power: Term) -> Term:
    return propagating(floating.scale(a, power), a)


def _is_denormal(a: Term) -> Term:
    return floating.exponent_field(a).eq(0)


def _scale_for_division(a: Term, divisor: Term, dividend: Term) -> Term:
    """`a` is one of the two. The extra bit says that the quotient must be scaled back."""
    power, gap, tiny = _DIVISION[a.width]
    up, down = (_scaled(a, constant(each, 32)) for each in (power, -power))
    low, high = (floating.exponent_field(each).zext(32) for each in (divisor, dividend))
    is_huge, is_small = (
        _is_denormal(_reciprocal(divisor)),
        _is_denormal(floating.divide(dividend, divisor)),
    )
    cases = [
        (is_zero(divisor) | is_zero(dividend), floating.default_nan(a.width), 0),
        ((high - low).sge(gap), select(a.eq(divisor), up, a), 1),
        (_is_denormal(divisor), up, 0),
        (is_huge & is_small, select(a.eq(divisor), down, a), 1),
        (is_huge, down, 0),
        (is_small, select(a.eq(dividend), up, a), 1),
        (high.ule(tiny), up, 0),
    ]
    result = a.zext(a.width + 1)
    for applies, value, flag in reversed(cases):
        result = select(applies, concat(value, constant(flag, 1)), result)
    return result


def _scale_back(a: Term, b: Term, c: Term, is_scaled: Term) -> Term:
    power = constant(_DIVISION[a.width][0], 32)
    is_large = floating.exponent_field(c).uge(floating.format_of(a.width).bias)
    wide = ARITHMETIC["FMA"](*(floating.convert(each, 128) for each in (a, b, c)))
    scaled = floating.convert(floating.scale(wide, select(is_large, power, -power)), a.width)
    return select(is_scaled, approximate(scaled), _arithmetic("FMA", a, b, c))


def _fix_quotient(quotient: Term, divisor: Term, dividend: Term) -> Term:
    f, sign = floating.format_of(quotient.width), divisor.sign ^ dividend.sign
    special = any_of(
        test(each) for each in (divisor, dividend) for test in (is_nan, is_zero, is_infinite)
    )
    low, high = (floating.exponent_field(each).zext(32) for each in (divisor, dividend))
    size = select(is_nan(quotient), floating.infinity(quotient.width), quotient)
    size = select((high - low).slt(-f.bias - f.fraction), 0, size)
    return select(special, _arithmetic("FDIV", dividend, divisor), floating.with_sign(size, sign))


def _converted(width: int, mode: Rounding, a: Term) -> Term:
    return propagating(floating.convert(a, width, mode), a)


for _name, _generic in _NAMES.items():
    _count = 3 if _name == "FMA" else 2 if _name in ("ADD", "SUB", "MUL") else 1
    define(f"{_name}_T", _ALL, "t=" + "t " * _count, partial(_arithmetic, _generic))
define("SUBREV_T", _ALL, "t=t t", lambda a, b: _arithmetic("FSUB", b, a))
define("FMAC_T FMAAK_T FMAMK_T", _ALL, "t=t t t", partial(_arithmetic, "FMA"))
define("MAD_T MAC_T MADAK_T MADMK_T", _ALL, "t=t t t", _unfused, always_flushes=True)
define("MUL_LEGACY_T", "f32", "t=t t", partial(_legacy, partial(_arithmetic, "FMUL")))
define(
    "FMA_LEGACY_T FMAC_LEGACY_T", "f32", "t=t t t", partial(_legacy, partial(_arithmetic, "FMA"))
)
define(
    "MAD_LEGACY_T MAC_LEGACY_T", "f32", "t=t t t", partial(_legacy, _unfused), always_flushes=True
)
for _name in ("MIN", "MAX"):
    _other = "MAX" if _name == "MIN" else "MIN"
    define(f"{_name}_T", _ALL, "t=t t", partial(_extreme, _name), takes_mode=True)
    define(f"{_name}3_T", _ALL, "t=t t t", partial(_chain, _name, _name), takes_mode=True)
    define(f"{_name}{_other}_T", _ALL, "t=t t t", partial(_chain, _name, _other), takes_mode=True)
    define(f"{_name}IMUM_T", _ALL, "t=t t", partial(_strictly, [_name]))
    define(f"{_name}IMUM3_T", _ALL, "t=t t t", partial(_strictly, [_name, _name]))
    define(f"{_name}IMUM{_other}IMUM_T", _ALL, "t=t t t", partial(_strictly, [_name, _other]))
define("MED3_T", _ALL, "t=t t t", _median, takes_mode=True)
define("FRACT_T", _ALL, "t=t", _fraction)
define("LDEXP_T", "f32 f64", "t=t i32", _scaled)
define("LDEXP_T", "f16", "t=t i16", _scaled)
define("FREXP_MANT_T", _ALL, "t=t", lambda a: _scaled(a, -floating.exponent(a)))
define("FREXP_EXP_I32_T", _ALL, "i32=t", floating.exponent)
define("FREXP_EXP_I16_T", "f16", "i16=t", lambda a: floating.exponent(a)[:16])
define("PACK_B32_T", "f16", "b32=t t", concat)
define("DIV_SCALE_T", "f32 f64", "t m1=t t t", _scale_for_division)
define("DIV_FMAS_T", "f32 f64", "t=t t t m1", _scale_back)
define("DIV_FIXUP_T", _ALL, "t=t t t", _fix_quotient)
for _types, _flushes in ("f16 f64", False), ("f32", True):
    _estimates: dict[str, Callable[[Term], Term]] = {
        "RCP_T RCP_IFLAG_T": lambda a: approximate(_reciprocal(a)),
        "SQRT_T": lambda a: approximate(_arithmetic("FSQRT", a)),
        "RSQ_T": lambda a: approximate(_reciprocal(_arithmetic("FSQRT", a))),
    }
    for _name, _estimate in _estimates.items():
        define(_name, _types, "t=t", _estimate, always_flushes=_flushes)
for _name in ("EXP", "LOG", "SIN", "COS"):
    define(
        f"{_name}_T",
        "f16 f32",
        "t=t",
        partial(lambda name, a: opaque(name, a.width, a), f"V_{_name}"),
    )
for _width in (16, 32, 64):
    _real = f"F{_width}"
    define(f"CVT_{_real}_T", _ALL, f"f{_width}=t", partial(_converted, _width, Rounding.NEAREST))
    for _kind in "iu":
        _size, _is_signed = min(_width, 32), _kind == "i"
        _from = partial(floating.from_integer, width=_width, is_signed=_is_signed)
        _to = partial(floating.to_integer, width=_size, is_signed=_is_signed)
        define(f"CVT_{_real}_T", f"{_kind}{_size}", f"f{_width}=t", _from)
        define(f"CVT_T_{_real}", f"{_kind}{_size}", f"t=f{_width}", _to)
for _byte in range(4):
    _of_byte = partial(lambda n, a: floating.from_integer(a.split(8)[n], 32, False), _byte)
    define(f"CVT_F32_UBYTE{_byte}", "u32", "f32=t", _of_byte)
define("CVT_FLR_I32_T", "f32", "i32=t", lambda a: floating.to_integer(a, 32, True, Rounding.DOWN))
define(
    "CVT_PKRTZ_F16_T",
    "f32",
    "b32=t t",
    lambda *both: concat(*(_converted(16, Rounding.TO_ZERO, each) for each in both)),
)
