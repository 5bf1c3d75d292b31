"""Random functions, and running passes on them under the verifier and the validator."""

from mirkit.testing.fuzz.campaign import Campaign, Failure
from mirkit.testing.fuzz.generator import generate
from mirkit.testing.fuzz.targets import fuzz_targets

__all__ = ["Campaign", "Failure", "fuzz_targets", "generate"]
