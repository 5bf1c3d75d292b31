"""The mappings that a row of letters can say, with a letter for each register operand.

| Letter | The operand is |
|---|---|
| `s`, `v`, `c` | On `sgpr`, `vgpr` or `vcc`. |
| `b` | On `vcc` if it is a boolean, and otherwise on `vgpr`. |
| `a` | An accumulator: on `agpr`, or on `vgpr` where matrix instructions can use those. |
| `=` | Where it is. |
| `1` | On the first input's bank. |
| `j` | On the bank that all operands are on, or else on `vgpr`. |
| `p` | A pointer: where it is if buffer instructions can use it, and otherwise on `vgpr`. |
| `u` | Promised to be uniform: read from the first thread if it is not scalar. |
| `k`, `x` | As `=` and `u`, but llc leaves an unused copy: to `vgpr`; to the previous one's bank. |
| `w` | Needed as a scalar: looped over if it is not one. |

The letter before a `*`, or else the last, stands for as many operands as there are to spare. The
row `either` is all `s` if every operand is scalar, and otherwise all `b`. Names may have wildcards,
and the first row that matches counts.
"""

from __future__ import annotations

from fnmatch import fnmatchcase
from functools import cache
from typing import Final

from mirkit.ir import Instruction, IntrinsicOperand

EITHER: Final = "either"
_WILDCARDS: Final = frozenset("*?[")

_OPCODES: Final = {
    EITHER: """
        ADD SUB MUL AND OR XOR SHL LSHR ASHR PTR_ADD PTRMASK UADDO USUBO [US]ADDE [US]SUBE ABS
        [US]MIN [US]MAX [US]MULH [US]BFX SHUFFLE_VECTOR AMDGPU_S_MUL_* AMDGPU_MAD_?64_?32
        FADD FSUB FMUL FMA FFLOOR FCEIL INTRINSIC_ROUNDEVEN INTRINSIC_TRUNC FMINNUM FMAXNUM FMINIMUM
        FMAXIMUM FMINIMUMNUM FMAXIMUMNUM STRICT_FADD STRICT_FSUB STRICT_FMUL STRICT_FMA FPTO[US]I
        [US]ITOFP FPTRUNC FPEXT FSQRT FEXP2 FLOG2
    """,
    "v": """
        [US]ADDSAT [US]SUBSAT FMAD FLDEXP STRICT_FLDEXP FM??NUM_IEEE FCANONICALIZE BSWAP FSHR
        INTRINSIC_FPTRUNC_ROUND AMDGPU_FM??_LEGACY AMDGPU_RCP_IFLAG AMDGPU_CVT_*
        AMDGPU_[SF]MED3
    """,
    "s": """
        IMPLICIT_DEF CONSTANT FCONSTANT GLOBAL_VALUE FRAME_INDEX BLOCK_ADDR READCYCLECOUNTER
        READSTEADYCOUNTER AMDGPU_WAVE_ADDRESS
    """,
    "b": "IS_FPCLASS",
    "c": "AMDGPU_WHOLE_WAVE_FUNC_*",
    "=": "PREFETCH",
    "1": "EXTRACT TRUNC BITCAST INTTOPTR PTRTOINT FABS FNEG BITREVERSE CTPOP",
    "j": "INSERT MERGE_VALUES UNMERGE_VALUES BUILD_VECTOR BUILD_VECTOR_TRUNC CONCAT_VECTORS",
    "s=": "DYN_STACKALLOC",
    "vpv": """
        STORE ATOMIC_CMPXCHG AMDGPU_ATOMIC_CMPXCHG ATOMICRMW_XCHG ATOMICRMW_ADD ATOMICRMW_SUB
        ATOMICRMW_AND ATOMICRMW_OR ATOMICRMW_XOR ATOMICRMW_MIN ATOMICRMW_MAX ATOMICRMW_[UF]MIN
        ATOMICRMW_[UF]MAX ATOMICRMW_FADD ATOMICRMW_U*_WRAP ATOMICRMW_USUB_*
    """,
    "v*wvvw": "AMDGPU_BUFFER_* AMDGPU_TBUFFER_*",
    "v*w": "AMDGPU_BVH* AMDGPU_INTRIN_IMAGE_*",
    "j=": "AMDGPU_S_BUFFER_LOAD*",
    "u": "AMDGPU_S_BUFFER_PREFETCH",
}

_INTRINSICS: Final = {
    EITHER: "[us]bfe log exp2 rcp rsq sqrt cvt.pkrtz",
    "s": """
        kernarg.segment.ptr s.getpc groupstaticsize reloc.constant s.getreg s.memtime s.memrealtime
        s.get.waveid.in.workgroup s.sendmsg.rtn end.cf llvm.returnaddress pops.exiting.wave.id
        s.barrier.signal.isfirst
    """,
    "c": "ps.live live.mask wqm.vote wqm.demote kill init.whole.wave",
    "scs": "if.break",
    "b": "class div.fmas div.scale",
    "css": "else",
    "sv": "[if]cmp readfirstlane",
    "sc": "ballot",
    "s=": "wave.reduce.*",
    "svu": "readlane",
    "vuuv": "writelane",
    "vvvxx": "permlane16 permlanex16",
    "vkxx": "permlane.bcast permlane.up permlane.down permlane.xor",
    "vkx": "permlane.idx.gen",
    "v=u": "cluster.load.async.*",
    "vvu": "cluster.load.*",
    "v=": "global.*.async.*",
    "vuv": "ds.ordered.*",
    "v*u": """
        interp.p[12] interp.p[12].f16 interp.mov lds.param.load lds.direct.load ds.append ds.consume
        ds.gws.* exp.row
    """,
    "cu": "inverse.ballot",
    "su": "s.quadmask s.wqm s.bitreplicate s.get.barrier.state s.get.named.barrier.state",
    "u": """
        s.sendmsg s.sendmsghalt s.setreg s.ttracedata s.sleep.var s.barrier.init s.barrier.join
        s.barrier.signal.var s.wakeup.barrier s.prefetch.data init.exec.from.input tensor.*
    """,
    "avva": "mfma.[fi]*",
    "avvav": "mfma.scale.* smfmac.*",
    "uuvu": "raw.*buffer.load.lds",
    "uuvvu": "struct.*buffer.load.lds",
    "vu": "global.load.lds load.to.lds",
    "v": """
        add.m??.* alignbyte ashr.pk.* bitop3 cos cube* cvt.* div.fixup dot4.* *dot[248] ds.*permute*
        ds.add.gs.reg.rtn ds.atomic.* ds.bvh.* ds.load.tr* ds.read.tr* ds.sub.gs.reg.rtn ds.swizzle
        exp exp.compr fdot2* flat.atomic.* flat.load.monitor.* flat.prefetch fma.legacy fmad.ftz
        fmed3 fmul.legacy fract frexp.* global.atomic.* global.load.monitor.* global.load.tr*
        global.prefetch interp.* lerp log.clamp mbcnt.* mov.dpp* mul.* mulhi.* perm perm.* permlane*
        pk.add.* prng.b32 rcp.legacy rsq.* *sad.* sat.pk4.* set.inactive* sffbh sin softwqm
        strict.w?m swmmac.* tanh trig.preop update.dpp wave.shuffle wmma.* wqm wwm
    """,
}


@cache
def _row(name: str) -> str:
    is_intrinsic = name.startswith("llvm.")
    short = name.removeprefix("llvm.amdgcn." if is_intrinsic else "G_")
    for row, names in (_INTRINSICS if is_intrinsic else _OPCODES).items():
        if any(_matches(short, pattern) for pattern in names.split()):
            return row
    return ""


def _matches(name: str, pattern: str) -> bool:
    """Compiling a pattern is slow, and most are plain names or differ in their first letter."""
    if pattern[0] not in (name[0], "*", "[") or _WILDCARDS.isdisjoint(pattern):
        return name == pattern
    return fnmatchcase(name, pattern)


def callee(instr: Instruction) -> str:
    return next((each.name for each in instr.operands if isinstance(each, IntrinsicOperand)), "")


def operation(instr: Instruction) -> str:
    """The opcode's name, or the intrinsic's that it calls."""
    name = instr.opcode.name
    return (name.startswith("G_INTRINSIC") and callee(instr)) or name


def letters(instr: Instruction) -> str:
    """One for each explicit register operand; or `EITHER`; or nothing if it has no row."""
    row = _row(operation(instr))
    if row in ("", EITHER):
        return row
    if row == "v*w" and any(word in callee(instr) for word in ("sample", "gather", "getlod")):
        row += "w"
    head, _, tail = row.partition("*")
    count = sum(not each.is_implicit for each in instr.reg_operands)
    spare = count - len(head) - len(tail)
    return (head[:-1] + head[-1] * (spare + 1) + tail)[:count]
