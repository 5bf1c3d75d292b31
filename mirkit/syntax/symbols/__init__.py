"""Reads the IR's types, constants, globals and signatures, each when it is first asked for."""
