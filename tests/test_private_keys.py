import base64
import json

import pytest
from made_secrets import KEY, drawn, key_body, leaks, pem

from gitnotebook.credentials import masked, secret_findings


def each(form):
    return lambda lines: "\n".join(form.format(line, number) for number, line in enumerate(lines, start=8))


LAYOUTS = {
    "plain": "\n".join,
    "crlf": "\r\n".join,
    "json": lambda lines: json.dumps("\n".join(lines)),
    "json with crlf": lambda lines: json.dumps("\r\n".join(lines)),
    "json in json": lambda lines: json.dumps(json.dumps("\n".join(lines))),
    "json with more escapes": lambda lines: "\\n".join(lines).replace("/", "\\/").replace("+", "\\u002B"),
    "json list": json.dumps,
    "spaces": " ".join,
    "nothing between": "".join,
    "html": "<br>".join,
    "entities": "&#10;".join,
    "concatenated": each('    "{0}\\n" +'),
    "appended": each('key.append("{0}");'),
    "echoed": each("echo '{0}' >> key.pem"),
    "yaml": each("    {0}"),
    "quote": each("> {0}"),
    "comment": each("# {0}"),
    "numbered": each("{1:6}\t{0}"),
    "arrows": each("{1:6}→{0}"),
    "grep": each("deploy/key.pem:{1}:{0}"),
    "added": each("+{0}"),
    "removed": each("-{0}"),
    "table": each("| {1} | `{0}` |"),
    "spaced out": each("{0}\n"),
    "log": each("2026-03-01T10:00:{1:02}Z INFO the next line is {0}"),
    "coloured": each("\x1b[32m{0}\x1b[0m"),
}
ENCRYPTED = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + drawn(32, "0123456789ABCDEF"), ""]
KINDS = {
    "pkcs8": pem,
    "encrypted": lambda body: pem(body, f"RSA {KEY}", ENCRYPTED),
    "openssh": lambda body: pem(body, f"OPENSSH {KEY}"),
    "pgp": lambda body: pem([*body, "=k3Jd"], f"PGP {KEY} BLOCK", ["Comment: made up for a test", ""]),
    "putty": lambda body: [
        *("PuTTY-User-Key" + "-File-3: ssh-rsa", "Encryption: none", "Comment: made up for a test", "Public-Lines: 2"),
        *(
            *key_body(90, seed=99),
            f"Private-Lines: {len(body)}",
            *body,
            "Private-MAC: " + drawn(64, "0123456789abcdef"),
        ),
    ],
    "no end": lambda body: pem(body)[:-1],
    "cut in a line": lambda body: pem([*body[:-2], body[-2][:11]])[:-1],
    "no beginning": lambda body: pem(body)[3:],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_key_is_masked_whole_in_any_layout(kind):
    for name, layout in LAYOUTS.items():
        for seed, (size, width) in enumerate([(1204, 64), (1206, 64), (400, 70), (346, 76)]):
            body = key_body(size, width, seed)
            text = f"Before it.\n{layout(KINDS[kind](body))}\nAfter that we went home."
            safe = masked(text)
            assert not leaks(safe, *body), name
            assert safe.startswith("Before it.\n"), name
            assert safe.endswith("\nAfter that we went home."), name
            assert safe.count("\n") == text.count("\n"), name
            assert not secret_findings("f", safe), name


def test_a_key_is_known_by_its_first_bytes_or_when_encoded_again():
    body = ["MIIEvQ" + "IBADANBgkqhkiG9w0BAQEFAASC" + drawn(32), *key_body()]
    assert masked("\n".join(body)).strip() == "[masked]"
    for kind in ("", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "):
        assert masked(base64.b64encode("\n".join(pem(body, kind + KEY)).encode()).decode()) == "[masked]"
    assert masked(json.dumps({"kty": "EC", "d": drawn(43)})) == '{"kty": "EC", "d": "[masked]"}'


@pytest.mark.parametrize(
    "text",
    [
        f"The file must start with -----BEGIN {KEY}-----\n\nOtherwise the loader fails.",
        f"It starts with `-----BEGIN RSA {KEY}-----` and it ends with `-----END RSA {KEY}-----`.",
        f"-----BEGIN {KEY}-----\n...\n-----END {KEY}-----",
        f"-----BEGIN {KEY}-----\nAbstractSingletonProxyFactoryBean cannot read it",
        f"We look for -----BEGIN {KEY}----- since the build {drawn(24)}.",
        f"-----BEGIN {KEY}----- {drawn(40, '0123456789abcdef')}",
        "A private certificate:\n" + "\n".join(pem(key_body(), "CERTIFICATE")),
        "Not the private one:\n" + "\n".join(pem(key_body(), "PUBLIC KEY")),
    ],
)
def test_a_mention_or_a_public_key_is_left_alone(text):
    assert masked(text) == text


def test_what_stands_between_two_keys_stays():
    key, certificate = "\n".join(pem(key_body())), "\n".join(pem(key_body(seed=1), "CERTIFICATE"))
    safe = masked(f"-----BEGIN {KEY}----- is how it starts.\n{key}\nThen\n{certificate}\n{key}")
    assert "is how it starts.\n[masked]" in safe
    assert f"Then\n{certificate}\n[masked]" in safe
