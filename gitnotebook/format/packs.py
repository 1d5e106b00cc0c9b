"""A pack: old handovers in one text file, each word for word below a line that names it."""

import re
from collections.abc import Mapping

from gitnotebook.model.layout import HANDOVERS, name_of

FIRST_LINE = b"git quaderno archive, format 1\n"
_MARK = b"=== "
_INDENT = b"  "


def pack(files: Mapping[str, bytes]) -> bytes:
    """Each content ends with a line end. It is indented, or git would take a small pack for a renamed handover."""
    parts = (
        b"%b%b\n%b" % (_MARK, name_of(path).encode(), re.sub(rb"(?m)^(?=.)", _INDENT, content))
        for path, content in files.items()
    )
    return b"".join([FIRST_LINE, *parts])


def unpack(content: bytes) -> dict[str, bytes]:
    """The handovers by the paths that they had."""
    files = {}
    for part in (b"\n" + plain_lines(content).removesuffix(b"\n")).split(b"\n" + _MARK)[1:]:
        name, _, text = (part.replace(b"\n" + _INDENT, b"\n") + b"\n").partition(b"\n")
        files[f"{HANDOVERS}/{name.decode(errors='replace').strip().replace('/', '-')}"] = text
    return files


def plain_lines(content: bytes) -> bytes:
    """Without what a Windows checkout or editor adds."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    return content.replace(b"\r\n", b"\n") if b"\r" in content else content
