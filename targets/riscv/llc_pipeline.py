"""llc allocates RISC-V's vector registers first."""

from mirkit.hooks.llc_pipeline import GeneratedPipeline


class RISCVPipeline(GeneratedPipeline):
    rounds = ("rvv", "")
