"""GlobalISel: the passes from generic MIR to selected instructions."""
