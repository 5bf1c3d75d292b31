"""Rewrites generic instructions into those that the target can select.

The target's table gives the next step for an instruction: widen a type, split it, lower the
operation, and so on. A step wraps what it builds in extensions, truncations, merges and splits,
which are called artifacts, and most of those cancel against their neighbours':

    %2(s8) = G_ADD %0, %1    =>    %3(s32) = G_ANYEXT %0
                                   %4(s32) = G_ANYEXT %1
                                   %5(s32) = G_ADD %3, %4
                                   %2(s8) = G_TRUNC %5

So the pass works in rounds (`driver`): it takes steps until only artifacts wait, and then combines
those (`casts`, `merges`). An artifact that stays must be legal itself, and joins the next round.
"""

from __future__ import annotations

from contextlib import ExitStack
from typing import ClassVar

from mirkit.errors import Unsupported
from mirkit.ir import MachineFunction, Property
from mirkit.legalize import Editor, Legality
from mirkit.legalize.promises import settle
from mirkit.legalize.reuse import COMMON, CONSTANTS, Reuse
from mirkit.pipeline import Context, Pass

from ..failure import FAILURE_OPTIONS, FailurePolicy
from .driver import Driver


class Legalizer(Pass):
    """Rewrite generic instructions into those that the target can select."""

    name = "legalizer"
    options: ClassVar = {
        **FAILURE_OPTIONS,
        "O": "At 0 only constants are reused, and less is known of a value's bits",
        "enable-cse-in-legalizer": "0 neither reuses equal instructions nor folds constants",
        "allow-ginsert-as-artifact": "0 legalises G_INSERT before it is combined with its users",
        "code-model": "How far code and data may be: tiny, small, medium or large",
        "relocation-model": "pic for position-independent code, or static",
        "amdhsa-code-object-version": "Where AMDGPU's apertures and queue are: 4, 5 or 6",
        "amdgpu-nsa-threshold": "The fewest words of an image's address that are kept apart",
        "amdgpu-global-isel-new-legality": "Load and store wide values without a cast to words",
    }
    requires = (Property.IS_SSA,)
    establishes = (Property.LEGALIZED,)
    clears = (Property.NO_PHIS, Property.NO_VREGS)
    keeps_computations = False

    def __init__(self, context: Context | None = None, parameter: str = "") -> None:
        super().__init__(context, parameter)
        self._policy = FailurePolicy(self, "gisel-legalize")

    def run(self, function: MachineFunction) -> None:
        if Property.FAILED_ISEL in function.properties:
            return
        if not function.target.hooks(Legality).table.ladders:
            raise Unsupported(f"mirkit does not know what is legal on '{function.target.name}'")
        option, reuse = self.context.option, None
        with ExitStack() as stack:
            if option("enable-cse-in-legalizer", True):
                reuse = Reuse(function, CONSTANTS if option("O", "2") == "0" else COMMON)
                stack.enter_context(function.listening(reuse))
            editor = Editor(function, reuse, self.context)
            driver = Driver(editor, self, option("allow-ginsert-as-artifact", True))
            stack.enter_context(function.listening(driver))
            stack.enter_context(function.listening(driver.artifacts))
            editor.settles_promises = True
            stack.callback(settle, function)
            stuck = driver.run()
        if "global-isel-abort" not in self.context.options:
            falls_back = editor.legality.falls_back_unoptimized and option("O", "2") == "0"
            self._policy.aborts = not falls_back
        if stuck is not None:
            why = ", whose steps go in circles" * driver.is_circling
            self._policy.fail(stuck, f"unable to legalize instruction{why}")
