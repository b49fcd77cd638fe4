from concurrent.futures import ThreadPoolExecutor

from specloop.engine.core.sandbox import Installed, Job, Recipe
from specloop.engine.sandbox.store import keep_environment, temporary_folder


def test_an_environment_is_made_once_and_a_half_made_one_is_redone(write, tmp_path):
    write({"key/left-by-a-kill": ""}, tmp_path)
    found = []

    def make(folder):
        found.append(list(folder.iterdir()))
        return Installed(runtime_version="3", packages={})

    recipe = Recipe(key="", job=Job(argv=[]))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: keep_environment(tmp_path / "key", recipe, make), range(8)))
    assert found == [[]]
    assert results == [results[0]] * 8


def test_the_scratch_of_a_killed_run_is_cleared_and_a_live_one_is_not(write, tmp_path):
    with temporary_folder(tmp_path) as live:
        abandoned = write({"folder/x": ""}, tmp_path / "specloop-scratch-abandoned")
        with temporary_folder(tmp_path):
            assert (live.exists(), abandoned.exists()) == (True, False)
    assert not list(tmp_path.iterdir())
