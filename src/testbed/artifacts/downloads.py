"""The control node's cache of downloads. Each file is fetched once, and verified by digest."""

from __future__ import annotations

import fcntl
import shutil
import tempfile
import urllib.parse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from testbed.config import pins, redact_urls
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model import Component, Origin, Settings

from . import go_build, transfer
from .progress import Progress, silent


class WrongDigest(Refusal):
    """A file does not have its pinned digest. Unlike a failed download, this stops the host."""


class DownloadFailed(Refusal):
    """A URL could not be downloaded. `unreachable` is true if its server never answered."""

    def __init__(self, url: str, mirror: str | None, cause: str, unreachable: bool) -> None:
        self.cause, self.unreachable = cause, unreachable
        if mirror:
            remedy = "check that the mirror is up and has that file"
        elif unreachable:
            remedy = "check the network and https_proxy, or set testbed_download_mirror"
        else:
            remedy = "try again, check the pin, or set testbed_download_mirror"
        super().__init__(f"cannot download {_shown(url, mirror)} ({cause}); {remedy}")


@contextmanager
def exclusively(folder: Path) -> Iterator[Path]:
    """Lock `folder` against the tasks of other hosts, and yield a scratch folder inside it."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            yield Path(scratch)


def mirrored(url: str, mirror: str | None) -> str:
    """Rewrite https://HOST/PATH as MIRROR/HOST/PATH, if there is a mirror."""
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url


def _shown(url: str, mirror: str | None) -> str:
    """A URL for messages, without credentials and without the mirror, which may be a secret."""
    return (
        f"{redact_urls.concealed(url)} through the mirror" if mirror else redact_urls.concealed(url)
    )


def retrieve(
    origin: Origin,
    target: Path,
    mirror: str | None,
    progress: Progress = silent,
) -> str:
    """Copy a pin's `url` or `file` to `target`, and return where it came from."""
    if "file" in origin:
        progress(f"copying {origin['file']}")
        try:
            shutil.copyfile(origin["file"], target)
        except OSError as error:
            raise Refusal(f"cannot copy {origin['file']}: {error.strerror}; fix the pin") from error
        return origin["file"]
    target.unlink(missing_ok=True)
    _download(origin["url"], target, mirror, progress)
    return _shown(origin["url"], mirror)


def _download(url: str, target: Path, mirror: str | None, progress: Progress) -> bool:
    """Download the rest of `target`, and return whether an earlier part was resumed."""
    address = urllib.parse.urlsplit(mirrored(url, mirror))
    if "@" in address.netloc:
        raise Refusal("a download's URL must not hold a password; use a mirror that needs none")
    label = f"downloading {Path(address.path).name}"
    progress(f"{label}: connecting")
    download = transfer.Download(
        mirrored(url, mirror), target, lambda state: progress(f"{label}: {state}")
    )
    try:
        download.run()
    except transfer.Failed as error:
        if not target.stat().st_size:
            target.unlink()
        unreachable = isinstance(error, transfer.Unreachable)
        raise DownloadFailed(url, mirror, str(error), unreachable) from error
    except OSError as error:
        raise Refusal(
            f"cannot write to {target.parent} ({error.strerror}); make room there, or set "
            "testbed_cache_dir"
        ) from error
    return download.resumed


def file_name(component: Component) -> str:
    """The name of a component's download, in the cache and on a host."""
    assert component["download"], "a package has no download"
    return Path(component["download"]).name


def _program(component: Component) -> Path:
    """The path of a downloaded component's main program, relative to its folder."""
    assert component["binary"]
    assert component["folder"]
    return Path(component["binary"]).relative_to(component["folder"])


def _plain(component: Component, cache_dir: str) -> Path:
    return Path(cache_dir, "downloads", file_name(component))


def _with_companions(component: Component, cache_dir: str) -> Path:
    """The tar file of a Go program and its companions."""
    plain = _plain(component, cache_dir)
    return plain.with_name("-".join([plain.name, *_program(component).parts]) + ".tar")


def cached(component: Component, cache_dir: str) -> Path:
    """The path in the cache of the file that the component is installed from."""
    archive = _with_companions(component, cache_dir)
    return archive if archive.exists() else _plain(component, cache_dir)


def partial(component: Component, cache_dir: str) -> Path:
    """The path in the cache of the component's unfinished download."""
    plain = _plain(component, cache_dir)
    return plain.with_name(f"{plain.name}.partial")


def _matches(path: Path, digest: str | None) -> bool:
    return digest is None or files.file_digest(path, digest.partition(":")[0]) == digest


def origin_of(component: Component, arch: str, settings: Settings) -> Origin:
    """The component's `origin` with its credentials, which a plan lacks and the inventory has."""
    own = settings.get("components", {}).get(component["name"])
    if own and "url" in own:
        with_credentials = pins.origin(own, arch)
        if redact_urls.concealed(with_credentials) == component["origin"]:
            return with_credentials
    return component["origin"]


def fetch(
    component: Component,
    arch: str,
    settings: Settings,
    progress: Progress = silent,
) -> bool:
    """Download or build a component into the cache. Returns False if it was already there."""
    target = cached(component, settings["cache_dir"])
    progress("waiting for the downloads of another host")
    with exclusively(target.parent) as scratch:
        if target.exists():
            progress(f"verifying the cached {component['name']}")
            if not _matches(target, component["digest"]):
                raise WrongDigest(f"the cached {target} is damaged; delete it")
            return False
        if settings["bundle"]:
            raise Refusal(
                f"{settings['bundle']} lacks {component['name']} {component['version']} for "
                f"{arch}; make it again with playbooks/bundle.yml and this inventory"
            )
        if "go" in component["origin"]:
            go_build.build(component["source"], arch, scratch, progress).rename(target)
        else:
            _verified(component, arch, settings, progress).rename(target)
    return True


def _verified(component: Component, arch: str, settings: Settings, progress: Progress) -> Path:
    """Complete the partial file, and return it if it has the pinned digest."""
    origin, mirror = origin_of(component, arch, settings), settings["download_mirror"]
    draft, pinned = partial(component, settings["cache_dir"]), component["digest"]
    assert pinned, "a `url` or `file` pin has a digest"
    if "url" in origin:
        location = _shown(origin["url"], mirror)
        resumed = _download(origin["url"], draft, mirror, progress)
    else:
        location, resumed = retrieve(origin, draft, mirror, progress), False
    progress(f"verifying {component['name']}")
    found = files.file_digest(draft, pinned.partition(":")[0])
    if found != pinned and resumed:
        # The earlier part may be at fault, and not the source.
        retrieve(origin, draft, mirror, progress)
        found = files.file_digest(draft, pinned.partition(":")[0])
    if found != pinned:
        draft.unlink()
        raise WrongDigest(
            f"{location} has the digest {found}, but {component['name']} "
            f"{component['version']} is pinned to {pinned}; nothing was installed. Check "
            "the source, and only if you trust it, pin it again with `testbed pin`"
        )
    return draft


def add_companions(
    component: Component,
    arch: str,
    settings: Settings,
    progress: Progress = silent,
) -> None:
    """Build the programs that belong beside a cached Go program, such as gVisor's shim.

    All of them are packed into one tar file, which `cached` returns from then on.
    """
    wanted = go_build.companions(component["source"])
    program = _program(component)
    if not wanted or settings["bundle"] or len(program.parts) != 1:
        return
    target = _with_companions(component, settings["cache_dir"])
    with exclusively(target.parent) as scratch:
        if target.exists():
            return
        programs = {program.name: _plain(component, settings["cache_dir"])}
        for name, source in wanted.items():
            programs[name] = go_build.build(source, arch, scratch, progress)
        go_build.pack(programs, scratch / "archive")
        (scratch / "archive").rename(target)
