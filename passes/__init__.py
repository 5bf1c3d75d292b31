"""The built-in passes. The registry loads each by name, like a user's own."""

# Each name, llc's or the new pass manager's, with its `module:class`. A pass's own name is first.
PASSES: dict[str, str] = {
    "instruction-select": ".instruction_select:InstructionSelect",
    "regallocfast": ".fast_allocator:FastAllocator",
    "register-coalescer": ".coalescer:RegisterCoalescer",
    "dead-mi-elimination": ".out_of_ssa.dead_instructions:DeadInstructionElimination",
    "detect-dead-lanes": ".out_of_ssa.dead_lanes:DetectDeadLanes",
    "processimpdefs": ".out_of_ssa.implicit_defs:ProcessImplicitDefs",
    "process-imp-defs": ".out_of_ssa.implicit_defs:ProcessImplicitDefs",
    "unreachable-mbb-elimination": ".out_of_ssa.unreachable_blocks:UnreachableBlockElimination",
    "livevars": ".out_of_ssa.live_variables:ComputeLiveVariables",
    "require<live-vars>": ".out_of_ssa.live_variables:ComputeLiveVariables",
    "phi-node-elimination": ".out_of_ssa.phi_elimination:PhiElimination",
    "twoaddressinstruction": ".out_of_ssa.two_address:TwoAddressInstructions",
    "two-address-instruction": ".out_of_ssa.two_address:TwoAddressInstructions",
    "rename-independent-subregs": ".out_of_ssa.rename_subregs:RenameIndependentSubregs",
    "machine-loops": ".analyses:ComputeLoops",
    "require<machine-loops>": ".analyses:ComputeLoops",
    "machineverifier": ".verifier:MachineVerifier",
    "verify": ".verifier:MachineVerifier",
    "liveintervals": ".analyses:ComputeLiveIntervals",
    "require<live-intervals>": ".analyses:ComputeLiveIntervals",
    "slotindexes": ".analyses:ComputeSlotIndexes",
    "require<slot-indexes>": ".analyses:ComputeSlotIndexes",
    "print<live-intervals>": ".analyses:PrintLiveIntervals",
    "print<slot-indexes>": ".analyses:PrintSlotIndexes",
}
