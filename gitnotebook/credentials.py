"""Credentials in notebook text. The notebook gets pushed, and agents paste tokens."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from gitnotebook.errors import Finding

ALLOW_MARK = "quaderno:allow-secret"
MASK = "[masked]"
SECRET_FIX = f"Take it out, and revoke it if it was ever pushed. If it is no secret, put {ALLOW_MARK} on its line."

_START = r"(?<![A-Za-z0-9])"
_U = r"\\?_"  # Markdown may have escaped the underscore
_ASSIGNED = r"[\"'`*]{0,2} {0,2}[:=][\"'`* ]{0,4}"
_VALUE = r"[^\s\"'`,;()<>{}\[\]]"
# What each kind is called, text that the lower-cased input must hold, and its pattern. Group 1, if any, is the value.
_KINDS = (
    (
        "a private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,40}-----(?:\s+[A-Za-z0-9+/=]{16,})*",
    ),
    ("an AWS access key", ("akia", "asia"), _START + r"A[KS]IA[0-9A-Z]{16}\b"),
    ("a GitHub token", ("ghp", "gho", "ghu", "ghs", "ghr"), _START + rf"gh[pousr]{_U}[A-Za-z0-9]{{20,}}"),
    ("a GitHub token", ("github",), rf"github{_U}pat{_U}[A-Za-z0-9_]{{20,}}"),
    ("a GitLab token", ("glpat-", "gldt-", "glrt-"), _START + r"gl(?:pat|dt|rt)-[\w-]{20,}"),
    ("a Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-[0-9][\w-]{10,}"),
    ("a Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/(T\w+/B\w+/\w{16,})"),
    ("a Stripe key", ("k_live", "k_test", "\\_live"), _START + rf"[sr]k{_U}(?:live|test){_U}[A-Za-z0-9]{{16,}}"),
    ("an API key", ("sk-",), r"(?<![\w-])sk-(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,}"),
    ("a Google API key", ("aiza",), _START + r"AIza[\w-]{35}"),
    ("a registry token", ("npm_", "hf_", "\\_"), _START + rf"(?:npm|hf){_U}[A-Za-z0-9]{{30,}}"),
    ("a registry token", ("pypi-",), r"pypi-Ag[\w-]{40,}"),
    ("a JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    ("a password in a URL", ("://",), r"://[^\s:/@]{0,100}:([^\s/@]{3,200})@"),
    (
        "an authorization header",
        ("bearer", "authorization"),
        r"(?:\b[Bb]earer|(?i:authorization: *\w+)) +([\w.~+/=-]{16,})",
    ),
    (
        "a password",
        ("pass", "pwd"),
        rf"(?i:(?:passw(?:or)?d|_pass|_pwd){_ASSIGNED}|password is "
        rf"|--pass(?:word)?[ =]['\"]?)({_VALUE}{{10,}})(?![(\[])",
    ),
    ("a password", ("mysql",), rf"\bmysql\w* [^\n]{{0,200}}? -p({_VALUE}{{6,}})"),
    ("a password", ("curl",), rf"(?:\s-u|--user)[ =]?['\"]?[\w.@-]{{1,100}}:({_VALUE}{{6,}})"),
    (
        "a token or key",
        ("secret", "token", "key"),
        rf"(?i:(?:secret|token|(?:api|access|secret|private)\\?[_ -]?key){_ASSIGNED}|--(?:token|api-key) ['\"]?)"
        rf"({_VALUE}{{16,}})(?![(\[])",
    ),
)
# A variable, a blank to fill in, a commit hash, a UUID, one of our ids, a date, a path or a URL.
_HARMLESS = (
    r"[$%<{*\[].*|(?i:.*(?:xxxx|\*\*\*|\.\.\.|…).*|pass(?:word|wd)?|pwd|secret|token)"
    r"|[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(?:q:)?[0-9a-z][0-9][0-9a-z]{6}|\d{4}-\d\d-\d\d.*|[~.]{0,2}/[a-z0-9_./-]*|\w+://.*|[\w/-]+\.[a-z]{2,5}(?::\d+)?"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    allowed = _allowed_lines(text)
    for kind, signs, pattern in _KINDS:
        # Compiling all the patterns would cost more than a hook's whole job.
        for found in re.finditer(pattern, text) if any(sign in lowered for sign in signs) else ():
            start, end = found.span(found.lastindex or 0)
            is_allowed = bisect(allowed, start) % 2
            if not is_allowed and (not found.lastindex or _is_credible(kind, found)):
                yield Secret(kind, start, end)


def _allowed_lines(text: str) -> list[int]:
    """Where each line that carries the mark starts and ends."""
    if "allow-secret" not in text:
        return []
    return [place for line in re.finditer(r"(?m)^.*quaderno: ?allow-secret.*", text) for place in line.span()]


def _is_credible(kind: str, found: re.Match[str]) -> bool:
    """For the kinds that are known only by what stands beside them."""
    value = found[1].rstrip(".")
    if re.fullmatch(r"[0-9a-fA-F-]{32,}", value) and len(set(value)) > 4 and _takes_no_hash(kind, found):
        return True
    if re.fullmatch(_HARMLESS, value):
        return False
    if kind == "a password in a URL":
        return not found[0].startswith(f"://{value}:")  # postgres:postgres is a default, and no secret
    is_words = re.fullmatch(r"[a-z]+\d*(?:[-_./][a-z]*\d*)+", value) is not None
    return not is_words and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _takes_no_hash(kind: str, found: re.Match[str]) -> bool:
    """A commit hash or a UUID may follow "the token:" in a sentence. After `api_key`, or an `=`, it is the secret."""
    label = found.string[max(found.start() - 1, 0) : found.start(1)].lower()
    return kind != "a token or key" or re.match(r"""[^_\w"'-]?(?:secret|token)[`*]*:""", label) is None


def masked(text: str) -> str:
    """The text without its secrets, and with the same number of lines."""
    pieces, position = [], 0
    for _, start, end in sorted(find_secrets(text), key=lambda secret: secret.start):
        if start >= position:
            pieces += [text[position:start], MASK, "\n" * text.count("\n", start, end)]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def masked_bytes(content: bytes) -> bytes:
    return masked(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def secret_findings(path: str, text: str) -> list[Finding]:
    """One for each line. None repeats the value."""
    secrets = list(find_secrets(text))
    line_ends = [found.start() for found in re.finditer("\n", text)] if secrets else []
    kinds = {bisect(line_ends, secret.start) + 1: secret.kind for secret in reversed(secrets)}
    return [Finding(path, line, "secret", f"this line holds {kinds[line]}", SECRET_FIX) for line in sorted(kinds)]
