"""Which code an audit mutates."""

import subprocess

import pytest
from specloop.engine.audit.project import Audit
from specloop.engine.base.errors import InputError
from specloop.engine.base.settings import Options
from specloop.engine.languages.python.language import PythonCode
from specloop.engine.languages.python.mutation.mutator import PythonMutator, holds_tests
from specloop.engine.sandbox.tree import list_files, snapshot


@pytest.fixture
def mutants(tmp_path):
    def choose(root, targets=(), excluded=(), since=None):
        audit = Audit.load(root, targets, excluded, since, Options(), tmp_path / "home", holds_tests)
        tree = snapshot(root, tmp_path / "trees")
        return audit.mutants(PythonMutator(PythonCode(tree.folder, list_files(tree), ["."], {})))

    return choose


def test_tests_migrations_and_excluded_files_are_left_alone(write, mutants):
    code = ["shop/cart.py", "shop/gen/a.py", "shop/order_pb2.py"]
    others = ["shop/tests.py", "shop/test/help.py", "shop/check_a.py", "shop/migrations/0001_a.py"]
    others += ["db/versions/1f_a.py", "db/script.py.mako", "manage.py"]
    settings = {"pytest.ini": "[pytest]\npython_files = check_*.py"}
    root = write(dict.fromkeys(code + others, "a = 1") | settings)
    assert [each.path for each in mutants(root)] == code
    assert [each.path for each in mutants(root, ["shop"], ["shop/gen/", "*_pb2.py"])] == ["shop/cart.py"]
    assert [each.path for each in mutants(root, others[3:4])] == others[3:4]
    with pytest.raises(InputError, match="--exclude shop/gem matches no file"):
        mutants(root, excluded=["shop/gem"])


def test_since_takes_the_functions_and_statements_that_changed(write, mutants):
    lib = "A = 1\nB = 2\nclass C:\n    def f(self):\n        a = 3\n        return 4\n    def g(self): return 5\n"
    root = write({"lib.py": lib})
    with pytest.raises(InputError, match="--since needs git"):
        mutants(root, since="HEAD")
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.invalid commit -m a"):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)
    assert not mutants(root, since="HEAD")
    write({"lib.py": "# moved\n" + lib.replace("2", "20").replace("4", "40"), "new.py": "D = 7"})
    changed = [each.after.strip() for each in mutants(root, since="HEAD")]
    assert changed == ["B = 21", "a = 4", "return 41", "D = 8"]
    with pytest.raises(InputError, match="knows no commit"):
        mutants(root, since="absent")
