"""Set search up for a terminal, with a progress bar while text is embedded and warnings on standard error."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

import click

from gitnotebook.cli.shared.output import say, warn
from gitnotebook.search.settings import Settings

_WORTH_A_BAR = 100


def _with_bar(texts: Sequence[str]) -> Iterator[str]:
    is_quick = len(texts) < _WORTH_A_BAR
    with click.progressbar(texts, label="Reading for meaning", file=sys.stderr, hidden=is_quick) as bar:
        yield from bar


def search_settings(semantic: bool | None = None, model: str = "") -> Settings:
    return Settings(semantic, model, progress=_with_bar, announce=partial(say, to_stderr=True), tell=warn)
