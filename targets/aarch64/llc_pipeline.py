"""llc's passes for AArch64."""

from mirkit.hooks.llc_pipeline import GeneratedPipeline


class AArch64Pipeline(GeneratedPipeline):
    """It allocates once."""
