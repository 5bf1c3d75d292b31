"""llc allocates AMDGPU's scalar, whole-wave and vector registers in turn."""

from mirkit.hooks.llc_pipeline import GeneratedPipeline


class AmdgpuPipeline(GeneratedPipeline):
    rounds = ("sgpr", "wwm", "vgpr")
