"""The bits of `Instruction.flags`."""

from typing import Final

FRAME_SETUP: Final = 1 << 0
FRAME_DESTROY: Final = 1 << 1
NO_NANS: Final = 1 << 2
NO_INFS: Final = 1 << 3
NO_SIGNED_ZEROS: Final = 1 << 4
ALLOW_RECIPROCAL: Final = 1 << 5
CONTRACT: Final = 1 << 6
APPROXIMATE_FUNCTIONS: Final = 1 << 7
REASSOCIATE: Final = 1 << 8
NO_UNSIGNED_WRAP: Final = 1 << 9
NO_SIGNED_WRAP: Final = 1 << 10
EXACT: Final = 1 << 11
NO_FP_EXCEPTION: Final = 1 << 12
NO_MERGE: Final = 1 << 13
UNPREDICTABLE: Final = 1 << 14
NO_CONVERGENT: Final = 1 << 15
NON_NEGATIVE: Final = 1 << 16
DISJOINT: Final = 1 << 17
NO_UNSIGNED_SIGNED_WRAP: Final = 1 << 18
SAME_SIGN: Final = 1 << 19
IN_BOUNDS: Final = 1 << 20
LIVE_RANGE_SPLIT: Final = 1 << 21
"""On a copy between the parts of a split register. MIR has no keyword for it."""

BY_KEYWORD: Final = {
    "frame-setup": FRAME_SETUP,
    "frame-destroy": FRAME_DESTROY,
    "nnan": NO_NANS,
    "ninf": NO_INFS,
    "nsz": NO_SIGNED_ZEROS,
    "arcp": ALLOW_RECIPROCAL,
    "contract": CONTRACT,
    "afn": APPROXIMATE_FUNCTIONS,
    "reassoc": REASSOCIATE,
    "nuw": NO_UNSIGNED_WRAP,
    "nsw": NO_SIGNED_WRAP,
    "exact": EXACT,
    "nofpexcept": NO_FP_EXCEPTION,
    "nomerge": NO_MERGE,
    "unpredictable": UNPREDICTABLE,
    "noconvergent": NO_CONVERGENT,
    "nneg": NON_NEGATIVE,
    "disjoint": DISJOINT,
    "nusw": NO_UNSIGNED_SIGNED_WRAP,
    "samesign": SAME_SIGN,
    "inbounds": IN_BOUNDS,
}
"""In the order in which they are printed."""
