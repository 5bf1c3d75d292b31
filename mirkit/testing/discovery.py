"""Finding tests through lit, with defaults where there is no configuration that can be loaded."""

import functools
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from lit import Test, discovery
from lit.formats import ShTest
from lit.LitConfig import LitConfig
from lit.TestingConfig import TestingConfig

from mirkit.errors import MirkitError
from mirkit.external.features import back_ends, default_triple, features
from mirkit.external.program import Llc
from mirkit.pipeline.plugin_failures import run_python
from mirkit.target import architectures
from mirkit.target.triple import host_triple
from mirkit.testing.lit_format import InProcessTest
from mirkit.testing.toolbox import Toolbox

_DEFAULT_SUFFIXES = {".mir", ".ll", ".mlir", ".s", ".test"}
# A configuration with this template beside it cannot be loaded until CMake has filled it in.
_SITE_TEMPLATE = "lit.site.cfg.py.in"


def configure(config: Any, tools: Toolbox) -> None:
    """Give a lit configuration mirkit's test format and the features of mirkit's targets."""
    config.test_format = InProcessTest(tools)
    config.available_features.update(f"{name}-registered-target" for name in _target_names())
    config.available_features.add(f"system-{sys.platform}")


@functools.cache
def _target_names() -> list[str]:
    return [architecture.name for architecture in architectures()]


class Finder:
    """Finds tests. Those with no configuration of their own run in the folder `scratch`."""

    def __init__(self, tools: Toolbox, scratch: str, params: Mapping[str, str] = {}) -> None:
        # lit makes the configurations itself, so no subclass can do this.
        TestingConfig.load_from_path = _load_config
        self.lit_config = _LitConfig(params)
        self._tools = tools
        self._scratch = scratch
        self._suites: dict[str, Any] = {}
        self._local_configs: dict[Any, Any] = {}
        self._adopted: set[Any] = set()

    def find(self, paths: Iterable[str]) -> list[Test.Test]:
        """Each test at or under the paths, once, in an order that is the same on every machine."""
        tests = {test.getFilePath(): test for path in paths for test in self._tests_at(path)}
        if self.lit_config.numErrors:
            raise MirkitError("the lit configuration reported errors")
        for test in tests.values():
            self._adopt(test.config)
        return sorted(tests.values(), key=lambda test: (test.getFullName(), test.getFilePath()))

    def file_as_test(self, path: str) -> Test.Test:
        """The file with its folder's configuration, whether or not that counts it as a test."""
        suite, inner_path = self._suite_of(path)
        config = discovery.getLocalConfig(
            suite, inner_path[:-1], self.lit_config, self._local_configs
        )
        self._adopt(config)
        return Test.Test(suite, inner_path, config)

    def _tests_at(self, path: str) -> Iterable[Test.Test]:
        suite, inner_path = self._suite_of(path)
        if isinstance(suite.config, _DefaultConfig) and os.path.isfile(path):
            return [self.file_as_test(path)]
        if not os.path.exists(suite.getSourcePath(inner_path)):
            raise MirkitError(f"cannot read '{path}': No such file or directory")
        caches = self._suites, self._local_configs
        return list(discovery.getTestsInSuite(suite, inner_path, self.lit_config, *caches))

    def _suite_of(self, path: str) -> tuple[Test.TestSuite, tuple[str, ...]]:
        path = os.path.abspath(path)
        root = self._root_for_defaults(path if os.path.isdir(path) else os.path.dirname(path))
        # lit looks a folder up by its real path.
        if root is not None and (real := os.path.realpath(root)) not in self._suites:
            self._suites[real] = self._default_suite(root), ()
        suite, inner_path = discovery.getTestSuite(path, self.lit_config, self._suites)
        return suite, inner_path

    def _root_for_defaults(self, start: str) -> str | None:
        """The folder that default settings apply from, or None if lit can load a configuration."""
        folder = start
        while not discovery.dirContainsTestSuite(folder, self.lit_config):
            if folder == os.path.dirname(folder):
                here = os.getcwd()
                return here if os.path.commonpath([here, start]) == here else start
            folder = os.path.dirname(folder)
        is_built = discovery.chooseConfigFileFromDir(folder, self.lit_config.site_config_names)
        needs_build = os.path.exists(os.path.join(folder, _SITE_TEMPLATE))
        return folder if needs_build and not is_built else None

    def _default_suite(self, root: str) -> Test.TestSuite:
        config = _DefaultConfig(self.lit_config, root)
        configure(config, Toolbox(self._tools.in_process))
        if self._tools.partner:
            config.describe(self._tools.partner.llc)
        config.test_exec_root = os.path.join(self._scratch, str(len(self._suites)))
        return Test.TestSuite(config.name, root, config.test_exec_root, config)

    def _adopt(self, config: Any) -> None:
        """Run a configuration's shell tests with this finder's tools. Other formats stay lit's."""
        if config in self._adopted:
            return
        self._adopted.add(config)
        old = config.test_format or ShTest()
        if isinstance(old, InProcessTest):
            tools = old.tools.overridden_by(self._tools)
        elif type(old) is ShTest and not old.execute_external:
            tools = self._tools
        else:
            return
        config.test_format = InProcessTest(tools, old.extra_substitutions, old.preamble_commands)
        if tools.partner:
            llc, path = tools.partner.llc, config.environment.get("PATH", os.defpath)
            config.environment["PATH"] = os.pathsep.join([llc.folder, path])
            config.available_features.update(features(llc))


class _LitConfig(LitConfig):  # type: ignore[misc]
    def __init__(self, params: Mapping[str, str]) -> None:
        super().__init__(
            progname="mirkit",
            path=[],
            diagnostic_level="warning",
            useValgrind=False,
            valgrindLeakCheck=False,
            valgrindArgs=[],
            noExecute=False,
            debug=False,
            isWindows=False,
            order="lexical",
            params=params,
        )

    def fatal(self, message: str) -> NoReturn:
        raise MirkitError(message)


def _load_config(config: TestingConfig, path: str, lit_config: LitConfig) -> None:
    """In place of lit's loader, which stops at a BOM and answers a mistake with a traceback."""
    names = {"config": config, "lit_config": lit_config, "__file__": path}
    try:
        run_python(
            path, vars(sys.modules[TestingConfig.__module__]) | names, "in the configuration"
        )
    except SystemExit as stop:
        if stop.args:
            raise MirkitError(f"{path} exits with {stop.code!r}") from None
    config.finish(lit_config)


class _Targets(frozenset[str]):
    """LLVM's local configurations ask for a target in mixed case."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())


class _DefaultConfig(TestingConfig):  # type: ignore[misc]
    """The defaults, with what LLVM's `lit.local.cfg` files usually read from a build tree."""

    def __init__(self, lit_config: LitConfig, root: str) -> None:
        self.__dict__.update(vars(TestingConfig.fromdefaults(lit_config)))
        self.name = "mirkit"
        self.test_source_root = root
        self.suffixes = set(_DEFAULT_SUFFIXES)
        self.excludes = {"Inputs", ".venv"}
        self.substitutions = [("%python", sys.executable)]
        self.targets = _Targets(_target_names())
        self.target_triple = self.host_triple = host_triple()
        self.available_features |= {"default_triple", f"target={self.target_triple}"}

    def describe(self, llc: Llc) -> None:
        """Be the configuration of the build that this llc is from."""
        self.targets = _Targets(self.targets | back_ends(llc))
        self.llvm_tools_dir = llc.folder
        self.substitutions.append(("%llc_dwarf", "llc"))
        self.available_features.discard(f"target={self.target_triple}")
        self.target_triple = default_triple(llc) or self.target_triple
        self.available_features |= {f"target={self.target_triple}", *features(llc)}

    def load_from_path(self, path: str, lit_config: LitConfig) -> None:
        try:
            super().load_from_path(path, lit_config)
        except MirkitError as error:
            self.unsupported = error.message
