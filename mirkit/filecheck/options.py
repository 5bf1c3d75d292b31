"""What FileCheck's command-line options choose."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    prefixes: Sequence[str] = ()
    """`CHECK` if empty."""
    comment_prefixes: Sequence[str] = ()
    """`COM` and `RUN` if empty."""
    defines: Sequence[str] = ()
    """As after `-D`: `NAME=text` or `#%x,NAME=expression`."""
    implicit_check_not: Sequence[str] = ()
    match_full_lines: bool = False
    strict_whitespace: bool = False
    ignore_case: bool = False
    enable_var_scope: bool = False
    allow_empty: bool = False
    allow_unused_prefixes: bool = False
    allow_deprecated_dag_overlap: bool = False
