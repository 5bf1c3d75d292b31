"""The rule engine: a language of patterns and replacements, its matcher, and a driver."""

from mirkit.rewrite.context import RuleContext
from mirkit.rewrite.driver import RuleDriver
from mirkit.rewrite.rule_set import RuleSet

__all__ = ["RuleContext", "RuleDriver", "RuleSet"]
