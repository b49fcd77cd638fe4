"""Python, as the stages see a language. Each method is a function of a neighbouring module."""

from collections.abc import Iterable
from pathlib import Path

from ...core.language import Code, Language
from ...core.sandbox import Environment
from . import examples, generated, guard, interface, neighbours, reach, splice, testfiles, variants
from .codebase import bound_names, is_product, parse
from .locate import Locator, named_targets


class PythonCode(Locator):
    @property
    def language(self) -> Language:
        return PYTHON

    named_targets = named_targets
    signatures = interface.signatures
    unwritten = interface.unwritten
    interface = interface.interface_of
    stub = variants.stub_of
    exported = neighbours.exported
    libraries = neighbours.libraries
    neighbours = neighbours.neighbours
    is_affected = reach.is_affected
    test_plugins = guard.test_plugins
    used_by_tests = guard.used_by_tests
    shadows = guard.shadows

    def splice(self, path: str, symbols: list[str], replacement: str) -> str:
        return splice.splice(self.source(path), symbols, replacement)


class Python:
    key = "python"
    suffix = ".py"
    wording = interface.WORDING
    is_code = staticmethod(is_product)
    is_test_file = staticmethod(testfiles.is_test_file)
    steers_tests = staticmethod(guard.steers_tests)
    declared_names = staticmethod(interface.declared_names)
    replace = staticmethod(variants.apply_edits)
    test_names = staticmethod(generated.function_names)
    content_digest = staticmethod(generated.content_digest)
    without_tests = staticmethod(generated.without_tests)
    unchanged_tests = staticmethod(generated.unchanged_tests)
    fault_in_tests = staticmethod(generated.fault_in)
    witness = staticmethod(generated.witness)
    example_tests = staticmethod(examples.example_tests)

    def open(self, folder: Path, paths: Iterable[str], environment: Environment | None = None) -> Code:
        if environment is None:
            return PythonCode(folder, paths, ["src", "."], {})
        return PythonCode(folder, paths, environment.source_roots, environment.renamed_packages)

    def defined_names(self, source: str) -> set[str]:
        return bound_names(parse(source))


PYTHON: Language = Python()
