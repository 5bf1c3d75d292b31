"""What instruction selection adds to the rule engine, and what a target's selection code uses."""

from mirkit.analysis.generic_values import signed, unsigned
from mirkit.analysis.known_bits import KnownBits
from mirkit.rewrite.predicates import assumed
from mirkit.select.selector import Selector

__all__ = ["KnownBits", "Selector", "assumed", "signed", "unsigned"]
