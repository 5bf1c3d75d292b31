"""The type rules of the generic opcodes. Only functions that have such instructions load them."""
