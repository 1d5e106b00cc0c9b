"""A pack: old handovers in one text file, each word for word below a line that names it."""

import re
from collections.abc import Mapping

from gitnotebook.notebook.layout import HANDOVERS

FIRST_LINE = b"git quaderno archive, format 1\n"
_MARK = b"=== "


def pack(files: Mapping[str, bytes]) -> bytes:
    """Each content ends with a line end. A line that could pass for a name gets one more `=`."""
    parts = (
        b"%b%b\n%b" % (_MARK, path.removeprefix(HANDOVERS + "/").encode(), re.sub(rb"(?m)^(?====+ )", b"=", content))
        for path, content in files.items()
    )
    return b"".join([FIRST_LINE, *parts])


def unpack(content: bytes) -> dict[str, bytes]:
    """The handovers by the paths that they had."""
    files = {}
    for part in (b"\n" + plain_lines(content).removesuffix(b"\n")).split(b"\n" + _MARK)[1:]:
        name, _, text = (part + b"\n").partition(b"\n")
        unescaped = re.sub(rb"(?m)^=(?====+ )", b"", text) if _MARK in text else text
        files[f"{HANDOVERS}/{name.decode(errors='replace').strip().replace('/', '-')}"] = unescaped
    return files


def plain_lines(content: bytes) -> bytes:
    """Without what a Windows checkout or editor adds."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    return content.replace(b"\r\n", b"\n") if b"\r" in content else content
