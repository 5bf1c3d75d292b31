"""Passes, the registry that finds them by name, and the manager that runs them."""

from mirkit.pipeline.manager import CompositePass, Observer, PassManager
from mirkit.pipeline.passes import Context, Decision, Pass
from mirkit.pipeline.registry import Registry

__all__ = ["CompositePass", "Context", "Decision", "Observer", "Pass", "PassManager", "Registry"]
