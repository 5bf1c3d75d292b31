from importlib import import_module

import pytest

from mirkit.moved import MOVED


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_an_old_name_gives_the_module_itself(old, new):
    assert import_module(old) is import_module(new)


def test_a_submodule_is_loaded_once():
    from mirkit.passes.allocation.coalescer.pair import Pair
    from mirkit.passes.coalescer.pair import Pair as ReleasedPair

    assert ReleasedPair is Pair


def test_what_never_was_is_still_missing():
    with pytest.raises(ModuleNotFoundError):
        import_module("mirkit.passes.coalescer.nothing")
