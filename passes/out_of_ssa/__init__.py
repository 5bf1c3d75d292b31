"""The passes between selected SSA code and the coalescer, and the one that follows it."""
