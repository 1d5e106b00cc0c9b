"""Both error rates of the search for secrets: python benchmarks/secret_rates.py [--show] [SOURCE...]

A SOURCE is one of:
  a repository     its commit messages, which should raise no alarm
  FILE.jsonl       lines of {"text", "secret"}, where each secret should be masked whole
  any other file   text, perhaps gzipped, which should raise no alarm

With --made N, it also makes up N random values of each common alphabet and length, each after a random label.
"""

import argparse
import base64
import gzip
import json
import random
import string
import subprocess
import uuid
from collections import Counter
from pathlib import Path

from gitnotebook.credentials import masked, secret_findings

# So much of a secret in one piece counts as a leak.
PIECE = 6
# A notebook's files are short, and a sign in one must not count for a whole corpus.
LINES_AT_ONCE = 200
TOKEN_NAMES = ["token", "client_secret", "apiKey", "SECRET_KEY_BASE", "AccountKey", "x-auth-token", "STRIPE_KEY"]
PASSWORD_NAMES = ["password", "DB_PASS", "Pwd", "adminPassword", "spring.datasource.password"]
FORMS = ["{0}={1}", '{0}   = "{1}"', "{0}: {1}", "'{0}' => '{1}',", '{0} := "{1}"', "<{0}>{1}</{0}>", "run --{0} {1}"]


def text_of(path):
    if path.is_dir():
        return subprocess.run(["git", "-C", path, "log", "--format=%B"], capture_output=True, check=True).stdout
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def alarms(path, show):
    lines = [line for line in text_of(path).decode(errors="replace").split("\n") if line.strip()]
    raised = 0
    for start in range(0, len(lines), LINES_AT_ONCE):
        for finding in secret_findings("", "\n".join(lines[start : start + LINES_AT_ONCE])):
            raised += 1
            if show:
                print(f"  {finding.problem}: {lines[start + finding.line - 1].strip()[:200]}")
    print(f"{path}: alarms on {raised} of {len(lines):,} lines")


def outcome(text, secret):
    safe = masked(text)
    if safe == text:
        return "missed"
    # What the rest of the text also says, such as a service's name, is no leak.
    around = text.replace(secret, "\n")
    pieces = (secret[at : at + PIECE] for at in range(max(len(secret) - PIECE, 0) + 1))
    return "in part" if any(piece in safe and piece not in around for piece in pieces) else "whole"


def recall(title, samples, show):
    counts = Counter()
    for text, secret in samples:
        result = outcome(text, secret)
        counts[result] += 1
        if show and result != "whole":
            print(f"  {result}: {masked(text)[:200]!r}")
    shares = (f"{name} {counts[name]} ({counts[name] / counts.total():.1%})" for name in ("whole", "in part", "missed"))
    print(f"{title}: of {counts.total()} secrets, {', '.join(shares)}")


def made_up(number, seed, show):
    chance = random.Random(seed)
    letters = string.ascii_letters + string.digits

    def drawn(alphabet, length):
        return lambda: "".join(chance.choices(alphabet, k=length))

    makers = [
        ("16 letters and digits", TOKEN_NAMES, drawn(letters, 16)),
        ("32 letters and digits", TOKEN_NAMES, drawn(letters, 32)),
        ("24 small letters", TOKEN_NAMES, drawn(string.ascii_lowercase, 24)),
        ("32 hexadecimal digits", TOKEN_NAMES, drawn("0123456789abcdef", 32)),
        ("32 bytes in base64", TOKEN_NAMES, lambda: base64.b64encode(chance.randbytes(32)).decode()),
        ("a UUID", TOKEN_NAMES[1:], lambda: str(uuid.UUID(bytes=chance.randbytes(16), version=4))),
        ("a password of 12 letters and digits", PASSWORD_NAMES, drawn(letters, 12)),
        ("a password of 16 with marks", PASSWORD_NAMES, drawn(letters + "!@#$%^&*()-_=+", 16)),
        ("a key of 50 with marks", TOKEN_NAMES, drawn(string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50)),
    ]
    for title, names, make in makers:
        values = [make() for _ in range(number)]
        recall(title, [(chance.choice(FORMS).format(chance.choice(names), value), value) for value in values], show)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", metavar="SOURCE", nargs="*", type=Path)
    parser.add_argument("--made", type=int, default=0, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each alarm and each miss")
    options = parser.parse_args()
    for path in options.sources:
        if path.suffix == ".jsonl":
            records = map(json.loads, path.read_text().splitlines())
            recall(path, [(record["text"], record["secret"]) for record in records], options.show)
        else:
            alarms(path, options.show)
    if options.made:
        made_up(options.made, options.seed, options.show)


if __name__ == "__main__":
    main()
