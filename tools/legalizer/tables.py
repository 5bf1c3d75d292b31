"""Compare a target's legality table with LLVM's, on a grid of types. It needs LLVM's libraries.

python tools/legalizer/tables.py riscv64 [--cpu NAME] [--features +m,+d] [-k G_ADD,G_SUB] [-n 5]
"""

from __future__ import annotations

import argparse
import itertools
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.legalize import Legality, Query
from mirkit.legalize.legality import INTRINSIC_CALLS, shared_opcodes
from mirkit.legalize.types import with_bits
from mirkit.target import Target, find_target

SOURCE = Path(__file__).with_name("probe.cpp")
BUILT = SOURCE.parents[2] / "build" / "legality-probe"
SIZES = (1, 3, 8, 16, 24, 32, 48, 64, 80, 88, 128, 192, 256, 512)
# What each type index may be: Integers, Pointers, Vectors (and vectors of pointers) or Anything.
KINDS = {
    "G_LOAD G_STORE G_SEXTLOAD G_ZEXTLOAD G_VAARG G_PTRTOINT": "AP",
    "G_INDEXED_LOAD G_INDEXED_SEXTLOAD G_INDEXED_ZEXTLOAD": "API",
    "G_INDEXED_STORE": "PAI",
    "G_PTR_ADD G_PTRMASK G_INTTOPTR G_DYN_STACKALLOC G_BRJT": "PI",
    "G_FRAME_INDEX G_GLOBAL_VALUE G_BLOCK_ADDR G_JUMP_TABLE G_CONSTANT_POOL G_BRINDIRECT": "P",
    "G_VASTART G_STACKSAVE G_STACKRESTORE G_PREFETCH G_ADDRSPACE_CAST": "PP",
    "G_MEMCPY G_MEMMOVE G_MEMCPY_INLINE": "PPI",
    "G_MEMSET G_BZERO": "PII",
    "G_ICMP": "IA",
    "G_SELECT G_PHI G_IMPLICIT_DEF G_FREEZE G_CONSTANT": "AI",
    "G_BITCAST G_EXTRACT G_INSERT G_MERGE_VALUES G_UNMERGE_VALUES": "AA",
    "G_BUILD_VECTOR G_SPLAT_VECTOR G_INSERT_VECTOR_ELT": "VAI",
    "G_EXTRACT_VECTOR_ELT": "AVI",
    "G_CONCAT_VECTORS G_SHUFFLE_VECTOR G_EXTRACT_SUBVECTOR G_INSERT_SUBVECTOR": "VV",
}


def probe() -> Path:
    if not BUILT.exists() or BUILT.stat().st_mtime < SOURCE.stat().st_mtime:
        flags = subprocess.check_output(
            ["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True
        )
        BUILT.parent.mkdir(exist_ok=True)
        subprocess.check_call(["c++", "-DNDEBUG", SOURCE, "-o", BUILT, *shlex.split(flags)])
    return BUILT


def spelled(ty: LowLevelType) -> str:
    return f"{'nx' * ty.is_scalable}v{ty.count}{ty.element}" if ty.is_vector else str(ty)


def grid(target: Target) -> list[LowLevelType]:
    spaces = (0, 1, 3, 4, 5) if target.name == "amdgpu" else (0,)
    pointers = [pointer(space, target.pointer_size(space)) for space in spaces]
    members = [*map(scalar, (1, 4, 8, 16, 24, 32, 64, 128)), *pointers]
    vectors = [vector(count, each) for count in (2, 3, 4, 6, 8, 16, 32, 64) for each in members]
    if target.has_feature("zve32x") or target.has_feature("sve"):
        vectors += [vector(1 << power, each, True) for power in range(7) for each in members]
    return [*map(scalar, SIZES), *pointers, *vectors]


def is_well_formed(name: str, types: tuple[LowLevelType, ...]) -> bool:
    """Roughly what the verifier asks of the first two types."""
    if len(types) < 2:
        return not (types and types[0].is_vector and name in ("G_CONSTANT", "G_FCONSTANT"))
    a, b = types[:2]
    if len(types) > 2 and types[2].is_vector and "REDUCE" not in name:
        return False
    if name in ("G_BUILD_VECTOR", "G_SPLAT_VECTOR", "G_INSERT_VECTOR_ELT"):
        return a.element is b and (a.is_scalable, name) != (True, "G_BUILD_VECTOR")
    if name == "G_EXTRACT_VECTOR_ELT" or name.startswith("G_VECREDUCE"):
        return types[-1 if "SEQ" in name else 1].element is a and not a.is_vector
    if name in ("G_MERGE_VALUES", "G_CONCAT_VECTORS", "G_UNMERGE_VALUES", "G_EXTRACT", "G_INSERT"):
        part, whole = (a, b) if name in ("G_UNMERGE_VALUES", "G_EXTRACT") else (b, a)
        is_alike = whole.element is part.element or (whole.is_scalar and part.is_scalar)
        is_alike &= whole.is_vector != (name == "G_MERGE_VALUES") or name != "G_MERGE_VALUES"
        divides = whole.size % part.size == 0 or name in ("G_EXTRACT", "G_INSERT")
        return is_alike and divides and whole.size > part.size and not whole.is_scalable
    if "VECTOR" in name and name != "G_VECTOR_COMPRESS":
        return a.element is b.element and a.is_scalable == b.is_scalable
    if name == "G_BITCAST":
        return a.size == b.size and a is not b and a.is_scalable == b.is_scalable
    if name.endswith("WITH_SUCCESS"):
        return b.size in (1, 32) and b.is_scalar and a.is_scalar
    if any(word in name for word in ("LOAD", "STORE", "ATOMIC", "VAARG")):
        return not types["INDEXED_STORE" not in name].is_vector
    if name == "G_SELECT" and b.is_scalar:
        return True
    if name.endswith("EXT") or "TRUNC" in name:
        is_growing = a.element.size > b.element.size
        if a.element is b.element or is_growing != name.endswith("EXT"):
            return False
    return with_bits(a, 1) is with_bits(b, 1)


def queries(target: Target, name: str) -> Iterator[Query]:
    opcode, types = target.opcode(name), grid(target)
    count = len({each.generic_type_index for each in opcode.operands} - {-1})
    default = "AP" if "ATOMICRMW" in name or name == "G_ATOMIC_CMPXCHG" else "III"
    default = "IIP" if name.endswith("WITH_SUCCESS") else default
    kinds = next((each for names, each in KINDS.items() if name in names.split()), default)
    admits = {
        "A": types,
        "I": [ty for ty in types if not ty.element.is_pointer],
        "P": [ty for ty in types if ty.element.is_pointer],
        "V": [ty for ty in types if ty.is_vector],
    }
    for chosen in itertools.product(*[admits[kind] for kind in kinds[:count]]):
        if not is_well_formed(name, chosen):
            continue
        if not (chosen and any(word in name for word in ("LOAD", "STORE", "ATOMIC"))):
            yield Query(name, chosen)
            continue
        value = chosen[name == "G_INDEXED_STORE"]
        smaller = [with_bits(value, bits) for bits in SIZES if bits < value.element.size]
        stored = [value] * ("EXTLOAD" not in name) + smaller * (not value.element.is_pointer)
        for memory, alignment in itertools.product(stored, (8, 16, 32, 64, 128)):
            yield Query(name, chosen, memory, alignment)
            if memory.size == alignment:
                yield Query(name, chosen, memory, alignment, "monotonic")
                yield Query(name, chosen, memory, alignment, "seq_cst")


def line_for(query: Query) -> str:
    head = " ".join([query.opcode, *map(spelled, query.types)])
    memory = f" : {spelled(query.memory)} {query.alignment} {query.ordering}"
    return head + memory.rstrip() * bool(query.alignment)


def own_answer(legality: Legality, query: Query) -> str:
    ladder = legality.table.ladders.get(query.opcode)
    if ladder is None:
        return "unsupported"
    step = ladder.step(query)
    return step.action.value + (f" {step.type_index} {step.type}" if step.type else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triple")
    parser.add_argument("--cpu", default="")
    parser.add_argument("--features", default="")
    parser.add_argument("-k", default="", help="only these opcodes")
    parser.add_argument("-n", type=int, default=3, help="differences to show for each opcode")
    args = parser.parse_args()
    target = find_target(args.triple, cpu=args.cpu, features=args.features)
    legality = target.hooks(Legality)
    names = [target.description.opcodes[number].name for number in shared_opcodes(target)]
    names = args.k.split(",") if args.k else [n for n in names if n not in INTRINSIC_CALLS]
    total = wrong = 0
    reports: dict[str, list[str]] = {}
    for name in names:
        asked = list(queries(target, name))
        lines = [line_for(query) for query in asked]
        command = [probe(), args.triple, args.cpu, args.features]
        text = "".join(f"{line}\n" for line in lines)
        printed = subprocess.run(command, input=text, capture_output=True, text=True).stdout
        answers = printed.split("\n")[:-1]  # LLVM aborts on some scalable vectors.
        rows = zip(lines, answers, asked, strict=False)
        differing = [
            f"  {line[len(name) + 1 :]}: llc {want}; mirkit {got}"
            for line, want, query in rows
            if (got := own_answer(legality, query)) != want
        ]
        total, wrong = total + len(answers), wrong + len(differing)
        if differing:
            shown = differing[:: -(-len(differing) // args.n)]
            report = "\n".join([f"{len(differing)} of {len(asked)} differ", *shown])
            reports.setdefault(report, []).append(name)
    for report, alike in reports.items():
        print(f"{' '.join(alike)}: {report}")
    print(f"{total - wrong} of {total} answers are LLVM's")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
