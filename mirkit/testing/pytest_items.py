"""A lit test as a pytest item."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from lit import Test

from mirkit.testing.lit_format import remarks_on
from mirkit.testing.runner import run_test


class LitFile(pytest.File):
    def __init__(self, *, test: Test.Test, lit_config: Any, **node: Any) -> None:
        super().__init__(**node)
        self.test = test
        self.lit_config = lit_config

    def collect(self) -> Iterator[pytest.Item]:
        yield _LitItem.from_parent(self, name="RUN")


class _LitItem(pytest.Item):
    def runtest(self) -> None:
        assert isinstance(self.parent, LitFile)
        result = run_test(self.parent.test, self.parent.lit_config)
        if result.code is Test.UNSUPPORTED:
            raise pytest.skip.Exception(result.output, _use_item_location=True)
        if not result.code.isFailure and (text := remarks_on(result).warnings):
            warnings.warn_explicit(text.rstrip(), UserWarning, str(self.path), 1)
        if result.code is Test.XFAIL:
            pytest.xfail("XFAIL")
        if result.code.isFailure:
            pytest.fail(f"{result.code.name}\n{result.output}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
