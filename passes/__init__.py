"""The built-in passes. The registry loads each by name, like a user's own."""

# Each name, llc's or the new pass manager's, with its `module:class`. A pass's own name is first.
PASSES: dict[str, str] = {
    "instruction-select": ".instruction_select:InstructionSelect",
    "regallocfast": ".fast_allocator:FastAllocator",
    "machineverifier": ".verifier:MachineVerifier",
    "verify": ".verifier:MachineVerifier",
    "liveintervals": ".analyses:ComputeLiveIntervals",
    "require<live-intervals>": ".analyses:ComputeLiveIntervals",
    "slotindexes": ".analyses:ComputeSlotIndexes",
    "require<slot-indexes>": ".analyses:ComputeSlotIndexes",
    "print<live-intervals>": ".analyses:PrintLiveIntervals",
    "print<slot-indexes>": ".analyses:PrintSlotIndexes",
}
