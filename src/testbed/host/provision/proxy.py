"""apt's proxy, for the programs that do not read apt's configuration."""

from __future__ import annotations

import os
import re
import shlex
import urllib.parse

from ..common import process
from . import apt


def _setting(*keys: str) -> str | None:
    """Return the value of the first of these keys that is set in apt's configuration."""
    for key in keys:
        assignment = process.output(["apt-config", "shell", "value", key], env=apt.environment())
        value = "".join(shlex.split(assignment)).partition("=")[2]
        if value:
            return value
    return None


def _for_mirror(scheme: str, host: str) -> str | None:
    """Return the proxy that apt would use for a mirror, or None.

    As in apt, an entry for the host or a detection script wins over the general setting, and https
    falls back to the settings for http.
    """
    detect = [apt.HELPER, "auto-detect-proxy", f"{scheme}://{host}/"]
    detected = re.match(r"Using proxy '(.+)' for", process.output(detect, env=apt.environment()))
    if detected:
        return detected[1]
    return _setting(
        f"Acquire::http::Proxy::{host}", f"Acquire::{scheme}::Proxy", "Acquire::http::Proxy"
    )


def variables(mirror: str) -> dict[str, str]:
    """Return the environment variables that make a program reach `mirror` as apt does.

    An https proxy is also passed to pip. An http proxy is not, as it may be a cache for apt alone.
    """
    found = {}
    secure = _setting("Acquire::https::Proxy")
    if secure and secure != "DIRECT":
        found["https_proxy"] = secure
    url = urllib.parse.urlsplit(mirror)
    if url.scheme in ("http", "https") and url.hostname:
        proxy = _for_mirror(url.scheme, url.hostname)
        if proxy == "DIRECT":
            found["no_proxy"] = ",".join(filter(None, (os.environ.get("no_proxy"), url.hostname)))
        elif proxy:
            found[f"{url.scheme}_proxy"] = proxy
    return found
