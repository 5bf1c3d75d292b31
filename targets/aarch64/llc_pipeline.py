"""llc's passes for AArch64."""

from mirkit.hooks.llc_pipeline import OUT_OF_SSA, LlcPipeline


class AArch64Pipeline(LlcPipeline):
    selection = (
        "irtranslator regbankselect instruction-select aarch64-post-select-optimize finalize-isel"
    )
    in_ssa = (
        "localstackalloc dead-mi-elimination aarch64-condopt peephole-opt dead-mi-elimination"
        " aarch64-mi-peephole-opt aarch64-dead-defs"
    )
    allocation = (
        f"{OUT_OF_SSA} aarch64-post-coalescer-pass greedy virtregrewriter stack-slot-coloring"
        " machine-cp"
    )
    at_level_0 = (
        "localstackalloc aarch64-machine-sme-abi phi-node-elimination twoaddressinstruction"
        " regallocfast removeredundantdebugvalues"
    )
