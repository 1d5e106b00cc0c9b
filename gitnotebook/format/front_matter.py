"""Read and edit YAML front matter. Every value is read as a string, so `no`, `007` and `1e3` stay as typed."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, NoReturn

import yaml

from gitnotebook.errors import UnreadableError
from gitnotebook.model.layout import MAX_NESTING

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# A formatter that takes one of these for a number, a time or a constant may respell it. Ours are spelt as it would.
_NOT_PLAINLY_TEXT = (
    r"(?!true$|false$|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$)"
    r"(?i:[-+]?(?:[\d_.]+(?:e[-+]?\d+)?|0x[\da-f_]+|0[ob][\d_]+|\.inf|\.nan)|\d{4}-\d\d?-\d\d?(?:[t ].*)?"
    r"|true|false|null|~|=|<<|)"
)
_TO_ESCAPE = r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]'
_QUOTE_IT = "Put a value that starts with * & [ { or holds `: ` in single quotes, and indent with spaces."


class FrontMatter(NamedTuple):
    """This holds the parsed keys and where they stand.

    The fences are at lines `start` and `end - 1`. `spans` gives the lines of each key, counted from 0.
    """

    values: dict[str, Any]
    spans: dict[str, tuple[int, int]]
    start: int = 0
    end: int = 0
    # This is set where there is no front matter, and a new one would need a blank line below it.
    is_text_on_top: bool = False


def parse_front_matter(path: str, lines: Sequence[str]) -> FrontMatter:
    fences = _fences(lines)
    if not fences:
        return FrontMatter({}, {}, is_text_on_top=bool(lines and lines[0].strip()))
    start, end = fences
    source = "\n".join(lines[start + 1 : end]) + "\n"
    try:
        values, starts = _read_keys(path, yaml.parse(source, Loader=_LOADER), start + 1)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        line = min(start + 2 + (mark.line if mark else 0), end)
        raise UnreadableError(path, line, "front-matter", f"the front matter is not YAML: {cause}", _QUOTE_IT) from None
    spans = {}
    for (name, first), after in zip(starts.items(), [*list(starts.values())[1:], end], strict=False):
        while after - 1 > first and lines[after - 1].strip()[:1] in ("", "#"):
            after -= 1
        spans[name] = (first, max(after, first + 1))
    return FrontMatter(values, spans, start, end + 1)


def _fences(lines: Sequence[str]) -> tuple[int, int] | None:
    """Find the lines of the two fences.

    Front matter comes first, or after a title. There, and if it opens like Markdown, `---` is only a divider.
    """
    filled = [at for at, line in enumerate(lines) if line.strip()]
    after_title = bool(filled) and lines[filled[0]].strip() != "---"
    if after_title:
        del filled[0]
    start, *rest = filled or [0]
    if not rest or lines[start].strip() != "---":
        return None
    end = next((at for at in rest if lines[at].rstrip() in ("---", "...")), None)
    key, colon, _ = lines[rest[0]].partition(":")
    if after_title and not (colon and key.isidentifier() and key.islower()):
        return None
    if end is None or any(lines[at].startswith("## ") for at in range(start, end)):
        return None
    return start, end


def _read_keys(path: str, events: Iterator[Any], offset: int) -> tuple[dict[str, Any], dict[str, int]]:
    """Read the keys from the parser's events, so that an alias or a deep nest is refused before it is expanded."""

    def refuse(event: Any, problem: str, fix: str, rule: str = "front-matter") -> NoReturn:
        raise UnreadableError(path, offset + event.start_mark.line + 1, rule, problem, fix)

    def until_end() -> Iterator[Any]:
        return takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), events)

    def value_of(event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            return event.value
        if isinstance(event, yaml.AliasEvent):
            refuse(event, "YAML aliases are not allowed", _QUOTE_IT)
        if depth >= MAX_NESTING:
            refuse(event, f"the front matter is nested more than {MAX_NESTING} levels deep", "Flatten it.", "too-deep")
        inner = [value_of(child, depth + 1) for child in until_end()]
        is_list = isinstance(event, yaml.SequenceStartEvent)
        return inner if is_list else dict(zip(map(str, inner[::2]), inner[1::2], strict=True))

    values: dict[str, Any] = {}
    starts: dict[str, int] = {}
    top = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    if top and not isinstance(top, yaml.MappingStartEvent):
        refuse(top, "the front matter is not a list of keys", "Write `key: value` lines, with a space after the colon.")
    for key in until_end():
        name = str(value_of(key, 1)).lower()
        if name in values:
            refuse(key, f"`{name}` is given twice", "Keep one of them.")
        values[name], starts[name] = value_of(next(events), 1), offset + key.start_mark.line
    deque(events, maxlen=0)  # An error may still lie after the last key.
    return values, starts


class _StringDumper(yaml.SafeDumper):
    """This dumper keeps every value on one line, and indents and quotes as Prettier and mdformat do."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None
        if not data.isprintable():
            style = '"'
        elif not self.analyze_scalar(data).allow_block_plain or re.fullmatch(_NOT_PLAINLY_TEXT, data):
            style = "'" if "\\" in data or '"' in data else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        """Write a quoted string with few escapes. PyYAML would also escape an emoji, and mdformat would undo that."""

        def escaped(found: re.Match[str]) -> str:
            code = ord(found[0])
            return "\\" + self.ESCAPE_REPLACEMENTS.get(found[0], f"x{code:02X}" if code < 256 else f"u{code:04X}")

        self.write_indicator(f'"{re.sub(_TO_ESCAPE, escaped, text)}"', need_whitespace=True)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True


_StringDumper.add_representer(str, _StringDumper.represent_str)


def _dump(key: str, value: object) -> list[str]:
    text = yaml.dump({key: value}, Dumper=_StringDumper, allow_unicode=True, width=1 << 30, sort_keys=False)
    return text.removesuffix("\n").split("\n")


def front_matter_edits(front: FrontMatter, changes: Mapping[str, object]) -> list[tuple[int, int, list[str]]]:
    """Return the line replacements that set some keys, or remove those set to None, and leave the other lines alone."""
    if len(set(front.spans.values())) < len(front.spans) or not front.end:
        # There is no front matter yet, or it is a flow mapping with several keys on a line.
        merged = {**front.values, **changes}
        lines = [line for key, value in merged.items() if value is not None for line in _dump(key, value)]
        gap = [""] if front.is_text_on_top else []
        if not lines and not front.end:
            return []
        return [(front.start, front.end, ["---", *lines, "---", *gap])]
    edits = []
    for key, value in changes.items():
        if front.values.get(key) != value:
            start, end = front.spans.get(key, (front.end - 1, front.end - 1))
            edits.append((start, end, [] if value is None else _dump(key, value)))
    return edits
