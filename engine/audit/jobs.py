"""The two kinds of sandbox job: the survey, and a batch of mutants."""

import json
import signal
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..base.records import digest
from ..core.header import GENERATED_FOLDER
from ..core.sandbox import Completed, Job, Limits, SandboxError
from ..languages.python.codebase import Codebase
from ..languages.python.runner import Runner
from .records import CannotScore, Method, Result, Survey

Order = dict[str, Any]
Run = dict[str, Any]

SURVEY_SECONDS = 3600
BATCH_SECONDS = 7 * 24 * 3600  # a backstop: the driver times each test
# A process that multiprocessing starts by `spawn` or `forkserver` imports this file again.
_ENTRY = b"if __name__ == '__main__':\n    from specloop_inside.audit.inside.driver import main\n    main()\n"
_DJANGO_HINT = (
    " pytest runs Django's tests only with pytest-django, which specloop installs once pytest.ini has"
    " `DJANGO_SETTINGS_MODULE = YOUR.settings`. Add `python_files = tests.py test_*.py` there too."
)
_IN_NEW_PROCESSES = "so each mutant gets a new process and the whole suite, which is slow"


@cache
def _driver_files() -> dict[str, bytes]:
    engine = Path(__file__).parents[1]
    sources = [*engine.glob("audit/inside/*.py"), *engine.glob("languages/python/inside/*.py")]
    return {"run.py": _ENTRY} | {
        f"specloop_inside/{path.relative_to(engine).as_posix()}": path.read_bytes() for path in sources
    }


class Jobs:
    def __init__(
        self,
        runner: Runner,
        code: Codebase,
        paths: Sequence[str],
        tests: Sequence[str],
        test_files: Mapping[str, str],
    ) -> None:
        self._runner = runner
        self._code = code
        self._paths = paths
        self._tests = sorted(set(tests))
        self._overlay: dict[str, bytes | None] = {path: text.encode() for path, text in test_files.items()}

    @cached_property
    def key(self) -> str:
        """Covers all that a result depends on, but the mutant and the project's files."""
        environment = self._runner.environment.model_dump(
            include={"digest", "source_roots", "renamed_packages", "install_files", "build_files"}
        )
        return digest(environment, _driver_files(), self._tests, self._overlay)

    def survey(self) -> Survey:
        """Only a plain run in a new process can show that the project's tests are at fault."""
        notes, without_addopts = [], False
        run, done = self._try_survey("fork", without_addopts)
        if run["outcome"] == "uncollected" and "unrecognized arguments" in done.output:
            notes, without_addopts = ["pytest's addopts name an absent plugin, so they are left out."], True
            run, done = self._try_survey("fork", without_addopts)
        method: Method = "fork"
        flaky = [run["test"]] if run["outcome"] == "failed" else []
        if flaky:
            run, done = self._try_survey(method, without_addopts)
        if run["outcome"] != "passed":
            flaky = []
            cause = f"{run['test']} fails when it is traced" if run.get("test") else "pytest cannot be forked"
            cause = "pytest itself imports the project" if run["outcome"] == "loaded_by_pytest" else cause
            method, notes = "fresh", [*notes, f"{cause}, {_IN_NEW_PROCESSES}."]
            run, done = self._try_survey(method, without_addopts)
        packages = {name.lower() for name in self._runner.environment.packages}
        hint = _DJANGO_HINT if "django" in packages and "pytest-django" not in packages else ""
        _require_clean(run, done.output, hint)
        found = json.loads(done.outputs["survey.json"])
        if hazard := found.pop("hazard", None):
            method = "whole"
            notes.append(f"Importing the tests {hazard}, so each mutant gets a whole run, which is slow.")
        survey = Survey(method=method, without_addopts=without_addopts, notes=notes, flaky=flaky, **found)
        surveyed = {name for test in survey.tests for name in (test.id, test.id.partition("[")[0])}
        if absent := [test for test in self._tests if test not in surveyed]:
            raise CannotScore(f"pytest finds no test {absent[0]}.")
        return survey

    def batch(self, survey: Survey, method: Method, orders: list[Order]) -> list[Run]:
        plan = {
            "flaky": survey.flaky,
            "method": method,
            "without_addopts": survey.without_addopts,
            "imported_early": survey.imported_early,
            "surveyed": [test.model_dump() for test in survey.tests],
            "collection": (survey.collection_cpu, survey.collection_wall),
            "orders": [order | {"number": number} for number, order in enumerate(orders)],
        }
        return self._execute(plan, BATCH_SECONDS)[0]

    def _try_survey(self, method: Method, without_addopts: bool) -> tuple[Run, Completed]:
        runs, done = self._execute({"method": method, "without_addopts": without_addopts}, SURVEY_SECONDS)
        return runs[0], done

    @cached_property
    def _shared_plan(self) -> dict[str, Any]:
        code = self._code
        sources = ((code.folder / path).read_bytes() for path in code.paths if path.endswith(".py"))
        laid_over = (content or b"" for content in self._overlay.values())
        has_generated = any(path.startswith(f"{GENERATED_FOLDER}/") for path in [*code.paths, *self._overlay])
        return {
            "tests": self._tests,
            "also_collect": [GENERATED_FOLDER] if has_generated else [],
            "targets": list(self._paths),
            "modules": {code.import_name(path): path for path in self._paths},
            "hypothesis": "hypothesis" in self._runner.environment.packages
            and any(
                b"import hypothesis" in each or b"from hypothesis" in each for each in (*laid_over, *sources)
            ),
            "memory_bytes": Limits().memory_mb << 20,
        }

    def _execute(self, plan: dict[str, Any], seconds: float) -> tuple[list[Run], Completed]:
        done = self._runner.execute(
            Job(
                argv=["sh", "-c", 'exec python "$SPECLOOP_EXCHANGE/run.py"'],
                overlay=self._overlay,
                inputs=_driver_files() | {"plan.json": json.dumps(self._shared_plan | plan).encode()},
                outputs=["results.jsonl", "survey.json"],
                env={"PYTHONHASHSEED": "0"},
                limits=Limits(seconds=seconds),
            )
        )
        try:
            runs = [json.loads(line) for line in done.outputs.get("results.jsonl", b"").splitlines()]
        except ValueError as error:
            raise SandboxError("the sandbox's report on the mutants is damaged") from error
        if not runs:
            why = f"it took over {seconds:.0f} s" if done.timed_out else done.output.strip()[-800:]
            raise SandboxError(f"pytest gave no result in the sandbox: {why}")
        return runs, done


def _require_clean(run: Run, output: str, hint: str) -> None:
    if run["outcome"] == "broken":
        raise SandboxError(f"the run of the tests broke down: {run['why']}")
    if run["outcome"] == "uncollected" and "error" not in output.lower():
        raise CannotScore(f"pytest finds no tests, so there is nothing to kill a mutant.{hint}")
    if run["outcome"] == "uncollected":
        raise CannotScore(f"pytest does not start: {output.strip()[-800:]}")
    if run["outcome"] != "passed":
        raise CannotScore(f"The tests must pass before any mutant is tried, but {describe(run)}.{hint}")
    if run["impostors"]:
        raise CannotScore(f"The tests do not run the project's code: {run['impostors'][0]}.")
    if not run["tests_passed"]:
        raise CannotScore("Every test is skipped or expected to fail, so there is nothing to kill a mutant.")


def describe(run: Run) -> str:
    result = result_of(run)
    return f"{result.test} fails: {result.why}" if result.test else result.why


def result_of(run: Run | None) -> Result:
    run = run or {"outcome": "broken", "why": "the sandbox gave no result"}
    test, why = run.get("test"), run.get("why", "")
    match run["outcome"]:
        case "passed":
            return Result(status="survived")
        case "failed":
            return Result(status="killed", test=test, why=why)
        case "looped":
            return Result(status="timeout", test=test, why="it used up its processor time")
        case "blocked":
            return Result(status="timeout", test=test, why="it waited too long", settled=False)
        case "unimportable":
            return Result(status="error", test=test, why=f"an import fails: {why}")
        case "uncollected":
            return Result(status="error", why="pytest collects no test")
        case "memory":
            return Result(status="error", test=test, why="it ran out of memory")
        case "unsteady":
            return Result(status="error", test=test, why="the test failed once, then passed", settled=False)
        case "crashed":
            why = why or f"the process ended with status {run['code']}"
            return Result(status="error", test=test, why=why, settled=run.get("code") != -signal.SIGKILL)
    return Result(status="error", why=why, settled=False)
