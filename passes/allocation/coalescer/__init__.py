"""`register-coalescer`: remove copies by giving both of their registers one name.

    %0 = LOAD ...
    %1 = COPY %0          →      %1 = LOAD ...
    USE %0, %1                   USE %1, %1

Two registers can be joined even where both are live, as long as they hold the same value there, or
occupy different lanes. So the test compares values, not ranges. One copy goes this way:

    schedule    takes the copies of inner loops first, and comes back to those that failed
    pair        finds the class of the joined register, and the part of it that each side becomes
    joiner      tries each of the following in turn
    trivial     erases a copy of an undefined value, or of a register to itself
    reserved    joins with a reserved physical register
    handover    joins two ranges that meet only at the copy
    sides       finds the values that a join concerns
    conflicts   decides the fate of each, or finds that they interfere
    merging     joins the live intervals and their lanes, with `pruning`; `rewriting` the operands
    remat       computes a cheap value again in place of a copy that cannot be joined
    rescues     removes such a copy by a local rewrite, such as commuting its source
    slack       shrinks a large interval at just the places that an edit has touched
    settling    at the end, mends what undefined values have left for the verifier to find

The live intervals cover every use after each copy. Decisions are made in LLVM's order, so that
the text comes out the same.
"""

from typing import ClassVar

from mirkit.analysis import Dominators, LiveIntervals, Loops, SlotIndexes
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass

from .editor import Editor
from .joiner import Joiner
from .schedule import Schedule


class RegisterCoalescer(Pass):
    """Remove copies by joining their registers."""

    name = "register-coalescer"
    options: ClassVar = {
        "join-liveintervals": "Set to false to join nothing.",
        "join-globalcopies": "Set to false to take copies strictly block by block.",
        "terminal-rule": "Set to false not to postpone copies that nothing else depends on.",
        "late-remat-update-threshold": "Shrink a register late if so many copies read it.",
        "large-interval-size-threshold": "An interval with so many values is large.",
        "large-interval-freq-threshold": "Try a large interval only so many times.",
        "verify-coalescing": "Verify the code, and compare the intervals with fresh ones.",
    }
    requires = (Property.NO_PHIS,)
    clears = (Property.IS_SSA,)
    preserves = (LiveIntervals, SlotIndexes, Dominators, Loops)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        editor = Editor(function.analysis(LiveIntervals))
        # After setjmp returns a second time, a register holds what it did at the longjmp.
        returns_twice = function.exposes_returns_twice
        if self.context.option("join-liveintervals", True) and not returns_twice:
            joiner = Joiner(editor, self)
            with function.listening(editor.slack):
                Schedule(editor, joiner, self.context).run()
                joiner.finish()
        if self.context.option("verify-coalescing", False):
            from .audit import audit

            audit(editor.intervals)
