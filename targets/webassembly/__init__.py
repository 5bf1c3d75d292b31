"""WebAssembly."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "webassembly", "WebAssembly", triples=("wasm32", "wasm64"), package=__name__
)
