"""The control node's cache of downloads: each is fetched once, verified, and copied on."""

from __future__ import annotations

import fcntl
import http.client
import shutil
import tarfile
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from testbed import go_build, secrecy
from testbed.host import files
from testbed.host.errors import Refusal
from testbed.planning import pins


@contextmanager
def exclusively(folder: Path) -> Iterator[Path]:
    """One host's task at a time works in `folder`, with a scratch folder on the same filesystem."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            yield Path(scratch)


def mirrored(url: str, mirror: str | None) -> str:
    """https://HOST/PATH becomes MIRROR/HOST/PATH."""
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url


def retrieve(origin: Mapping[str, str], target: Path, mirror: str | None) -> str:
    """Copy a pin's `url` or `file` to `target`, and return where it came from."""
    if "file" in origin:
        try:
            shutil.copyfile(origin["file"], target)
        except OSError as error:
            raise Refusal(
                f"cannot read {origin['file']}: {error.strerror}; mend the pin"
            ) from error
        return origin["file"]
    url = mirrored(origin["url"], mirror)
    # A mirror's own URL may be a secret.
    shown = origin["url"] + " through the mirror" * bool(mirror)
    if "@" in urllib.parse.urlsplit(url).netloc:
        raise Refusal("a download's URL must not hold a password; use a mirror that needs none")
    try:
        with urllib.request.urlopen(url, timeout=120) as web, target.open("wb") as copy:
            shutil.copyfileobj(web, copy)
            if web.length:
                raise http.client.IncompleteRead(b"", web.length)
    except (OSError, http.client.HTTPException) as error:
        raise Refusal(
            f"cannot download {shown} ({error}); check the pin and the network, or set "
            "testbed_download_mirror"
        ) from error
    return shown


def cached(component: Mapping[str, Any], cache_dir: str) -> Path:
    return Path(cache_dir, "downloads", Path(component["download"]).name)


def _matches(path: Path, digest: str | None) -> bool:
    return digest is None or files.file_digest(path, digest.partition(":")[0]) == digest


def _origin(component: Mapping[str, Any], arch: str, settings: Mapping[str, Any]) -> Any:
    """A plan has no credentials. The inventory's own pin does."""
    own = settings.get("components", {}).get(component["name"], {})
    whole = "url" in own and {"url": pins.fill(own["url"], own["version"], arch)}
    return whole if secrecy.concealed(whole) == component["origin"] else component["origin"]


def fetch(component: Mapping[str, Any], arch: str, settings: Mapping[str, Any]) -> bool:
    """Have the component's file in the cache, and say whether it had to be fetched."""
    target, pinned = cached(component, settings["cache_dir"]), component["digest"]
    with exclusively(target.parent) as scratch:
        if target.exists():
            if not _matches(target, pinned):
                raise Refusal(f"the cached {target} is damaged; delete it")
            return False
        if settings["bundle"]:
            raise Refusal(
                f"{settings['bundle']} lacks {component['name']} {component['version']} for "
                f"{arch}; make it again with playbooks/bundle.yml and this inventory"
            )
        draft = scratch / "download"
        if "go" in component["origin"]:
            go_build.build(component["source"], arch, scratch, lambda _: None).rename(draft)
        else:
            place = retrieve(_origin(component, arch, settings), draft, settings["download_mirror"])
            if not _matches(draft, pinned):
                found = files.file_digest(draft, pinned.partition(":")[0])
                raise Refusal(
                    f"{place} has the digest {found}, but {component['name']} "
                    f"{component['version']} is pinned to {pinned}; nothing was installed. Check "
                    "the source, and only if you trust it, pin it again with `testbed pin`"
                )
        draft.rename(target)
    return True


def add_companions(component: Mapping[str, Any], arch: str, settings: Mapping[str, Any]) -> bool:
    """Turn a cached Go program into a tar file with its companions. False if not needed."""
    wanted = go_build.companions(component["source"])
    if not wanted or settings["bundle"]:
        return False
    target = cached(component, settings["cache_dir"])
    with exclusively(target.parent) as scratch:
        if tarfile.is_tarfile(target):
            return False
        programs = {Path(component["binary"]).name: target}
        for name, source in wanted.items():
            programs[name] = go_build.build(source, arch, scratch, lambda _: None)
        go_build.pack(programs, scratch / "archive")
        (scratch / "archive").rename(target)
    return True
