"""Removing secrets from a run's files, and on request also host names and addresses."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from testbed.config.redact_urls import GONE
from testbed.host.common import files
from testbed.host.model import RunRecord

_SECRETS = (
    (re.compile(r"(?<=://)[^/@\s]+(?=@)"), GONE),
    (re.compile(r"(https?://[^\s?\"']+\?)[^\s\"']+"), rf"\1{GONE}"),
    (re.compile(r"(?i)((?:passw(?:or)?d|secret|token|[._-]key)=)[^\s\"']+"), rf"\1{GONE}"),
)
# Keys whose values are free text or a program's output, which may mention a host.
_FREE_TEXT = ("reason", "unplaced", "aborted", "stdout", "stderr", "argv")
_HOSTS = ("host", "hosts", "peers", "client", "client_of", "without_stand_in")
_BY_HOST = ("pins", "variants", "inputs", "addresses")
_PRIVATE = ("serial", "id", "command_line")


def _replaced(text: str, words: Mapping[str, str], pattern: str) -> str:
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(pattern % either, lambda found: words[found[1]], text) if words else text


class Redaction:
    """Rewrites a run's file names and contents for `testbed pack`.

    Credentials are always removed. With `anonymous`, hosts become host1, host2 and so on, and
    their addresses and the ids of their disks are replaced too.
    """

    def __init__(self, run: RunRecord, anonymous: bool) -> None:
        self._anonymous = anonymous
        self._names: dict[str, str] = {}
        self._addresses: dict[str, str] = {}
        if anonymous:
            self._names = {name: f"host{number}" for number, name in enumerate(run["hosts"], 1)}
            addresses = run.get("addresses", {}).values()
            # From the range that RFC 5737 sets aside for documentation.
            self._addresses = {each: f"192.0.2.{n}" for n, each in enumerate(addresses, 1)}

    def path(self, name: str) -> str:
        """Return a file's path in the packed run, given its path in the run folder."""
        parts = name.split("/")
        if parts[0] == "hosts":
            parts[1] = self._names.get(parts[1], parts[1])
        return "/".join(parts)

    def content(self, name: str, data: bytes) -> bytes:
        """Return a file's redacted content. With nothing to remove, the bytes are unchanged."""
        if name.endswith((".stdout", ".stderr")):
            text = data.decode(errors="surrogateescape")
            return self._text(text, {}).encode(errors="surrogateescape")
        if not name.endswith((".json", ".jsonl")):
            return data
        lines = name.endswith(".jsonl")
        documents = [json.loads(each) for each in (data.splitlines() if lines else [data])]
        redacted = [self._value(document, ()) for document in documents]
        if redacted == documents:
            return data
        return "".join(
            json.dumps(d) + "\n" if lines else files.to_json(d) for d in redacted
        ).encode()

    def _text(self, text: str, names: Mapping[str, str]) -> str:
        for pattern, replacement in _SECRETS:
            text = pattern.sub(replacement, text)
        text = _replaced(text, self._addresses, r"(?<![\d.])(%s)(?!\.?\d)")
        # A host's domain goes with its name. Inside a path, the name usually means something else.
        text = _replaced(text, names, r"(?:(?<=://)|(?<![\w./-]))(%s)(?:\.\w[\w-]*)*(?![\w-])")
        if self._anonymous:
            # iperf3 prints the `uname` of its client's host, and a kernel names its builder.
            text = re.sub(r'("system_info":\s*"Linux )\S+', rf"\1{GONE}", text)
            text = re.sub(r"(Linux version \S+ \()\S+@\S+(?=\))", rf"\1{GONE}", text)
        return text

    def _value(self, value: object, keys: tuple[str, ...]) -> object:
        """Redact any JSON value. `keys` is its path in the document."""
        key = keys[-1] if keys else ""
        if isinstance(value, list):
            return [self._value(item, keys) for item in value]
        if isinstance(value, dict):
            # A stand-in for a client has that host's name.
            by_host = (len(keys) == 1 and key in _BY_HOST) or key == "stand_ins"
            names = self._names if by_host else {}
            return {names.get(k, k): self._value(v, (*keys, k)) for k, v in value.items()}
        if not isinstance(value, str):
            return value
        if key in _HOSTS:
            return self._names.get(value, value)
        if self._anonymous and key in _PRIVATE and keys[0] in ("storage", "kernel"):
            return GONE
        if self._anonymous and key == "source" and keys[0] == "storage":
            # A volume group or a file server is often named after a host.
            return value if re.fullmatch(r"(/dev/)?[a-z0-9]+", value) else GONE
        if self._anonymous and keys == ("cache_dir",):
            return f"/{GONE}"
        if self._anonymous and key == "file" and keys[0] in ("pins", "suite"):
            return f"/{GONE}/{PurePosixPath(value).name}"
        # Host names stay in a case's parameters, which define what was measured.
        is_free_text = key in _FREE_TEXT and "params" not in keys
        return self._text(value, self._names if is_free_text else {})
