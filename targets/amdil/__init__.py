"""AMDIL, described by hand in `amdil.yaml`."""

import os

from mirkit.target import Architecture

ARCHITECTURE = Architecture(
    "amdil",
    "AMD's intermediate language for GPUs before GCN, described by hand",
    triples=("amdil",),
    package=__name__,
    file=os.path.join(os.path.dirname(__file__), "amdil.yaml"),
)
