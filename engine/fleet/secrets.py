"""Keeps tokens and keys out of parameters and messages: variables stand in until a run needs them."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from ..errors import InputError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
LIFTED = "SPECLOOP_SECRET_"
# A token may hold / and @, so all up to the last @ counts, unless the address begins with a host.
_CREDENTIALS = re.compile(r"(?<=://)(?![\w-]+\.[\w.-]+(?::\d+)?/).*(?=@)")


def has_literal_credentials(url: str) -> bool:
    """The user of an ssh address is no secret, nor is the user beside a password that is a variable."""
    if not (found := _CREDENTIALS.search(url)):
        return False
    user, colon, password = found[0].partition(":")
    if not colon and url.lower().startswith(("ssh://", "git+ssh://")):
        return False
    return not VARIABLE.fullmatch(password if colon else user)


def without_credentials(url: str) -> str:
    if url.lower().startswith(("ssh://", "git+ssh://")):
        return _CREDENTIALS.sub(lambda found: found[0].partition(":")[0], url)
    return re.sub(f"{_CREDENTIALS.pattern}@", "", url)


def credentials_in(url: str) -> tuple[str, str] | None:
    found = _CREDENTIALS.search(url) if url.lower().startswith(("http://", "https://")) else None
    user, _, password = found[0].partition(":") if found else ("", "", "")
    return (unquote(user), unquote(password)) if found else None


def block_name(variable: str) -> str:
    return variable.lower().replace("_", "-")


class Secrets:
    """Fills in variables, and remembers what it must then keep out of messages."""

    def __init__(self, look_up: Callable[[str], str | None]) -> None:
        self._look_up = look_up
        self._known: set[str] = set()

    def fill(self, text: str) -> str:
        """A command keeps its own variables, for its shell. Other secrets may mix text and variables."""
        filled = VARIABLE.sub(lambda found: self._value(found[1]), text)
        if "://" in text:
            filled = VARIABLE.sub(lambda found: self._value(found[1]), filled)
        if credentials := credentials_in(filled):
            self._known.add(credentials[1] or credentials[0])
        return filled

    def scrub(self, message: str) -> str:
        for secret in sorted(filter(None, self._known), key=len, reverse=True):
            message = message.replace(secret, "***")
        return message

    def _value(self, name: str) -> str:
        if not (value := (self._look_up(name) or "").strip()):
            raise InputError(
                f"{name} is not set where the run takes place, and Prefect has no Secret block named "
                f"{block_name(name)}."
            )
        self._known.add(value)
        return value
