"""Run, check and validate LLVM machine passes on MIR, without LLVM."""
