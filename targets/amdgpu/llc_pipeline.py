"""llc allocates AMDGPU's scalar, whole-wave and vector registers in turn."""

from mirkit.hooks.llc_pipeline import LlcPipeline


class AmdgpuPipeline(LlcPipeline):
    selection = (
        "irtranslator regbankselect amdgpu-regbank-combiner instruction-select finalize-isel"
    )
    in_ssa = (
        f"{LlcPipeline.in_ssa} si-fold-operands gcn-dpp-combine si-load-store-opt si-peephole-sdwa"
        " si-fold-operands dead-mi-elimination si-shrink-instructions amdgpu-prepare-agpr-alloc"
    )
    allocation = (
        "detect-dead-lanes dead-mi-elimination init-undef processimpdefs"
        " unreachable-mbb-elimination livevars si-opt-vgpr-liverange machine-loops"
        " phi-node-elimination si-lower-control-flow twoaddressinstruction slotindexes"
        " liveintervals register-coalescer rename-independent-subregs rewrite-partial-reg-uses"
        " machine-scheduler amdgpu-pre-ra-long-branch-reg"
        " greedy<sgpr> virtregrewriter<no-clear-vregs> stack-slot-coloring"
        " si-lower-sgpr-spills si-pre-allocate-wwm-regs"
        " greedy<wwm> si-lower-wwm-copies virtregrewriter<no-clear-vregs> amdgpu-reserve-wwm-regs"
        " greedy<vgpr> amdgpu-nsa-reassign amdgpu-rewrite-agpr-copy-mfma virtregrewriter"
        " amdgpu-mark-last-scratch-load stack-slot-coloring machine-cp"
    )
    at_level_0 = (
        "localstackalloc reg-usage-propagation phi-node-elimination si-lower-control-flow"
        " twoaddressinstruction si-wqm amdgpu-pre-ra-long-branch-reg regallocfast<sgpr>"
        " si-lower-sgpr-spills si-pre-allocate-wwm-regs regallocfast<wwm> si-lower-wwm-copies"
        " amdgpu-reserve-wwm-regs regallocfast<vgpr> si-fix-vgpr-copies"
    )
