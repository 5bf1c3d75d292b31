"""Branch probabilities: integers out of `CERTAIN`, as MIR prints them."""

from typing import Final

CERTAIN: Final = 1 << 31
UNKNOWN: Final = 0xFFFFFFFF


def fraction(part: int, whole: int) -> int:
    return (part * CERTAIN + whole // 2) // whole


def normalize(probabilities: list[int]) -> list[int]:
    """Scale them to sum to one. Unknown ones share what the known ones leave."""
    if sum(probabilities) == CERTAIN:
        return probabilities
    total = sum(each for each in probabilities if each != UNKNOWN)
    if unknown := probabilities.count(UNKNOWN):
        share = max(CERTAIN - total, 0) // unknown
        probabilities = [share if each == UNKNOWN else each for each in probabilities]
        if total <= CERTAIN:
            return probabilities
    if total == 0:
        return [fraction(1, len(probabilities)) for _ in probabilities]
    return [fraction(each, total) for each in probabilities]
