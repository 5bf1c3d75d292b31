"""The built-in passes. The registry loads each by name, like a user's own."""

# Each name, llc's or the new pass manager's, with its `module:class`. A pass's own name is first.
PASSES: dict[str, str] = {}
