"""llc allocates X86's tile registers first."""

from mirkit.hooks.llc_pipeline import GeneratedPipeline


class X86Pipeline(GeneratedPipeline):
    rounds = ("tile", "")
