"""The `specloop` command. Each command's module is imported only when it is asked for."""

import atexit
import gc
import io
import os
import sys
from difflib import get_close_matches

from cyclopts import App, CycloptsError, UnknownCommandError

from ..engine.errors import ExitStatus, SpecloopError
from .output import warn
from .variables import misspelt_variables

INTERRUPTED = 130
PIPE_CLOSED = 141
ALLOCATIONS_PER_COLLECTION = (
    50_000  # at Python's 700, a fifth of start-up goes on searching what imports made
)

# name: (module, summary). The function bears the command's name and returns the exit status.
COMMANDS = {
    "demo": ("demo", "Run the whole loop on a bundled example."),
    "init": ("init", "Show the specs, test links and targets that a repository has."),
    "verify": ("verify", "Write, validate and run tests for each requirement."),
    "implement": ("implement", "Verify, then drive an agent until the tests pass."),
    "explain": ("explain", "Show one requirement's evidence."),
    "requirements": ("requirements", "List the requirements of specs."),
    "check": ("check", "Offline gate: do the tests match today's spec?"),
    "baseline": ("baseline", "Accept today's findings, so that gates fail only on new ones."),
    "audit": ("audit", "Mutation-test the project's own tests."),
    "history": ("history", "Load a repository's git history."),
    "drift": ("history", "Show which requirements changed."),
    "lag": ("history", "Show which tests lag behind their requirements."),
    "ack": ("ack", "Accept a rewording, approve a test, or call a spec out of date."),
    "infer": ("infer", "Draft a spec from existing code."),
    "sql": ("sql", "Query the record."),
    "report": ("report", "Write the record as one HTML file."),
    "export": ("store", "Write a snapshot of the record."),
    "prune": ("store", "Remove old caches and artifacts."),
    "serve": ("fleet", "Run the Prefect UI and a fleet's schedules on this machine."),
    "deploy": ("fleet", "Register a fleet on a Prefect work pool."),
    "bench": ("bench", "Measure test quality on a set of tasks."),
    "doctor": ("doctor", "Check the model, the sandbox and the server."),
    "completion": ("completion", "Print a script for shell completion."),
}


def _version() -> str:
    from importlib.metadata import version

    return version("specloop")


def application() -> App:
    app = App(
        name="specloop",
        help="Keep code true to its written spec.",
        version=_version,
        result_action="return_value",
    )
    for order, (name, (module, summary)) in enumerate(COMMANDS.items()):
        app.command(f"{__package__}.{module}:{name}", name=name, help=summary, sort_key=order)
    return app


def _unknown_command(word: str) -> str:
    """The library's own message would import every command."""
    near = get_close_matches(word, COMMANDS, 1)
    return f"There is no command {word}. " + (f"Did you mean {near[0]}?" if near else "See specloop --help.")


def main(arguments: list[str] | None = None) -> int:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)  # nor is it searched once more on the way out
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A spec may be in a script that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    for complaint in misspelt_variables(os.environ):
        warn(complaint)
    try:
        status = application()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return int(status or ExitStatus.OK)
    except UnknownCommandError as error:
        warn(_unknown_command((error.unused_tokens or [""])[0]))
        return ExitStatus.BAD_INPUT
    except CycloptsError as error:
        warn(error)
        return ExitStatus.BAD_INPUT
    except SpecloopError as error:
        warn(error)
        return error.exit_status
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        warn("interrupted")
        return INTERRUPTED
