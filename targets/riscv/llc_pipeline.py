"""llc allocates RISC-V's vector registers first."""

from mirkit.hooks.llc_pipeline import OUT_OF_SSA, LlcPipeline


class RISCVPipeline(LlcPipeline):
    in_ssa = (
        "localstackalloc dead-mi-elimination machine-combiner peephole-opt dead-mi-elimination"
        " riscv-opt-w-instrs riscv-vmv0-elimination"
    )
    allocation = (
        f"{OUT_OF_SSA} greedy<rvv> virtregrewriter<no-clear-vregs> riscv-insert-vsetvli"
        " riscv-dead-defs greedy virtregrewriter stack-slot-coloring machine-cp"
    )
    at_level_0 = (
        "localstackalloc riscv-vmv0-elimination init-undef phi-node-elimination"
        " twoaddressinstruction regallocfast<rvv> riscv-insert-vsetvli regallocfast"
        " removeredundantdebugvalues"
    )
