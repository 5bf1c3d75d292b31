"""Instruction selection by rules: the rule language, its matcher, and what rules' code uses."""

from mirkit.select.known_bits import KnownBits
from mirkit.select.predicates import assumed
from mirkit.select.selector import Selector
from mirkit.select.values import signed, unsigned

__all__ = ["KnownBits", "Selector", "assumed", "signed", "unsigned"]
