"""The families of hooks, each with the behaviour of a target that does not override it."""
