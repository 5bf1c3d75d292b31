"""The `mirkit` command. Those with LLVM's options are dispatched before typer is imported."""

import gc
import io
import os
import sys
from importlib import import_module

from mirkit.errors import Unsupported
from mirkit.invocation import Invocation, Tool, run_tool

_LLVM_STYLE_COMMANDS = ("llc", "filecheck", "validate")
_INTERRUPTED = 130
_BROKEN_PIPE = 141
_INTERNAL_ERROR = 70
_ALLOCATIONS_BETWEEN_COLLECTIONS = 4_000_000


def dispatch(call: Invocation) -> int:
    """Run the subcommand that `call.args` starts with."""
    if call.args and call.args[0] in _LLVM_STYLE_COMMANDS:
        tool: Tool = import_module(f"mirkit.cli.{call.args[0]}").main
        return tool(call._replace(args=call.args[1:]))
    from mirkit.cli.app import run_app

    return run_app(call)


def main() -> int:
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    # Machine code is many small objects that all stay alive: looking for garbage often is wasted.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    call = Invocation(sys.argv[1:], sys.stdin, sys.stdout, sys.stderr, os.environ)
    try:
        status = run_tool(dispatch, call)
        sys.stdout.flush()
    except Unsupported as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except MemoryError:
        print("error: out of memory", file=sys.stderr)
        return 1
    except Exception as error:
        if os.environ.get("MIRKIT_TRACEBACK"):
            raise
        print(_internal_error(error), file=sys.stderr)
        return _INTERNAL_ERROR
    finally:
        gc.freeze()  # Spares the collection at exit.
    return status


def _internal_error(error: Exception) -> str:
    import traceback

    file, line, *_ = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"error: internal error: {type(error).__name__}: {error} ({file}:{line})\n"
        "This is a fault in mirkit. Set MIRKIT_TRACEBACK=1 to see the calls."
    )
