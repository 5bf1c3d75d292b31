"""A target: a description, a triple, a processor with its features, and the hooks of passes."""

from mirkit.target.hooks import Hooks
from mirkit.target.registry import Architecture, architectures, find_target
from mirkit.target.target import Target

__all__ = ["Architecture", "Hooks", "Target", "architectures", "find_target"]
