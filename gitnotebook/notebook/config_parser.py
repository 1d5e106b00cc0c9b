"""Reading config.toml. A value of the wrong type falls back to its default here; the schema is what reports it."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from gitnotebook.errors import Finding, UnreadableError
from gitnotebook.notebook.config import SERVICE_NAME, Config, Service, Validator
from gitnotebook.notebook.decoding import decode
from gitnotebook.notebook.layout import FORMAT
from gitnotebook.notebook.note import as_strings
from gitnotebook.notebook.patterns import path_patterns
from gitnotebook.resources import read_resource

Keys = Sequence[str | int]


def parse_toml(path: str, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UnreadableError(path, 1, "too-deep", "the values are nested too deeply", "Flatten them.") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.search(r"line (\d+)", place)
        fix = """Write `key = "value"`, with straight quotes; a value with a backslash needs 'single' ones."""
        raise UnreadableError(
            path, int(line[1]) if line else text.rstrip().count("\n") + 1, "toml", f"this is not TOML: {cause}", fix
        ) from None


def parse_config(path: str, content: bytes) -> Config:
    text = decode(path, content)
    values = parse_toml(path, text)
    tables_named = (values.get(name) for name in ("project", "gate", "skills", "search"))
    project, gate, skills, search = (table if isinstance(table, dict) else {} for table in tables_named)

    def string(table: dict[str, Any], key: str, *choices: str) -> str:
        value = table.get(key)
        return value if isinstance(value, str) and (value in choices or not choices) else "".join(choices[:1])

    def validator(position: int, table: dict[str, Any]) -> Validator:
        timeout = table.get("timeout")
        return Validator(
            name=string(table, "name") or string(table, "run"),
            run=string(table, "run"),
            when=string(table, "when", "commit", "verify"),
            blocks=string(table, "blocks"),
            timeout=min(timeout, 86400) if isinstance(timeout, int | float) and timeout > 0 else 0,
            line=line_of(text, ("validator", position)),
            paths=path_patterns(as_strings(table.get("paths"))),
        )

    def service(table: dict[str, Any]) -> Service:
        restart, resume = string(table, "restart", "never", "on-failure"), string(table, "resume", "auto", "manual")
        return Service(string(table, "name"), string(table, "run"), string(table, "check"), restart, resume)

    def runnable(key: str) -> list[tuple[int, dict[str, Any]]]:
        tables = enumerate(values[key] if isinstance(values.get(key), list) else [])
        return [(at, table) for at, table in tables if isinstance(table, dict) and string(table, "run")]

    services = (service(table) for _, table in runnable("service"))
    schema = json.loads(read_resource("schemas/config.schema.json"))
    given_format = str(values.get("format"))
    return Config(
        format=int(given_format) if given_format.isdecimal() else FORMAT,
        name=string(project, "name"),
        aliases=as_strings(project.get("aliases")),
        default_branch=string(project, "default_branch"),
        install=string(project, "install"),
        policy=string(gate, "policy", "commit", "branch", "off"),
        applies_to=string(gate, "applies_to", "all", "agents"),
        semantic=search.get("semantic") is True,
        always_skills=as_strings(skills.get("always")),
        exempt_authors=as_strings(gate.get("exempt_authors")),
        paths=path_patterns(as_strings(gate.get("paths"))),
        exempt=path_patterns(as_strings(gate.get("exempt"))),
        validators=tuple(validator(at, table) for at, table in runnable("validator")),
        services=tuple({each.name: each for each in services if re.fullmatch(SERVICE_NAME, each.name)}.values()),
        findings=tuple(_unknown_keys(path, text, values, schema, ())),
    )


def _unknown_keys(path: str, text: str, value: object, schema: dict[str, Any], keys: Keys) -> Iterator[Finding]:
    if isinstance(value, list) and "items" in schema:
        for position, element in enumerate(value):
            yield from _unknown_keys(path, text, element, schema["items"], (*keys, position))
    known = schema.get("properties")
    if not isinstance(value, dict) or not known:
        return
    for key, inner in value.items():
        if key in known:
            yield from _unknown_keys(path, text, inner, known[key], (*keys, key))
            continue
        from difflib import get_close_matches

        meant = get_close_matches(key.lower(), known, n=1)
        fix = f"Did you mean `{meant[0]}`?" if meant else f"The keys here are: {', '.join(known)}."
        problem = f"`{dotted((*keys, key))}` is not a setting, and is ignored"
        yield Finding(path, line_of(text, (*keys, key)), "unknown-key", problem, fix, "warning")


def dotted(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


def line_of(text: str, keys: Keys) -> int:
    """Where a key is written. No TOML library keeps positions, so each key is looked for after the one before."""
    position = 0
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        if isinstance(key, str):
            pattern = re.compile(rf"""^[ \t\[]*(?:[\w.]+\.)?["']?{re.escape(key)}["']?[ \t]*[=\].]""", re.MULTILINE)
            places = [found.start() for found in pattern.finditer(text, position)]
            wanted = following if isinstance(following, int) and following < len(places) else 0
            position = places[wanted] if places else position
    return text.count("\n", 0, position) + 1
