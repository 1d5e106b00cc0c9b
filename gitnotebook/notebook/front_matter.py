"""YAML front matter. Every value is read as a string, so `no`, `007` and `1e3` stay as typed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from gitnotebook.errors import UnreadableError
from gitnotebook.notebook.layout import MAX_NESTING

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_QUOTE_IT = "Put a value that starts with * & [ { or holds `: ` in single quotes, and indent with spaces."


class FrontMatter(NamedTuple):
    """The fences are at lines `start` and `end - 1`. `spans` gives the lines of each key, counted from 0."""

    values: dict[str, Any]
    spans: dict[str, tuple[int, int]]
    start: int = 0
    end: int = 0


def parse_front_matter(path: str, lines: Sequence[str]) -> FrontMatter:
    fences = _fences(lines)
    if not fences:
        return FrontMatter({}, {})
    start, end = fences
    source = "\n".join(lines[start + 1 : end]) + "\n"
    try:
        _refuse_bombs(path, source, start + 2)
        node = yaml.compose(source, Loader=_LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        line = min(start + 2 + (mark.line if mark else 0), end)
        raise UnreadableError(path, line, "front-matter", f"the front matter is not YAML: {cause}", _QUOTE_IT) from None
    pairs = node.value if node else []
    if node and not isinstance(node, yaml.MappingNode):
        fix = "Write one `key: value` on each line, with a space after the colon."
        raise UnreadableError(path, start + 2, "front-matter", "the front matter is not a list of keys", fix)
    values: dict[str, Any] = {}
    spans = {}
    for key, value in pairs:
        name, first = str(_plain(key)).lower(), start + 1 + key.start_mark.line
        if name in values:
            raise UnreadableError(path, first + 1, "front-matter", f"`{name}` is given twice", "Keep one of them.")
        values[name] = _plain(value)
        spans[name] = (first, max(first + 1, start + 1 + value.end_mark.line + bool(value.end_mark.column)))
    return FrontMatter(values, spans, start, end + 1)


def _fences(lines: Sequence[str]) -> tuple[int, int] | None:
    """Front matter comes first, or after a title. There, and if it opens like Markdown, `---` is only a divider."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    after_title = bool(filled) and lines[filled[0]].strip() != "---"
    start, *rest = filled[after_title:] or [0]
    if not rest or lines[start].strip() != "---":
        return None
    end = next((at for at in rest if lines[at].rstrip() in ("---", "...")), None)
    key, colon, _ = lines[rest[0]].partition(":")
    if after_title and not (colon and key.isidentifier() and key.islower()):
        return None
    if end is None or any(lines[at].startswith("## ") for at in range(start, end)):
        return None
    return start, end


def _refuse_bombs(path: str, source: str, first_line: int) -> None:
    depth = 0
    for event in yaml.parse(source, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        line = first_line + (event.start_mark.line if event.start_mark else 0)
        if isinstance(event, yaml.AliasEvent):
            raise UnreadableError(path, line, "front-matter", "YAML aliases are not allowed", _QUOTE_IT)
        if depth > MAX_NESTING:
            problem = f"the front matter is nested more than {MAX_NESTING} levels deep"
            raise UnreadableError(path, line, "too-deep", problem, "Flatten it.")


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(_plain(key)): _plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_plain(value) for value in node.value]
    return node.value


class _StringDumper(yaml.SafeDumper):
    """Quotes only what YAML's syntax demands, and keeps every value on one line."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=None if data.isprintable() else '"')


_StringDumper.add_representer(str, _StringDumper.represent_str)


def _dump(key: str, value: object) -> list[str]:
    style = None if isinstance(value, list) else False
    text = yaml.dump({key: value}, Dumper=_StringDumper, allow_unicode=True, width=1 << 30, default_flow_style=style)
    return text.removesuffix("\n").split("\n")


def front_matter_edits(front: FrontMatter, changes: Mapping[str, object]) -> list[tuple[int, int, list[str]]]:
    """The line replacements that set some keys, or remove those set to None, and leave the other lines alone."""
    if len(set(front.spans.values())) < len(front.spans) or not front.end:
        # No front matter yet, or a flow mapping with several keys on a line.
        merged = {**front.values, **changes}
        lines = [line for key, value in merged.items() if value is not None for line in _dump(key, value)]
        return [(front.start, front.end, ["---", *lines, "---"])] if lines or front.end else []
    edits = []
    for key, value in changes.items():
        if front.values.get(key) != value:
            start, end = front.spans.get(key, (front.end - 1, front.end - 1))
            edits.append((start, end, [] if value is None else _dump(key, value)))
    return edits
