"""llc allocates X86's tile registers first."""

from mirkit.hooks.llc_pipeline import OUT_OF_SSA, LlcPipeline


class X86Pipeline(LlcPipeline):
    in_ssa = (
        "localstackalloc dead-mi-elimination early-ifcvt peephole-opt dead-mi-elimination lrshrink"
        " tilepreconfig"
    )
    allocation = (
        f"{OUT_OF_SSA} greedy<tile> x86-tile-config greedy virtregrewriter stack-slot-coloring"
        " machine-cp"
    )
    at_level_0 = (
        "localstackalloc x86-fast-pre-tile-config phi-node-elimination twoaddressinstruction"
        " regallocfast x86-fast-tile-config"
    )
