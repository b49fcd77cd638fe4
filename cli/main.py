"""The `specloop` command. Each command's module is imported only when it is asked for."""

from cyclopts import App, CycloptsError

from ..engine.errors import ExitStatus, SpecloopError
from .output import warn

INTERRUPTED = 130

# name: (module, summary). The function bears the command's name and returns the exit status.
COMMANDS = {
    "demo": ("demo", "Run the whole loop on a bundled example."),
    "verify": ("verify", "Write, validate and run tests for each requirement."),
    "implement": ("verify", "Verify, then drive an agent until the tests pass."),
    "requirements": ("requirements", "List the requirements of specs."),
    "check": ("check", "Offline gate: do the tests match today's spec?"),
    "history": ("history", "Load a repository's git history."),
    "drift": ("history", "Show which requirements changed."),
    "lag": ("history", "Show which tests lag behind their requirements."),
    "ack": ("history", "Accept a rewording: its tests still hold."),
    "sql": ("sql", "Query the record."),
}


def _version() -> str:
    from importlib.metadata import version

    return version("specloop")


def main(arguments: list[str] | None = None) -> int:
    app = App(
        name="specloop",
        help="Keep code true to its written spec.",
        version=_version,
        result_action="return_value",
    )
    for order, (name, (module, summary)) in enumerate(COMMANDS.items()):
        app.command(f"{__package__}.{module}:{name}", name=name, help=summary, sort_key=order)
    try:
        return int(app(arguments, exit_on_error=False) or ExitStatus.OK)
    except CycloptsError:
        return ExitStatus.BAD_INPUT
    except SpecloopError as error:
        warn(error)
        return error.exit_status
    except KeyboardInterrupt:
        warn("interrupted")
        return INTERRUPTED
