"""Python runs this at the start of each child process of a test, so that its lookups are noted too."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from os.path import dirname, join


def _start() -> None:
    here = dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    if notes := os.environ.get("SPECLOOP_LOOKUPS"):
        spec = spec_from_file_location("specloop_lookups", join(here, "../specloop_inside/inside/lookups.py"))
        assert spec
        assert spec.loader
        spec.loader.exec_module(module := module_from_spec(spec))
        module.Lookups(os.environ["SPECLOOP_ROOT"], notes).install()
    hidden = PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize":
    _start()
