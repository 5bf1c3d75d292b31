"""AMD GPUs from gfx6 on."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "amdgpu",
    "AMD GPUs from gfx6 on",
    triples=("amdgcn",),
    package=__name__,
)
