"""Finding credentials in text, by the name in front of a value and by the value's form."""

from __future__ import annotations

import re
from collections.abc import Callable

from testbed.config.redact_urls import GONE

# Takes a secret's name and its value, and returns what is to stand in the value's place.
Replacer = Callable[[str, str], str]

_PASSWORD = re.compile(r"(?i)(passw(or)?d|passphrase|(?-i:_PASS)|_pwd|secret)$")
_TOKEN = re.compile(
    r"(?i)(token|credentials?|authorization|cookie"
    r"|(api|access|secret|private|auth|license)[._-]?key)$"
)
# Names that are as often those of a sort key, a file or a setting.
_AMBIGUOUS = re.compile(r"(?i)(^|[._-])(key|sig|signature|auth|jwt)$")
# Keys by which data is ordered or found, and those that anyone may know.
_HARMLESS_KEY = re.compile(
    r"(?i)(^|[._-])(sort|primary|partition|foreign|cache|hash|shard|routing|public)[._-]key$"
)
# Short names that stand for a credential in a URL's query.
_IN_URLS = re.compile(r"(?i)pass|pwd|code|key|sig|signature|auth|jwt")
# In their URLs, a user alone is only an account's name.
_LOGINS = ("ssh", "git", "git+ssh", "sftp", "ftp", "rsync", "docker")
# A switch, a value that is gone already, a variable or a placeholder.
_NO_VALUE = re.compile(
    r"(?i:true|false|yes|no|none|null)"
    rf"|(\w+ )?({GONE}(-\d+)?|\$[A-Z_][A-Z0-9_]*|\$[({{].*|\{{\w+\}})"
)
_NUMBER = re.compile(r"\d{1,5}(\.\d+)?[a-zµ]{0,2}")
_FILE_OR_FIELD = re.compile(
    r"[.~]*/.*|.*\.(pem|key|crt|der|pub|txt|json)|[\d.]{1,5}[a-zA-Z]*(,[\d.]{1,5}[a-zA-Z]*)?"
    r"|[a-z]+:\d+"
)

# It ends before white space, a quote or an escaped one, and the punctuation that closes a command.
_VALUE = r"""(?:[^\s"'\\]|\\(?!["'n]))+(?<![;,&|)])"""
_USER = re.compile(r"(?<![\w+.-])([\w+.-]+)://([^/\s\"']+)@(?!sha256:)([\w.-]*)")
_URL = re.compile(r"https?://[^\s\"'\\]+")
_IN_QUERY = re.compile(r"(?<=[?&])(?:([\w.%-]+)=)?([^&#]*[^&#;,)])")
_NAMED = re.compile(r"(?<![\w.-])([\w.-]+)=")
# The value may be in quotes, which may themselves be escaped for a shell or for JSON.
_ASSIGNED = re.compile(
    r"""'(?![\s,;"])([^'\n]+)'|\\?"(?![\s,;:\]}'])([^"\\\n]+)\\?"|"""
    rf"""(?:(?:'"'"'|\\?["'])(?![,:\]}}]))?({_VALUE})"""
)
_HEADER = re.compile(rf"(?i)(?<![\w-])((?:proxy-)?authorization): *(?:basic|bearer) +({_VALUE})")


def _looks_random(value: str, least: int) -> bool:
    if len(value) < least or _FILE_OR_FIELD.fullmatch(value):
        return False
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_long = len(value) >= 20 and not re.search(r"[._-]", value)
    return bool(is_mixed or is_long)


def is_secret(name: str, value: str) -> bool:
    """Return whether the value of an option, variable, header or parameter is a credential."""
    if not value or _NO_VALUE.fullmatch(value):
        return False
    if _PASSWORD.search(name):
        return True
    if _TOKEN.search(name):
        # Such as `first_token=0.25`.
        return not _NUMBER.fullmatch(value)
    if not _AMBIGUOUS.search(name) or _HARMLESS_KEY.search(name):
        return False
    if re.search(r"[._-]", name):
        # Such as `ENCRYPTION_KEY`.
        return not _FILE_OR_FIELD.fullmatch(value)
    return _looks_random(value, 6)


def replaced(text: str, replace: Replacer) -> str:
    """Return the text with each credential replaced.

    A URL's user and password have the name `@HOST`, and a query without names has the name `?`.
    """

    def user(found: re.Match[str]) -> str:
        scheme, who, host = found.groups()
        if _NO_VALUE.fullmatch(who) or (scheme in _LOGINS and ":" not in who):
            return found[0]
        return f"{scheme}://{replace(f'@{host}', who)}@{host}"

    def in_query(found: re.Match[str]) -> str:
        name, value = found[1] or "?", found[2]
        is_plain = _NUMBER.fullmatch(value) or _NO_VALUE.fullmatch(value)
        is_named = is_secret(name, value) or (_IN_URLS.fullmatch(name) and not is_plain)
        if not is_named and not _looks_random(value, 16):
            return found[0]
        return found[0].removesuffix(value) + replace(name, value)

    def header(found: re.Match[str]) -> str:
        if _NO_VALUE.fullmatch(found[2]):
            return found[0]
        return found[0].removesuffix(found[2]) + replace(found[1], found[2])

    if "://" in text:
        text = _USER.sub(user, text)
        text = _URL.sub(lambda url: _IN_QUERY.sub(in_query, url[0]), text)
    return _in_assignments(_HEADER.sub(header, text), replace)


def _in_assignments(text: str, replace: Replacer) -> str:
    """Replace the values of NAME=VALUE. One may be within another, as in `--env=TOKEN=x`."""
    pieces, done = [], 0
    for found in _NAMED.finditer(text):
        name = found[1].lstrip("-")
        if found.start() < done or not any(n.search(name) for n in (_PASSWORD, _TOKEN, _AMBIGUOUS)):
            continue
        assigned = _ASSIGNED.match(text, found.end())
        if not assigned:
            continue
        start, end = assigned.span(assigned.lastindex or 0)
        value = text[start:end]
        if text[found.start() - 1 : found.start()] in ("?", "&"):
            value = re.split("[&#]", value)[0]
        if is_secret(name, value):
            pieces += [text[done:start], replace(name, value)]
            done = start + len(value)
    return "".join([*pieces, text[done:]])
