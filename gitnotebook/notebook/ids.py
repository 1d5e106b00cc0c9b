"""Identifiers. The derivations are part of the format: see docs/format.md."""

import hashlib
import os

# No i, l, o or u, which are misread, or spell words.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def _spell(data: bytes, length: int) -> str:
    # The second character is always a digit, so that no id is also a word.
    return "".join(_ALPHABET[byte % (10 if position == 1 else 32)] for position, byte in enumerate(data[:length]))


def random_id(length: int = 8) -> str:
    return _spell(os.urandom(length), length)


def derived_id(*parts: str, length: int = 8) -> str:
    return _spell(hashlib.sha256("\n".join(parts).encode(errors="surrogateescape")).digest(), length)


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:length]
