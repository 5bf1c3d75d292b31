"""The project's lit suite. `mirkit test test/`, `lit test/` and `pytest` all read this file."""

from mirkit.cli.tools import configure_lit

config = globals()["config"]
config.name = "mirkit"
config.suffixes = {".mir"}
config.excludes = {"Inputs", ".venv", "bench", "build", "dist", "docs"}
configure_lit(config)
