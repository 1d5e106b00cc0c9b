"""The notebook's settings, with a default for everything."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitnotebook.errors import Finding
from gitnotebook.notebook.layout import FORMAT
from gitnotebook.notebook.patterns import PathPatterns


class Validator(NamedTuple):
    """`timeout` is in seconds, and 0 where the config gives none."""

    name: str
    run: str
    when: str
    blocks: str
    timeout: float
    line: int
    paths: PathPatterns

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Validator":
        raw = cls(*plain)
        return raw._replace(paths=PathPatterns.revive(raw.paths))


class Config(NamedTuple):
    format: int = FORMAT
    name: str = ""
    aliases: Sequence[str] = ()
    default_branch: str = ""
    install: str = ""
    policy: str = "commit"
    applies_to: str = "all"
    always_skills: Sequence[str] = ()
    exempt_authors: Sequence[str] = ()
    paths: PathPatterns = PathPatterns()
    exempt: PathPatterns = PathPatterns()
    validators: tuple[Validator, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Config":
        raw = cls(*plain)
        return raw._replace(
            paths=PathPatterns.revive(raw.paths),
            exempt=PathPatterns.revive(raw.exempt),
            validators=tuple(map(Validator.revive, raw.validators)),
            findings=tuple(map(Finding._make, raw.findings)),
        )
