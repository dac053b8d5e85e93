"""Removing secrets from a run's files, and on request also host names and addresses."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath

from testbed.config.redact_urls import GONE
from testbed.host.common import files
from testbed.host.model import HostRecord, RunRecord

from . import credentials, host_names

# Keys whose values are free text or a program's output, which may mention a host.
_FREE_TEXT = ("reason", "unplaced", "aborted", "stdout", "stderr", "argv", "configuration")
_HOSTS = ("host", "hosts", "peers", "client", "client_of", "without_stand_in")
_BY_HOST = ("pins", "variants", "inputs", "addresses")
_PRIVATE = ("serial", "id", "command_line")
# Keys whose own keys are names that a user chose.
_NAMED_BY_USER = ("params", "stated", "env", "headers", "labels")
# Says whether a result would change if a raw file had this content.
_Spoils = Callable[[bytes], bool]


class Redaction:
    """Rewrites a run's file names and contents for `testbed pack`, and notes what it removes.

    Credentials are always removed. With `anonymous`, hosts become host1, host2 and so on, and
    their addresses and the ids of their disks are replaced too. `hosts` tell what the machines
    call themselves. `keep` names the credentials, and the hosts' names within text, that stay.
    """

    def __init__(
        self,
        run: RunRecord,
        anonymous: bool,
        hosts: Iterable[HostRecord] = (),
        keep: Collection[str] = (),
    ) -> None:
        self._anonymous, self._keep, self._file = anonymous, keep, ""
        self._names = host_names.aliases(run) if anonymous else {}
        self._addresses: dict[str, str] = {}
        if anonymous:
            addresses = run.get("addresses", {}).values()
            # From the range that RFC 5737 sets aside for documentation.
            self._addresses = {each: f"192.0.2.{n}" for n, each in enumerate(addresses, 1)}
        # What stands in the place of each name of a host within text.
        self.spellings = host_names.spellings(self._names, hosts)
        # By a credential's name, what stands in the place of each of its values.
        self.secrets: dict[str, dict[str, str]] = defaultdict(dict)
        # By the name of a credential or a host, the files that it was found in.
        self.found: dict[str, dict[str, None]] = defaultdict(dict)

    def path(self, name: str) -> str:
        """Return a file's path in the packed run, given its path in the run folder."""
        parts = name.split("/")
        if parts[0] == "hosts":
            parts[1] = self._names.get(parts[1], parts[1])
        return "/".join(parts)

    def content(self, name: str, data: bytes, spoils: _Spoils | None = None) -> bytes:
        """Return a file's redacted content. With nothing to remove, the bytes are unchanged.

        `spoils` says whether other content would change a result. A host may be called `second`,
        and that word has to stay in `Requests per second`.
        """
        self._file = name
        if name.endswith((".stdout", ".stderr")):
            return self._output(data, spoils)
        if not name.endswith((".json", ".jsonl")):
            return data
        lines = name.endswith(".jsonl")
        try:
            parts = filter(bytes.strip, data.splitlines()) if lines else [data]
            documents = [json.loads(each) for each in parts]
        except ValueError:
            # The runner was cut off while it wrote this raw file.
            return self._output(data, spoils)
        redacted = [self._value(document, ()) for document in documents]
        if redacted == documents:
            return data
        return "".join(
            json.dumps(d) + "\n" if lines else files.to_json(d) for d in redacted
        ).encode()

    def _output(self, data: bytes, spoils: _Spoils | None) -> bytes:
        def encoded(text: str) -> bytes:
            return text.encode(errors="surrogateescape")

        def is_harmless(name: str) -> bool:
            renamed = re.sub(host_names.pattern(name), self.spellings[name], text)
            return renamed == text or not spoils or not spoils(encoded(renamed))

        text = self._text(data.decode(errors="surrogateescape"))
        return encoded(self._renamed(text, filter(is_harmless, self.spellings)))

    def _secret(self, name: str, value: str) -> str:
        """Different values stay different, since they may be all that tells two cases apart."""
        self.found[name][self._file] = None
        if name in self._keep:
            return value
        known = self.secrets[name]
        return known.setdefault(value, f"{GONE}-{len(known) + 1}" if known else GONE)

    def _text(self, text: str) -> str:
        text = credentials.replaced(text, self._secret)
        if self._addresses:
            either = "|".join(map(re.escape, self._addresses))
            pattern = rf"(?<![\d.])(?:{either})(?!\.?\d)"
            text = re.sub(pattern, lambda found: self._addresses[found[0]], text)
        if self._anonymous:
            text = host_names.PRINTED.sub(rf"\1\2{GONE}", text)
        return text

    def _renamed(self, text: str, names: Iterable[str]) -> str:
        longest_first = sorted(names, key=len, reverse=True)

        def alias(found: re.Match[str]) -> str:
            assert found.lastindex
            name = longest_first[found.lastindex - 1]
            self.found[name][self._file] = None
            return found[0] if name in self._keep else self.spellings[name]

        either = "|".join(f"({host_names.pattern(name)})" for name in longest_first)
        return re.sub(either, alias, text) if either else text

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
        if not isinstance(value, str) or (key == "pattern" and "metrics" in keys):
            return value
        if self._anonymous and (private := self._private(value, keys)):
            return private
        if len(keys) > 1 and keys[-2] in _NAMED_BY_USER and credentials.is_secret(key, value):
            return self._secret(key, value)
        if "url" in keys and "params" not in keys:
            # A download's query may be a signed link's, whatever its parts are called.
            value = re.sub(r"\?(.+)", lambda found: f"?{self._secret('?', found[1])}", value)
        text = self._text(value)
        # Host names stay in a case's parameters, which define what was measured.
        if (key in _FREE_TEXT or keys[:1] == ("unavailable",)) and "params" not in keys:
            return self._renamed(text, self.spellings)
        return text

    def _private(self, value: str, keys: tuple[str, ...]) -> str | None:
        """Return what stands in an anonymous run for a whole value, or None."""
        key = keys[-1] if keys else ""
        if keys[:1] == ("labels",):
            return GONE
        if key in _HOSTS or (key == "use" and "stand_ins" in keys):
            return self._names.get(value)
        if keys == ("hostname",):
            return self.spellings.get(value)
        if key in _PRIVATE and keys[0] in ("storage", "kernel"):
            return GONE
        if key == "source" and keys[0] == "storage":
            # A volume group or a file server is often named after a host.
            return None if re.fullmatch(r"(/dev/)?[a-z0-9]+", value) else GONE
        if keys == ("cache_dir",):
            return f"/{GONE}"
        if key == "file" and keys[0] in ("pins", "suite"):
            return f"/{GONE}/{PurePosixPath(value).name}"
        return None
