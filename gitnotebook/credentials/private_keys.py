"""Find private keys in any layout.

Quotes, line numbers, diff marks and log prefixes may stand between a key's lines, and no list of them would be whole.
So a key is a chain of base64 runs with no prose between them, which a BEGIN line, an END line or its own first bytes
show to be private. Either end may have been cut off.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from gitnotebook.credentials.plain import PlainText, Secret
from gitnotebook.credentials.values import JUDGED, is_hash_or_uuid, is_random

_KIND = "a private key"
_LONGEST_GAP = 400
_BASE64 = r"[A-Za-z0-9+/]"
_TITLE = r"(?:\s[A-Z0-9]{1,12}){1,5}+(?: ?-{1,5})?"
_PIECE = (
    rf"(?P<begin>(?:-{{1,5}} ?)?BEGIN{_TITLE}|PuTTY-User-Key-File-\d|Private-Lines:)"
    rf"|(?P<end>(?:-{{1,5}} ?)?END{_TITLE}|Private-MAC: ?[0-9a-f]*)"
    rf"|(?P<run>{_BASE64}{{16,}}+=*)"
)
# PKCS #8, PKCS #1, elliptic-curve and OpenSSH keys start like this, and so does a PEM file that is itself in base64.
_FIRST_BYTES = (
    r"MII...IBA(?:DANBgkqhkiG9w0B|AK[BC])|M(?:HcCAQEEI|IG.AgEAMB|IGkAgEBBD|C4CAQAwBQYDK2V)|b3BlbnNzaC1rZXktdjE"
    r"|LS0tLS1CRUdJTi.{0,16}(?:UFJJVkFU|BSSVZBVE|QUklWQVRF)"
)
_SIGNS = ("private", "ibadanbgkqhkig9w0b", "ibaak", "caqeei", "ageamb", "agebbd", "caqawbq", "b3blbnnzac1", "ls0tls1c")
_HEADER = r"(?:Comment|Version|Subject|Charset|Proc-Type|DEK-Info|Encryption|Key-Derivation): [^\n\v]*"
_PROSE = r"[^\W\d_]{2}[,.]? [^\W\d_]++[,.]? [^\W\d_]{2}|[^\W\x00-\x7f]{2}"
_WORD = r"[+/]*(?:(?:[A-Z]?[a-z]+|[A-Z]+|\d+)(?:/[a-z]+)*)?"

_Piece = re.Match[str]


def private_keys(plain: PlainText) -> Iterator[Secret]:
    if plain.holds('"kty', "?kty"):
        for found in re.finditer(r"""["”](?:d|p|q|dp|dq|qi|k)["”]\s*+:\s*+["”]([\w-]{20,}+=*)""", plain.text):
            yield Secret(_KIND, *found.span(1))
    if not plain.holds(*_SIGNS):
        return
    for chain in _chains(plain.text):
        runs = [piece for piece in chain if piece["run"]]
        if runs and (_is_private(chain[0]) or _is_private(chain[-1])):
            yield from _spans(plain.text, chain)


def _is_private(piece: _Piece) -> bool:
    if not piece["run"]:
        return re.search(r"PRIVATE\sKEY|^PuTTY|^Private-", piece[0]) is not None
    start = piece[0][:JUDGED].lstrip("+")
    return re.match(_FIRST_BYTES, start) is not None


def _is_key_material(run: str) -> bool:
    """Tell whether a run of base64 could be part of a key.

    A long run needs only to be no path and no digest, because a key may have stretches of zeros.
    """
    if is_hash_or_uuid(run):
        return False
    return (len(run) >= 56 and run.count("/") < 6) or is_random(run.replace("/", "").replace("+", ""), 14)


def _is_prose(gap: str) -> bool:
    return re.search(_PROSE, re.sub(_HEADER, "", gap)) is not None


def _is_full_line(piece: _Piece) -> bool:
    return 60 <= len(piece["run"] or "") <= 78


def _chains(text: str) -> Iterator[list[_Piece]]:
    chain: list[_Piece] = []
    for piece in re.finditer(_PIECE, text):
        if piece["run"] and not _is_key_material(piece[0]) and not _is_private(piece):
            continue
        if chain and not _continues(text, chain, piece):
            yield chain
            chain = []
        chain.append(piece)
    if chain:
        yield chain


def _continues(text: str, chain: list[_Piece], piece: _Piece) -> bool:
    last = chain[-1]
    if piece["begin"] or last["end"] or piece.start() - last.end() > _LONGEST_GAP:
        return False
    if piece["run"] and _is_private(piece) and not _is_private(chain[0]):
        return False
    gap = text[last.end() : piece.start()]
    if not _is_prose(gap):
        return True
    # A log may put a sentence before each line.
    if piece["end"]:
        return any(map(_is_full_line, chain[-2:]))
    return _is_full_line(piece) or (len(chain) > 1 and _shape(gap) == _shape(text[chain[-2].end() : last.start()]))


def _spans(text: str, chain: list[_Piece]) -> Iterator[Secret]:
    """Yield one span for the whole key, unless there is prose inside it, which stays."""
    start = _start_of(text, chain[0])
    gap = ""
    for before, piece in pairwise(chain):
        earlier_gap, gap = gap, text[before.end() : piece.start()]
        if _is_prose(gap):
            yield Secret(_KIND, start, before.end())
            if piece["end"]:
                yield from _short_line(text, before, earlier_gap)
            start = piece.start()
    yield Secret(_KIND, start, chain[-1].end())
    if chain[-1]["run"]:
        yield from _short_line(text, chain[-1], gap or "\n")


def _start_of(text: str, first: _Piece) -> int:
    """Return where a key starts. A cut at the top may have left the end of a line before its first piece."""
    if first["begin"] or _is_private(first):
        return first.start()
    rest = re.compile(rf"({_BASE64}+)\s{{1,2}}\Z").search(text, max(first.start() - 24, 0), first.start())
    return rest.start() if rest and not re.fullmatch(_WORD, rest[1]) else first.start()


def _short_line(text: str, last: _Piece, usual_gap: str) -> Iterator[Secret]:
    """Find a key's last line. It is too short to look random, but it follows the same marks as the lines before it."""
    if last[0].endswith("="):
        return
    usual = _shape(usual_gap)
    for piece in re.compile(rf"{_BASE64}+=*").finditer(text, last.end(), last.end() + len(usual_gap) + 80):
        gap = text[last.end() : piece.start()]
        is_padded = piece[0].endswith("=") and len(piece[0].removeprefix("+")) % 4 == 0 and len(gap) < 8
        if (is_padded or _shape(gap) == usual) and not re.fullmatch(_WORD, piece[0]):
            yield Secret(_KIND, piece.start() if _is_prose(gap) else last.start(), piece.end())
            return


def _shape(gap: str) -> str:
    return re.sub(r"[\d +]", "", gap)
