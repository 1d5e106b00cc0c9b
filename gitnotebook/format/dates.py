"""Read times as they are written: in front matter, in a file's name, or after `--since`."""

import re
import time
from datetime import UTC, datetime

from gitnotebook.errors import UsageError

_SECONDS = {"hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400, "year": 365 * 86400}
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_T]((?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?)(?![0-9A-Za-z]))?(?!\d)")


def parse_time(text: str) -> tuple[int, bool] | None:
    """Return seconds since 1970, and whether only a date was given. A time with no zone is UTC."""
    text = re.sub(r"(?i)\s{0,9}(?:UTC|GMT|Z)$", "Z", text.strip())
    is_bare = re.fullmatch(r"\d{4}-\d\d-\d\d", text) is not None
    try:
        moment = datetime.fromisoformat(text + "T23:59:59" if is_bare else text)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), is_bare
    except (ValueError, OverflowError):
        return None


def time_in_name(name: str) -> tuple[int, bool] | None:
    found = _NAME.match(name)
    if not found:
        return None
    date, clock = found.groups()
    return parse_time(f"{date}T{clock[:2]}:{clock[2:4]}:{clock[4:] or '00'}" if clock else date)


def parse_since(typed: str) -> float:
    text = typed.strip().lower()
    midnight = time.time() // 86400 * 86400
    if text == "today":
        return midnight
    if text == "yesterday":
        return midnight - 86400
    if span := re.fullmatch(r"(\d{1,6})[ .]*([a-z]+?)s?(?:[ .]+ago)?", text):
        for unit, seconds in _SECONDS.items():
            if unit.startswith(span[2]):
                return time.time() - int(span[1]) * seconds
    if moment := parse_time(typed):
        seconds, is_bare_date = moment
        # A bare date is read as its last second, but here it counts from its first.
        return seconds - 86399 if is_bare_date else seconds
    raise UsageError(f"{typed} is not a date", "Give one such as 2026-12-01, yesterday or '2 weeks ago'.")
