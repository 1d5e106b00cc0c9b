"""When a handover was started, from its front matter or else its name."""

import re
from datetime import UTC, datetime

_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_T]((?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?)(?![0-9A-Za-z]))?(?!\d)")


def parse_time(text: str) -> tuple[int, bool] | None:
    """Seconds since 1970, and whether only a date was given. A time with no zone is UTC."""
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
    date, time = found.groups()
    return parse_time(f"{date}T{time[:2]}:{time[2:4]}:{time[4:] or '00'}" if time else date)
