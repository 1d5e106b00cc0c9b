"""A secret is known by its label, its place or its prefix, and much else only looks like one."""

import json
import re
import shlex

import pytest
from made_secrets import drawn, leaks

from gitnotebook.credentials import masked, secret_findings
from gitnotebook.format.escaping import escape_inline

VALUE = drawn(32)
HEX = drawn(40, "0123456789abcdef")
UUID = "-".join([HEX[:8], HEX[8:12], HEX[12:16], HEX[16:20], HEX[20:32]])
NAMES = """password Pwd DB_PASS PGPASSWORD adminPassword passphrase token client_secret SECRET_KEY_BASE AccountKey
    apikey x-api-key API_KEY_PROD githubToken2 spring.datasource.password STRIPE_KEY credentials _authToken
    basic_auth ftppass S3_KEY FB_PAGE_TOKEN"""
FORMS = [
    *("{0}={1}", "{0}      = {1}", "{0}\t=\t{1}", "{0}: {1}", "{0} := {1}", "{0} ?= {1}", '{0} <- "{1}"'),
    *('"{0}":"{1}"', "'{0}' => '{1}',", ":{0} => '{1}'", 'config["{0}"] = "{1}"', "{0} = b'{1}'", '{0} = """{1}"""'),
    *('{0}: str = "{1}"', 'var {0} string = "{1}"', 'const {0}: &str = "{1}";', "define('{0}', '{1}');"),
    *("<{0}>{1}</{0}>", "<{0}><![CDATA[{1}]]></{0}>", '<add key="{0}" value="{1}"/>', "- name: {0}\n  value: {1}"),
    *("<key>{0}</key>\n<string>{1}</string>", "run --{0} {1} -v", "run --{0}={1}", "Server=db;{0}={1};Timeout=5"),
    *("https://example.com/?{0}={1}&page=2", "**{0}:** `{1}`", "**{0}**: {1}.", "| {0} | {1} |", "{0}: >-\n  {1}"),
    *('#define {0} "{1}"', "ENV {0} {1}", "${{{0}:-{1}}}", "The {0} is {1}, for now", "{0}: “{1}”", "({0}={1})"),
]


def spellings(text):
    """Return a text as typed, and as Markdown and JSON hold it."""
    yield text
    yield escape_inline(text)
    yield re.sub(r"([\\_*\[\]<>~&|#!$])", r"\\\1", text)
    yield re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


@pytest.mark.parametrize("form", FORMS)
def test_a_random_value_is_found_after_any_name_in_any_syntax(form):
    for name in NAMES.split():
        assert masked(form.format(name, VALUE)) == form.format(name, "[masked]")
        for text in spellings(form.format(name, VALUE)):
            assert not leaks(masked(text), VALUE), text


@pytest.mark.parametrize(
    "prefix",
    [
        *("hvs.", "ya29.", "whsec_", "dckr_pat_", "GOCSPX-", "shpat_", "dop_v1_", "glptt-", "sk-proj-", "gsk_", "xai-"),
        *("lin_api_", "ntn_", "pplx-", "tskey-auth-", "sntrys_", "ATATT3", "PMAK-", "dp.st.dev.", "sq0atp-", "r8_"),
    ],
)
def test_a_token_is_known_by_its_prefix(prefix):
    for seed in range(20):
        body = drawn(48, seed=seed)
        for text in spellings(f"Try ({prefix}{body}), or\\n{prefix}{body}."):
            assert not leaks(masked(text), body), text


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ('password = "{}"', "Tr0ub4dor&3 and then, more; of (it)"),
        ('password = "{}"', "correct horse battery staple"),
        ("password: '{}' # old", "Open Sesame 2024!"),
        ('{{"password": "{}", "user": "me"}}', 'x7Kq\\"9 Lm2,{Zt'),
        ("DB_PASSWORD={} make", "x7!Kp;9q,(Lm2<Zt]w"),
        ("DB_PASSWORD={}", "Summer2024!"),
        ("password: {}", "SuperSecret123"),
        ("Server=db;Password={};User Id=me", "blue Moon 77!"),
        ("Driver=x;PWD={{{}}};UID=me", "x7;Kp=9q Lm2"),
        ("<password>{}</password>", "blue Moon 77!"),
        ("env 'PASSWORD={}' make", "blue Moon 77!"),
        ("mysql -u root -p'{}' app", "blue Moon 77!"),
        ("curl -u 'me:{}' example.com", "blue Moon 77!"),
        ("curl -u {}: example.com", VALUE),
        ("gh secret set DEPLOY --body {}", VALUE),
        ("SECRET_KEY = '{}'", "k#9(x!2v$q@7w&z)m^4=r_t+8b*j%5c-h1n6"),
        ("token={} next", f"{VALUE}.{drawn(9)}/{drawn(11)}+{drawn(5)}=="),
        ("Use {}.", f"ya29.a0{VALUE}.{drawn(20)}-_{drawn(7)}"),
        ("Use {}.", f"glpat-{VALUE}.01.{drawn(9)}"),
        ("Use {}.", f"sntrys_{VALUE}==_{drawn(43)}"),
        ("Use {}.", f"SG.{drawn(22)}.{drawn(43)}"),
        ("Use {}.", f"eyJ{VALUE}..{drawn(16)}.{drawn(50)}.{drawn(22)}"),
        ("Use {}.", f"eyJ{VALUE}=.eyJ{drawn(20)}==.{drawn(43)}="),
        ("Use {}.", f"123456789:AA{drawn(33)}"),
        ("token = '{}'", drawn(3000)),
        ("token={}", drawn(3000)),
        ('token = ("{}")', f'{VALUE}" +\n  "{drawn(20)}'),
        ("Authorization: Basic {}", drawn(18) + "=="),
        ("Authorization: Bearer {}", f"17|{VALUE}"),
        ("Cookie: theme=dark; sid={}; a=b", VALUE),
        ("postgres://me:{}@db.internal/app", "x7@Kp9qLm2"),
        ("postgres://me:{}@db/app", "x7Kq/p9qLm2"),
        ("postgres://me:{}@db.internal:5432/app?by=a@example.com", "x7@Kq/p9#qL?m2"),
        ("smtp://me@example.com:{}@mail.internal", "x7Kp9qLm2"),
        ("redis://:{}@cache", "x7Kp9qLm2"),
        ("https://{}@example.com/a.git", HEX),
        ("https://{}:x-oauth-basic@example.com/a.git", VALUE),
        ("client_secret: {}", UUID),
        ("token={}", f"{VALUE}.abc"),
        ('password = "{}"', "my_s3cret_pw_99"),
        ("password: {}", "Correct-Horse-Battery9"),
        ("password = {}", HEX[:12]),
        ("The password for staging is {}.", VALUE),
        ("API key (test): {}", VALUE),
        ("secret\u00a0=\u00a0{}", VALUE),
        ('tokens: ["{}"]', f'{VALUE}", "{drawn(25)}'),
        ('token = os.environ.get("T") or "{}"', VALUE),
    ],
)
def test_a_secret_is_masked_whole(form, secret):
    text = form.format(secret)
    assert masked(text).replace("\n", "") in (form.format("[masked]"), form.format("[masked]").replace("]:", "]"))
    quoted = [json.dumps(text), shlex.join(["sh", "-c", text])] if '"' not in secret else []
    for spelled in (*list(spellings(text))[:3], *quoted):
        assert not leaks(masked(spelled).replace("\\", ""), secret), spelled


@pytest.mark.parametrize("form", ["{0},{1}", "{1} {0}", "Id: {0}\nAnd the other: {1}", "s3://{0}:{1}@bucket"])
def test_the_secret_beside_an_aws_key_id_is_masked_too(form):
    key_id, secret = "AKIA" + drawn(16).upper(), f"{drawn(13)}/{drawn(7)}+{drawn(18)}"
    assert masked(form.format(key_id, secret)) == form.format("[masked]", "[masked]")


HARMLESS = f"""\
The password is SHA256-hashed before storage
The password is base64-encoded, and the token is HMAC-SHA256-signed
The password is PBKDF2WithHmacSHA256 hashed
Change the password to Argon2id-hashed storage
password: PBKDF2-HMAC-SHA512 with 600000 rounds
Password: bcrypt(cost=12)
password: min8chars/max64chars
Pin docker://alpine:3.19@sha256:0123abcd4567ef89
Pin docker://ghcr.io/acme/app:v2@sha256:{HEX}
Pin oci://redis:7-alpine@sha512:{HEX}
Use git+ssh://git@example.com:acme/app.git@v1.2.3
Use git+https://example.com:8443/acme/app.git@{HEX}
Open http://localhost:5173/@vite/client or http://[::1]:80/@fs or http://web:$PORT/@me
Clone https://x-access-token:${{GITHUB_TOKEN}}@example.com/a and https://first.lastname1984@example.com/a
Set api_key = config.providers.S3.apiKey
Set api_key = settings.OAUTH2_CLIENT_SECRET_V2
token = self._oauth2_client.fetch_token(scope="read:v2")
token := ctx.Value(jwtCtxKeyV2).(string)
secret = base64.b64decode(k8sSecret.data["tls"])
secret = process.env.AUTH0_CLIENT_SECRET ?? ""
password = hashedPassword2
password = request.form['password1']
password = user?.auth0Profile?.password
'password' => $request->input('password2'),
"password": "Must be at least 8 characters"
"password": "Passwort vergessen?"
password = "${{DB_PASSWORD_2}}"
password_hash = {HEX}
password_hasher = Argon2PasswordHasher
PASSWORD_MIN_LENGTH=12
PWD=/home/dev/project2 OLDPWD=/srv/App2/build
pass: test_upload_retries_on_5xx, first_pass=compile2wasm
token: Optional[OAuth2AccessToken] = None
secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:app-Ab3xZ9
secretName: tls-wildcard-2026-prod-v2
secret: projects/123456789012/secrets/db/versions/3
image: secret-service:{HEX} or example.com/acme/token:{HEX[:16]}
Pin docker://alpine:edge@blake3:0123abcd
passwd: 1:4.13+dfsg1-1
passwd: GHSA-x7k2-9qpw-4mvz
password: /^[A-Za-z0-9]{{8,}}$/
password: RFC2898DeriveBytes
docker login --password-stdin 2>/dev/null
print(f"password={{password!r}}")
goodKey = isInKnownHosts(host)
password = V1beta1SecretKeySelector
token_address = 0x{HEX}
next_page_token={VALUE}
cache_key = {HEX} and idempotency_key: {UUID} and public_key = {VALUE}
key: v1-deps-linux-x64-{HEX[:12]}
Import the GPG key: {HEX.upper()}
Signed with key {HEX.upper()}
auth: revert {HEX}
auth: {HEX}
Fix the token in {HEX}, and the secret {HEX}
- `src/api_key.py` {HEX}
- `config/SECRET_KEY` {HEX}
- `deploy/apikey` {HEX}
signing_key: ECDHE-RSA-AES128-GCM-SHA256
private_key: ~/.ssh/id_ed25519_work2
private_key = Ed25519PrivateKey.generate()
tokenizer = Qwen2.5-Coder-32B-Instruct-Q4_K_M
tokens: 128000/200000 max_tokens=4096
token: feature/PROJ-1234-rotate-oauth2-tokens
token: 2026-12-25-105111-retry-uploads-k3f9qa
api_key = "YOUR_API_KEY_GOES_HERE_123"
api_key: <your_api_key_v2_here>
Tokens start with ghp_ or hvs., as in ghp_{"x" * 36}
Call hf_hub_download_with_retries_v2 and npm_config_registry_url_for_ci2 and re_compile_all_patterns
Bearer OAuth2AuthenticationToken is the class
Authorization: Bearer $ACCESS_TOKEN_V2
Pass -DLIBFOO_USE_LLVM_UNWINDER=YES to cmake
Run mysql -h db --port=3306 -pass-through and docker run -p 8080:80 -u 1000:1000 curlimages/curl
password:\\n- [q:r7d2e6vb] Rotate it
密码 password: 使用SHA256加密后存储在数据库中
"""


@pytest.mark.parametrize("line", HARMLESS.splitlines())
def test_prose_code_and_references_raise_no_alarm_however_they_are_escaped(line):
    for text in spellings(line):
        assert not secret_findings("f", text), text


def test_a_colour_hides_no_secret():
    text = f"\x1b[1mtoken\x1b[0m=\x1b[31m{VALUE}\x1b[0m"
    for spelled in (text, text.replace("[", "\\["), json.dumps(text)):
        assert not leaks(masked(spelled), VALUE)


def test_the_mark_allows_an_escaped_line_too():
    assert not secret_findings("f", f"api\\_key={VALUE} \\<!-- quaderno:allow\\-secret -->")
