"""Made-up secrets, put together at run time so that no scanner takes a test for a leak."""

import base64
import json
import random
import string
import textwrap

KEY = "PRIVATE" + " KEY"


def drawn(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{seed} {length}").choices(alphabet, k=length))


def key_body(size=1210, width=64, seed=0):
    """The last line is short."""
    return textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(size)).decode(), width)


def pem(body, title=KEY, headers=()):
    return [f"-----BEGIN {title}-----", *headers, *body, f"-----END {title}-----"]


def service_account(body):
    return json.dumps({"type": "service_account", "private_key": "\n".join([*pem(body), ""]), "region": "west"})


def leaks(text, *secrets):
    """The pieces of them that the text still holds."""
    pieces = (secret[at : at + 6] for secret in secrets for at in range(max(len(secret) - 6, 0) + 1))
    return [piece for piece in pieces if piece in text]
