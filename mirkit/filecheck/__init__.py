"""LLVM's FileCheck as a library. It knows nothing of MIR, or of the rest of mirkit."""

from mirkit.filecheck.failure import Failure
from mirkit.filecheck.options import Options
from mirkit.filecheck.run import Result, filecheck
from mirkit.filecheck.source import CheckFileError, Location

__all__ = ["CheckFileError", "Failure", "Location", "Options", "Result", "filecheck"]
