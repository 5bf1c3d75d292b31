"""The keys of a function's document, other than its body.

They are read in three steps, since some name blocks and some name instructions: `declarations`
before the body's labels, `frame` after them, and `references` and `flags` after the instructions.
"""
