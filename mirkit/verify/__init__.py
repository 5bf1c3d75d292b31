"""The machine verifier, and the before-and-after validator."""
