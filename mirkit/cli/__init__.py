"""The `mirkit` command. Those with LLVM's options are dispatched before typer is imported."""

import gc
import io
import os
import signal
import sys
from importlib import import_module

from mirkit.errors import Unsupported, system_failure
from mirkit.invocation import Invocation, Stopped, Tool, run_tool, stop_on

_LLVM_STYLE_COMMANDS = ("llc", "filecheck", "validate", "compile", "run")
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
    _prepare_streams()
    # Machine code is many small objects that all stay alive: looking for garbage often is wasted.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # `nohup` has the hang-up ignored, and that must stay so.
    stop_on(*(s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) != signal.SIG_IGN))
    call = Invocation(sys.argv[1:], sys.stdin, sys.stdout, sys.stderr, os.environ)
    try:
        status = run_tool(dispatch, call)
        sys.stdout.flush()
    except Unsupported as error:
        return _end(1, str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Stopped as stop:
        return stop.status
    except BrokenPipeError:
        return _end(_BROKEN_PIPE)
    except OSError as error:
        return _end(1, f"error: {system_failure(error)}")
    except MemoryError:
        return _end(1, "error: out of memory")
    except Exception as error:
        if os.environ.get("MIRKIT_TRACEBACK"):
            raise
        return _end(_INTERNAL_ERROR, _internal_error(error))
    finally:
        gc.freeze()  # Spares the collection at exit.
    return status


def _prepare_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            # The caller closed it. This one has nothing to read, and fails at a write.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), mode))
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")


def _end(status: int, message: str = "") -> int:
    """Say why, if that can still be done. Python flushes the streams once more at exit."""
    for stream, text in (sys.stdout, ""), (sys.stderr, message and f"{message}\n"):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _internal_error(error: Exception) -> str:
    import traceback

    file, line, *_ = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"error: internal error: {type(error).__name__}: {error} ({file}:{line})\n"
        "This is a fault in mirkit. Set MIRKIT_TRACEBACK=1 to see the calls."
    )
