"""Lengths of time as people write them."""

import re

from ..base.errors import InputError

_UNITS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600}
_UNITS |= {"days": 24 * 3600, "weeks": 7 * 24 * 3600}
_PART = r"(\d{1,6}(?:\.\d+)?)?\s*([a-z]+)\s*"


def parse_duration(text: str, source: str) -> float:
    """In seconds: 90s, 1h30m, 2 days, hour."""
    rest, total = text.strip().lower(), 0.0
    while part := re.match(_PART, rest):
        unit = next((seconds for name, seconds in _UNITS.items() if name.startswith(part[2])), None)
        if unit is None:
            break
        total, rest = total + float(part[1] or 1) * unit, rest[part.end() :]
        if not rest:
            return total
    raise InputError(f"{source}: {text!r} is not a length of time, such as 90s, 15m, 12h, 30d or 8w.")
