"""Reads a fleet file, and refuses at once what would otherwise fail at three in the morning."""

import difflib
import posixpath
import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from pydantic import SecretStr, ValidationError

from ..base.errors import InputError
from ..base.records import digest
from ..base.secrets import LIFTED, VARIABLE, has_literal_credentials, without_credentials
from ..base.settings import Options, parse_options
from ..base.text import decode_file
from ..history.identity import address_of
from ..models.choice import parse_choice
from .document import Table, read_document
from .durations import parse_duration
from .records import Entry, Fleet, Limits, Repository, Schedule

MAX_BYTES = 8 * 2**20
SHORTEST_INTERVAL = 10  # how often a worker asks for work
_TOP = ("name", "limits", "webhook", "defaults", "repositories")
_OWN = ("name", "url", "path", "project")
_SHARED = ("ref", "folder", "command", "schedule", "timezone", "tags")
_OPTIONS = tuple(
    name for name in Options.model_fields if name not in ("record", "branch")
)  # a fleet only reads
_MAY_HOLD_A_KEY = ("model", "models", "base_url", "agent_command")
_ALSO_CALLED = {"branch": "ref", "cron": "schedule", "repos": "repositories", "repo": "url", "tz": "timezone"}
_NAMED_CRONS = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *"}
_REMOTE = re.compile(r"(?i)(https?|ssh|git|git\+ssh)://.|[^/:\s]{2,}:(?!:|//)|\$\{")


def read_fleet(path: Path) -> Fleet:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    top = read_document(str(path), decode_file(str(path), data, MAX_BYTES))
    if not isinstance(top, Table):
        raise InputError(f"{path}: a fleet file is a table with `repositories:`, a list of URLs or tables.")
    _check_keys(top, [*_TOP, *(key for key in top if key.startswith("x_"))])  # x- holds YAML anchors
    defaults, listed = _table(top, "defaults"), top.get("repositories")
    _check_keys(defaults, [*_SHARED, *_OPTIONS])
    # An empty list retires a whole fleet, so it must be meant; a file that was cut short is not.
    if not isinstance(listed, list):
        raise InputError(
            f"{top.place_of('repositories')}: `repositories` must be a list. [] retires them all."
        )
    reader = _Reader(_name(top, _slug(path.stem) or "fleet", dots=False), path.resolve().parent, defaults)
    entries = _told_apart([reader.entry(_as_table(each, top)) for each in listed])
    webhook = _text(top, "webhook")
    if webhook and not re.match(r"https?://|\$\{", webhook):
        raise InputError(f"{top.place_of('webhook')}: webhook must be an http or https address.")
    return Fleet(
        name=reader.fleet,
        entries=entries,
        limits=_limits(_table(top, "limits")),
        webhook=SecretStr(webhook) if webhook else None,
        secrets=reader.secrets,
    )


class _Reader:
    def __init__(self, fleet: str, base: Path, defaults: Table) -> None:
        self.fleet, self._base, self._defaults = fleet, base, defaults
        self.secrets: dict[str, SecretStr] = {}

    def entry(self, own: Table) -> Entry:
        _check_keys(own, [*_OWN, *_SHARED, *_OPTIONS])
        table = own.over(self._defaults)
        url, folder, ref = self._source(own), _folder(table), _text(table, "ref")
        if ref and re.search(r"^[-/]|[\s~^:?*\[\\]|\.\.|@\{", ref):
            raise InputError(f"{table.place_of('ref')}: ref {ref!r} is not a branch, a tag or a commit.")
        if (command := (_text(table, "command") or "verify").lower()) not in ("verify", "implement"):
            raise InputError(f"{table.place_of('command')}: command is verify or implement.")
        last = re.split("[/:]", without_credentials(url).rstrip("/").removesuffix("/.git"))[-1]
        name = _name(own, _slug(f"{last.removesuffix('.git')}-{folder}"), dots=True)
        repository = Repository(
            name=name,
            url=self._without_token(url, name),
            ref=ref,
            folder=folder,
            project=_text(own, "project"),
            command="verify" if command == "verify" else "implement",
            options=self._options(own, name),
        )
        tags = [tag for each in (self._defaults, own) for tag in _tags(each)]
        return Entry(repository=repository, schedule=_schedule(table), tags=tags, place=own.place)

    def _source(self, own: Table) -> str:
        url, path = _text(own, "url"), _text(own, "path")
        if bool(url) == bool(path):
            cure = " `folder` names a sub-folder." if url else ""
            raise InputError(f"{own.place}: a repository needs either `url` or `path`.{cure}")
        source = url or path or ""
        if source.startswith("-") or not source.isprintable() or re.match(r"\w+::", source):
            raise InputError(f"{own.place}: this is not the address of a git repository.")
        if _REMOTE.match(source):
            if "?" in source:
                raise InputError(
                    f"{own.place}: git takes no query. Write a token as https://TOKEN@host/path."
                )
            return source
        if "://" in source.removeprefix("file://"):
            raise InputError(
                f"{own.place}: an address begins with https://, http://, ssh://, git:// or file://."
            )
        return self._absolute(source.removeprefix("file://"))

    def _without_token(self, url: str, name: str) -> str:
        if not has_literal_credentials(url):
            return url
        scheme, _, rest = url.partition("://")
        credentials, _, address = rest.rpartition("@")
        return f"{scheme}://{self._lift(credentials, name, address)}@{address}"

    def _options(self, own: Table, name: str) -> dict[str, Any]:
        def read(table: Table) -> Options:
            values = {key: table[key] for key in _OPTIONS if table.get(key) is not None}
            if isinstance(values.get("budget"), str):
                values["budget"] = values["budget"].removeprefix("$")
            for key, value in values.items():  # one by one, for the line; an error would quote a list
                if not isinstance(value, Table if key == "models" else str) and key in _MAY_HOLD_A_KEY:
                    kind = "a table of roles" if key == "models" else "text"
                    raise InputError(f"{table.place_of(key)}: {key} must be {kind}.")
                parse_options({key: value}, table.place_of(key))
            return parse_options(values, table.place)

        options = read(own).over(read(self._defaults))
        values = options.model_dump(exclude_none=True, exclude={"models"})
        place = own.over(self._defaults).place_of
        if options.model:
            values["model"] = self._model(options.model, options.endpoint, place("model"), name)
        if options.models:
            values["models"] = {
                role: self._model(each, options.endpoint, place("models"), name, role)
                for role, each in options.models.items()
            }
        if endpoint := options.endpoint:
            is_secret = has_literal_credentials(endpoint if "://" in endpoint else f"http://{endpoint}")
            values["base_url"] = self._lift(endpoint, name, "base_url") if is_secret else endpoint
        if options.agent_command:
            values["agent_command"] = self._lift(options.agent_command, name, "agent_command")
        if options.python and options.python.startswith((".", "~")):
            values["python"] = self._absolute(options.python)
        return values

    def _model(self, model: str, endpoint: str | None, place: str, *use: str) -> str:
        try:
            choice = parse_choice(model, None if VARIABLE.search(endpoint or "") else endpoint, {})
        except InputError as error:
            raise InputError(f"{place}: {error}".replace("--base-url", "base_url")) from None
        if choice.form == "command":  # its arguments may hold a key
            return f"command:{self._lift(choice.name, *use)}"
        return f"replay:{self._absolute(choice.name)}" if choice.form == "replay" else model

    def _lift(self, secret: str, *use: str) -> str:
        """Named for its use: its own hash would let it be guessed, and a number could change hands."""
        name = f"{LIFTED}{digest(self.fleet)[:8]}_{digest(use)[:12]}".upper()
        self.secrets[name] = SecretStr(secret)
        return f"${{{name}}}"

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(self._base / posixpath.expanduser(path))


def _told_apart(entries: list[Entry]) -> list[Entry]:
    """Two refs of one repository are two projects, each with its own history and evidence."""

    def origin(repository: Repository) -> str:
        address = address_of(without_credentials(repository.url), Path("/"))
        return "/".join(filter(None, [address, repository.folder]))

    refs = Counter(place for place, _ in {(origin(each.repository), each.repository.ref) for each in entries})
    names: dict[str, Entry] = {}
    projects: dict[str, Entry] = {}
    for entry in entries:
        own = entry.repository
        if first := names.get(own.name):
            raise InputError(f"{entry.place}: {first.place} is called {own.name} too. Give one a `name`.")
        if not own.project and own.ref and refs[origin(own)] > 1:
            own = own.model_copy(update={"project": f"{origin(own)}@{own.ref}"})
        names[own.name] = entry.model_copy(update={"repository": own})
        other = projects.setdefault(own.project, entry) if own.project else entry
        if (origin(other.repository), other.repository.ref) != (origin(own), own.ref):
            raise InputError(f"{entry.place}: {other.place} has the project {own.project} too.")
    return list(names.values())


def _schedule(table: Table) -> Schedule | None:
    text, place = " ".join((_text(table, "schedule") or "").split()), table.place_of("schedule")
    zone = _zone(_text(table, "timezone") or "UTC", table.place_of("timezone"))
    if text.lower() in ("", "none", "manual"):
        return None
    cron = _NAMED_CRONS.get(text.lower().removeprefix("@"), text)
    if len(cron.split()) >= 5 and not text.lower().startswith("every"):
        return Schedule(cron=cron, timezone=zone, text=text)
    try:
        seconds = parse_duration(text.lower().removeprefix("every"), place)
    except InputError:
        raise InputError(
            f'{place}: schedule {text!r} is neither five cron fields, such as "0 3 * * *", '
            "nor an interval, such as every 15m."
        ) from None
    if seconds < SHORTEST_INTERVAL:
        raise InputError(f"{place}: the shortest interval is {SHORTEST_INTERVAL} seconds.")
    return Schedule(seconds=seconds, timezone=zone, text=text)


def _zone(name: str, place: str) -> str:
    if found := _zones().get(name.lower().replace(" ", "_")):
        return found
    near = [each for key, each in _zones().items() if key.endswith(f"/{name.lower().replace(' ', '_')}")]
    near += difflib.get_close_matches(name, list(_zones().values()), n=1)
    cure = f"Did you mean {near[0]}?" if near else "Name one such as Europe/Oslo."
    raise InputError(f"{place}: there is no time zone {name!r}. {cure}")


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in {"UTC", *available_timezones()}}


def _limits(table: Table) -> Limits:
    _check_keys(table, Limits.model_fields)
    values = {key: text.removeprefix("$") for key in table if (text := _text(table, key))}
    try:
        return Limits.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        raise InputError(
            f"{table.place_of(key)}: {key} = {first['input']}: {first['msg'].lower()}."
        ) from None


def _folder(table: Table) -> str:
    folder = posixpath.normpath((_text(table, "folder") or ".").replace("\\", "/"))
    if folder.split("/")[0] in ("", "..", ".git"):
        raise InputError(f"{table.place_of('folder')}: folder must lie inside the repository.")
    return "" if folder == "." else folder


def _name(table: Table, default: str, *, dots: bool) -> str:
    name = _text(table, "name") or default
    if not re.fullmatch(r"\w[\w.-]{0,99}" if dots else r"\w[\w-]{0,99}", name):
        raise InputError(f"{table.place_of('name')}: a name has up to 100 of A-Z, a-z, 0-9, - and _.")
    return name


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text))[-100:].lstrip("-")


def _tags(table: Table) -> list[str]:
    tags = table.get("tags") or []
    tags = tags.split(",") if isinstance(tags, str) else tags
    if not (isinstance(tags, list) and all(isinstance(each, str) for each in tags)):
        raise InputError(f"{table.place_of('tags')}: tags must be a list of words.")
    return [each.strip() for each in tags if each.strip()]


def _as_table(item: object, top: Table) -> Table:
    if isinstance(item, Table):
        return item
    table = Table("", 0)
    table.place, table["url"] = top.place_of("repositories"), item
    return table


def _table(parent: Table, key: str) -> Table:
    if (value := parent.get(key)) is not None and not isinstance(value, Table):
        raise InputError(f"{parent.place_of(key)}: {key} must be a table of settings.")
    return Table("", 0) if value is None else value


def _text(table: Table, key: str) -> str | None:
    if not isinstance(value := table.get(key), str | None):
        raise InputError(f"{table.place_of(key)}: {key} must be a single value.")
    return value or None


def _check_keys(table: Table, known: Collection[str]) -> None:
    for key in (each for each in table if each not in known):
        near = difflib.get_close_matches(key, known, n=1) or [_ALSO_CALLED.get(key, "")]
        cure = f"Did you mean {near[0]}?" if near[0] in known else f"There are: {', '.join(known)}."
        shown = key if re.fullmatch(r"\w{1,30}", key) else "of that name"
        raise InputError(f"{table.place_of(key)}: there is no setting {shown} here. {cure}")
