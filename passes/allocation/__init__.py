"""The passes from the coalescer to physical registers and stack slots."""
