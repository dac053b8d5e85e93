"""Building a Debian root filesystem from a mirror, with no registry."""

from __future__ import annotations

import base64
import http.client
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Sequence

from .. import files, process
from ..errors import Refusal

SUITE = "trixie"
MIRROR = "http://deb.debian.org/debian"

_KEYRINGS = Path("/usr/share/keyrings")
_KEYRING_PACKAGE = "pool/main/d/debian-archive-keyring/debian-archive-keyring_2025.1_all.deb"
_KEYRING_DIGEST = "sha256:9ea7778e443144ca490668737a8ab22dd3e748bb99e805e22ec055abeb3c7fac"


def keyring(mirror: str, scratch: Path) -> Path:
    """Debian 13's archive keys. Ubuntu and older Debians lack them, and get a pinned download."""
    if any(_KEYRINGS.glob(f"debian-archive-{SUITE}-*")):
        return _KEYRINGS / "debian-archive-keyring.gpg"
    return download_keyring(mirror, scratch)


def _request(url: str) -> urllib.request.Request:
    """urllib would take a password for a port, and print it."""
    parts = urllib.parse.urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    if login:
        token = base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request


def download_keyring(mirror: str, scratch: Path) -> Path:
    package = scratch / "keyring.deb"
    remedy = "check the mirror, or install a debian-archive-keyring that has Debian 13's keys"
    try:
        request = _request(f"{mirror.rstrip('/')}/{_KEYRING_PACKAGE}")
        with urllib.request.urlopen(request, timeout=120) as web:
            package.write_bytes(web.read(1 << 24))
    except (OSError, http.client.HTTPException) as error:
        raise Refusal(f"cannot download {_KEYRING_PACKAGE} ({error}); {remedy}") from error
    if files.file_digest(package) != _KEYRING_DIGEST:
        raise Refusal(f"the mirror's {_KEYRING_PACKAGE} has the wrong digest; {remedy}")
    process.output(["dpkg-deb", "--extract", str(package), str(scratch / "keys")])
    # Older versions of apt take a binary keyring only under this ending.
    keys = scratch / "keyring.gpg"
    keys.write_bytes((scratch / "keys/usr/share/keyrings/debian-archive-keyring.gpg").read_bytes())
    keys.chmod(0o644)
    scratch.chmod(0o755)
    return keys


def mmdebstrap(
    target: Path,
    mirror: str,
    keys: Path,
    packages: Sequence[str],
    options: Sequence[str],
    suite: str = SUITE,
) -> list[str]:
    """The command, for root, that writes the tar file `target`."""
    return [
        # If it is killed, the host's /dev and /sys do not stay mounted in a folder that we delete.
        *("unshare", "--mount", "--propagation=private"),
        "mmdebstrap",
        "--mode=root",
        f"--include={','.join(packages)}",
        *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "man", "locale")),
        "--dpkgopt=path-include=/usr/share/doc/*/copyright",
        *options,
        suite,
        str(target),
        f"deb [signed-by={keys}] {mirror} {suite} main",
    ]
