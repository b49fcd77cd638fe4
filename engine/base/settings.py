"""How a run is to be made. Flags beat variables, which beat the project's and then the user's settings."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, ValidationError, field_validator

from ..core.calls import ROLES, Budget, Role
from ..models.choice import default_model, may_come_from_repository, parse_choice
from ..spec.settings import SPEC_SETTINGS
from .errors import InputError
from .records import Record
from .text import decode

USER_SETTINGS = "settings.toml"
_PROJECT_SETTINGS = ("name", "specs", "spec", "install", "env", "data", "extras", "groups")
_DEFAULT_BUDGET = Budget()
_DEFAULT_MINUTES = 120
# A repository under verification is not trusted with the host, nor with the user's money.
# Gates are commands, but run in the sandbox.
_REPOSITORY_MAY_SET = {
    "model",
    "models",
    "budget",
    "budget_tokens",
    "budget_minutes",
    "max_iterations",
    "gates",
}


class Options(Record):
    """None means: as the next source of settings says."""

    model: str | None = None
    models: dict[Role, str] = {}
    base_url: SecretStr | None = None
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    budget_tokens: int | None = Field(default=None, ge=0)
    sandbox: Literal["auto", "linux", "docker", "none"] | None = None
    python: str | None = None
    concurrency: int | None = Field(default=None, ge=1, le=64)
    operator_mutants: bool | None = None
    max_iterations: int | None = Field(default=None, ge=1)
    agent_command: str | None = None
    budget_minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    gates: list[str] | None = None
    branch: str | None = None
    record: Path | None = None

    @field_validator("gates", mode="before")
    @classmethod
    def _commands(cls, value: object) -> object:
        commands = [value] if isinstance(value, str) else value
        for each in commands if isinstance(commands, list) else []:
            if isinstance(each, str) and (not each.strip() or "\0" in each):
                raise ValueError("a gate must be a shell command")
        return commands

    @property
    def agent_minutes(self) -> float:
        return self.budget_minutes or _DEFAULT_MINUTES

    @property
    def endpoint(self) -> str | None:
        return self.base_url.get_secret_value() if self.base_url else None

    @property
    def cap(self) -> Budget:
        return Budget(
            dollars=_DEFAULT_BUDGET.dollars if self.budget is None else self.budget,
            tokens=_DEFAULT_BUDGET.tokens if self.budget_tokens is None else self.budget_tokens,
        )

    @property
    def model_of_each_role(self) -> dict[Role, str]:
        return {role: self.models.get(role) or self.model or default_model(os.environ) for role in ROLES}

    @property
    def model_labels(self) -> dict[str, str]:
        """Safe to print and to store."""
        return {
            role: parse_choice(model, self.endpoint, os.environ).label
            for role, model in self.model_of_each_role.items()
        }

    def over(self, weaker: "Options") -> "Options":
        # A model named in a stronger source replaces the weaker one's models for single roles too.
        models = self.models if self.model else weaker.models | self.models
        return weaker.model_copy(update=self.model_dump(exclude_none=True) | {"models": models})


def parse_options(values: Mapping[str, object], source: str) -> Options:
    try:
        return Options.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"] if part != "[key]")
        if first["type"] != "extra_forbidden":
            raise InputError(f"{source}: {name} = {first['input']!r}: {first['msg'].lower()}.") from None
        if name in SPEC_SETTINGS:
            raise InputError(
                f'{source}: {name} is a setting of one spec. Put it under [spec."PATH"].'
            ) from None
        near = difflib.get_close_matches(name, [*Options.model_fields, *_PROJECT_SETTINGS], n=1)
        raise InputError(
            f"{source}: there is no setting {name}." + (f" Did you mean {near[0]}?" if near else "")
        ) from None


def refuse_unknown_settings(repository: Mapping[str, object]) -> None:
    rest = {name: value for name, value in repository.items() if name not in _PROJECT_SETTINGS}
    parse_options(rest, "the project's settings")


def resolve(flags: Options, repository: Mapping[str, object], home: Path) -> tuple[Options, list[str]]:
    """The options in force, and a note on each setting of the repository's that was not taken."""
    user = _user_settings(home)
    project, notes = _allowed(parse_options(repository, "the project's settings"), user)
    return flags.over(_environment().over(project.over(user))), notes


def _environment() -> Options:
    def variable(name: str) -> str | None:
        return os.environ.get(f"SPECLOOP_{name.upper()}") or None

    values: dict[str, object] = {name: variable(name) for name in Options.model_fields}
    values["models"] = {role: model for role in ROLES if (model := variable(f"{role}_model"))}
    return parse_options(values, "SPECLOOP_* variables")


def _user_settings(home: Path) -> Options:
    path = home / USER_SETTINGS
    try:
        return (
            parse_options(tomllib.loads(decode(path.read_bytes())), str(path))
            if path.is_file()
            else Options()
        )
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None


def _allowed(project: Options, user: Options) -> tuple[Options, list[str]]:
    values = project.model_dump(exclude_defaults=True)
    refused = set(values) - _REPOSITORY_MAY_SET
    if project.model and not may_come_from_repository(project.model):
        refused.add("model")
    if not all(map(may_come_from_repository, project.models.values())):
        refused.add("models")
    if (project.budget or 0) > user.cap.dollars:
        refused.add("budget")
    if (project.budget_tokens or 0) > user.cap.tokens:
        refused.add("budget_tokens")
    if (project.budget_minutes or 0) > user.agent_minutes:
        refused.add("budget_minutes")
    notes = [
        f"The project's settings may not choose this `{name}`, so it is ignored. Pass it as a flag."
        for name in sorted(refused)
    ]
    return Options.model_validate(
        {name: value for name, value in values.items() if name not in refused}
    ), notes
