"""A digest in CURRENT_STATE.md's header tells a rendering from a file that someone has edited."""

import re

from gitnotebook.model.ids import digest

_SEAL = r"(?m)^<!-- digest of the text below: ([0-9a-f]+) -->[ \t]*$"


def words_digest(text: str) -> str:
    # Editors and formatters change white space without being asked.
    return digest(" ".join(text.split()), 16)


def seal_line(body: str) -> str:
    return f"<!-- digest of the text below: {words_digest(body)} -->"


def named_digest(text: str) -> str:
    found = re.search(_SEAL, text)
    return found[1] if found else ""


def named_digests(text: str) -> list[str]:
    """Return every digest that the text names. There are several where a union merge has fused two renderings."""
    return re.findall(_SEAL, text)


def is_fused(text: str) -> bool:
    return len(named_digests(text)) > 1


def is_sealed(text: str) -> bool:
    found = re.search(_SEAL, text)
    return found is not None and found[1] == words_digest(text[found.end() :])


def resealing(text: str) -> tuple[int, int, list[str]]:
    """Return the line edit that makes the text match its digest."""
    found = re.search(_SEAL, text)
    if not found:
        return 0, 0, [seal_line(text)]
    line = text.count("\n", 0, found.start())
    return line, line + 1, [seal_line(text[found.end() :])]
