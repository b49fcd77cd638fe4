"""Catches a misspelt SPECLOOP_* variable, which would otherwise do nothing and say nothing."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

PREFIX = "SPECLOOP_"
_BESIDE_THE_OPTIONS = ("HOME", "API_KEY", "DOCKER_IMAGE", "DOCKER_NETWORK", "EXCHANGE")


def misspelt_variables(environ: Mapping[str, str]) -> Iterator[str]:
    """One that resembles none of ours may be a script's own."""
    others = [
        name
        for name in environ
        if name.upper().startswith(PREFIX) and name.removeprefix(PREFIX) not in _BESIDE_THE_OPTIONS
    ]
    if not others:
        return
    from ..engine.base.settings import ROLES, Options

    options = [name for name in Options.model_fields if name != "models"]
    known = [*_BESIDE_THE_OPTIONS, *map(str.upper, options), *(f"{role.upper()}_MODEL" for role in ROLES)]
    for name in sorted(others):
        near = get_close_matches(name.upper().removeprefix(PREFIX), known, 1, 0.75)
        if near and name != PREFIX + near[0]:
            yield f"{name} is not a setting, so it is ignored. Did you mean {PREFIX}{near[0]}?"
