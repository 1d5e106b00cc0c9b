"""Find the files and the commands that a record's text names, so that it can arrive without a trigger."""

import re

_SPAN = r"`([^`\n]{1,200})`"
_PATH = (
    r"(?<![\w/.@:~$*-])(?:\./)?((?:[\w.@+-]+/)*(?:[\w.@+-]*\.[A-Za-z]\w{0,9}|[A-Z]\w*file)|(?:[\w.@+-]+/)+)(?![\w/(*-])"
)
_MOST_NAMED = 30


def paths_named_in(text: str) -> list[str]:
    """List whatever has the form of a relative path: a name with an extension, or a folder with its slash."""
    return list(dict.fromkeys(re.findall(_PATH, text[:20_000])))[:_MOST_NAMED]


def code_in(text: str) -> list[str]:
    return re.findall(_SPAN, text[:20_000])
