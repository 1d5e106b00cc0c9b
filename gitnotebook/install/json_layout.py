"""Writing changed JSON. What has not changed keeps its text, and the rest is laid out as Prettier would."""

import json
import re
from typing import Any, NamedTuple

_WIDTH = 80
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Old(NamedTuple):
    """A value as the file has it."""

    value: Any
    text: str
    follows_blank_line: bool = False


def relaid(text: str, data: Any) -> str:
    """Write the data as JSON, keeping the given text of each value that has not changed."""
    indent = re.search(r"(?m)^[ \t]+(?=\")", text)
    old = _Old(json.loads(text), text.strip()) if text.strip() else None
    return _laid_out(data, old, "", indent[0] if indent else "  ", _WIDTH)


def laid_out_at(value: Any, margin: str, indent: str, label: int = 0) -> str:
    """Write a new value that starts on a line with a margin, after a label of some length."""
    return _laid_out(value, None, margin, indent, _WIDTH - len(margin) - label)


def _members(parent: _Old) -> list[tuple[str, _Old]]:
    """List an object's members with their keys, or an array's with empty keys."""
    text, members = parent.text, []

    def after_gap(at: int) -> int:
        gap = _GAP.match(text, at)
        return gap.end() if gap else at

    end = 1
    while (start := after_gap(end)) < len(text) - 1:
        follows_blank_line = text.count("\n", end, start) > 1
        key = ""
        if isinstance(parent.value, dict):
            key, end = _DECODER.raw_decode(text, start)
            start = after_gap(end)
        value, end = _DECODER.raw_decode(text, start)
        members.append((key, _Old(value, text[start:end], follows_blank_line)))
    return members


def _paired(value: dict[str, Any] | list[Any], old: _Old | None) -> list[tuple[str, Any, _Old | None]]:
    """List each member's label, its value, and what the file had in its place."""
    earlier = _members(old) if old and type(old.value) is type(value) else []
    if isinstance(value, dict):
        by_key = dict(earlier)
        return [(f"{json.dumps(key, ensure_ascii=False)}: ", inner, by_key.get(key)) for key, inner in value.items()]
    by_value = {repr(member.value): member for _, member in earlier}
    return [("", inner, by_value.get(repr(inner))) for inner in value]


def _laid_out(value: Any, old: _Old | None, margin: str, indent: str, room: int) -> str:
    """Write one value. `room` is what is left of the line on which it starts."""
    if old and old.value == value:
        # A new comma after a list or an object can push its line over the width.
        no_longer_fits = isinstance(value, dict | list) and len(old.text) == room + 1
        if not no_longer_fits:
            return old.text
    if not isinstance(value, dict | list) or not value:
        return json.dumps(value, ensure_ascii=False)
    members, inner_margin = _paired(value, old), margin + indent
    texts = []
    lines: list[str] = []
    for place, (label, inner, was) in enumerate(members, start=1):
        comma = "," if place < len(members) else ""
        texts.append(_laid_out(inner, was, inner_margin, indent, _WIDTH - len(inner_margin + label + comma)))
        if was and was.follows_blank_line and lines:
            lines.append("")
        lines.append(inner_margin + label + texts[-1] + comma)
    if isinstance(value, dict):
        return "\n".join(["{", *lines, margin + "}"])
    on_one_line = f"[{', '.join(texts)}]"
    is_table = len(value) > 1 and all(isinstance(inner, dict | list) and len(inner) > 1 for inner in value)
    if len(on_one_line) <= room and "\n" not in on_one_line and not is_table:
        return on_one_line
    return "\n".join(["[", *lines, margin + "]"])
