"""Spare jsonschema's import, a sixth of a commit's cost, for a handover shaped like one that it has passed.

A shape keeps all that the schema can see: the keys, and how each string fares against every pattern and constant.
A test holds the schema to the keywords for which that is so.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from gitnotebook.resources import read_resource


def _given(schema: Any, keyword: str) -> Iterator[Any]:
    """Yield every value that a keyword has, at any depth of the schema."""
    if isinstance(schema, dict):
        if keyword in schema:
            yield schema[keyword]
        for inner in schema.values():
            yield from _given(inner, keyword)
    elif isinstance(schema, list):
        for inner in schema:
            yield from _given(inner, keyword)


@cache
def _tests_of_strings() -> tuple[list[str], list[object]]:
    schema = json.loads(read_resource("schemas/handover.schema.json"))
    constants = [*_given(schema, "const"), *(value for values in _given(schema, "enum") for value in values)]
    return sorted(set(_given(schema, "pattern"))), constants


def handover_shape(document: object) -> bytes:
    patterns, constants = _tests_of_strings()

    def shape(value: object) -> object:
        if isinstance(value, dict):
            return {key: shape(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return sorted({repr(shape(inner)) for inner in value})
        if isinstance(value, str) and value and value not in constants:
            return tuple(re.search(pattern, value) is not None for pattern in patterns)
        return value

    return ascii((patterns, shape(document))).encode()
