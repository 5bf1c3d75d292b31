"""Collects lit tests under pytest. A project opts in with `-p mirkit.cli.pytest_plugin`."""

import tempfile
from pathlib import Path

import pytest

from mirkit.cli.tools import toolbox
from mirkit.errors import MirkitError
from mirkit.testing.discovery import Finder
from mirkit.testing.pytest_items import LitFile

_FINDER = pytest.StashKey[Finder]()


def pytest_configure(config: pytest.Config) -> None:
    scratch = tempfile.TemporaryDirectory(prefix="mirkit-test-")
    config.add_cleanup(scratch.cleanup)
    config.stash[_FINDER] = Finder(toolbox(), scratch.name)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> LitFile | None:
    finder = parent.config.stash[_FINDER]
    try:
        test = finder.file_as_test(str(file_path))
    except MirkitError as error:
        raise pytest.UsageError(error.message) from None
    config = test.config
    is_excluded = config.excludes.intersection(test.path_in_suite) or "Output" in test.path_in_suite
    if is_excluded or file_path.name[0] == "." or not file_path.name.endswith((*config.suffixes,)):
        return None
    return LitFile.from_parent(parent, path=file_path, test=test, lit_config=finder.lit_config)
