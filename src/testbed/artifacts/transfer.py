"""HTTP downloads that retry and resume. urllib follows http_proxy, https_proxy and no_proxy."""

from __future__ import annotations

import http.client
import re
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from .progress import Progress, size

# Seconds to wait before each new attempt. An attempt that gets further starts the list again.
PAUSES: tuple[float, ...] = (1, 3, 9)
# Seconds of silence after which an attempt is given up.
TIMEOUT: float = 60
_TRANSIENT_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_NETWORK_ERRORS = (OSError, http.client.HTTPException)


class Failed(Exception):
    """The file could not be downloaded. The message is the cause alone."""


class Unreachable(Failed):
    """The server never answered."""


class _Transient(Exception):
    """An attempt failed, and the next may succeed."""


def _open(url: str, method: str, headers: dict[str, str], wait: float) -> http.client.HTTPResponse:
    request = urllib.request.Request(url, headers=headers, method=method)
    # A new opener, which reads the proxy variables as they are now.
    response: http.client.HTTPResponse = urllib.request.build_opener().open(request, timeout=wait)
    return response


def length(url: str) -> int | None:
    """The file's size according to its server, or None without an answer within 5 seconds."""
    if "@" in urllib.parse.urlsplit(url).netloc:
        # urllib would send the password to the name server or a proxy, as part of the host's name.
        return None
    try:
        with _open(url, "HEAD", {}, 5) as response:
            return int(response.headers.get("Content-Length", ""))
    except (*_NETWORK_ERRORS, ValueError):
        return None


def _cause(error: Exception) -> str:
    reason = error.reason if isinstance(error, urllib.error.URLError) else error
    return getattr(reason, "strerror", None) or str(reason)


class Download:
    """The download of one file, which continues from whatever `target` already holds."""

    def __init__(self, url: str, target: Path, progress: Progress) -> None:
        self._url, self._target, self._progress = url, target, progress
        self._answered = False
        # So that the server starts again if the file changes between two attempts.
        self._validator: str | None = None
        # Whether the file was put together from more than one answer.
        self.resumed = False

    def run(self) -> None:
        """Download the rest of the file, with retries. Raises `Failed` when those run out."""
        self._target.touch()
        furthest, pauses = self._held(), list(PAUSES)
        while True:
            try:
                self._attempt()
            except _Transient as error:
                if self._held() > furthest:
                    furthest, pauses = self._held(), list(PAUSES)
                if not pauses:
                    raise (Failed if self._answered else Unreachable)(str(error)) from error
                self._progress(f"{error}; trying again from {size(self._held())}")
                time.sleep(pauses.pop(0))
            else:
                return

    def _held(self) -> int:
        return self._target.stat().st_size

    def _request(self, offset: int) -> http.client.HTTPResponse:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        if offset and self._validator:
            headers["If-Range"] = self._validator
        try:
            return _open(self._url, "GET", headers, TIMEOUT)
        except urllib.error.HTTPError as error:
            self._answered = True
            error.close()
            if error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and offset:
                return self._request(0)
            kind = _Transient if error.code in _TRANSIENT_STATUSES else Failed
            raise kind(f"HTTP {error.code} {error.reason}") from error
        except (ValueError, http.client.InvalidURL) as error:
            raise Failed("its URL is not valid") from error
        except _NETWORK_ERRORS as error:
            if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
                raise Unreachable(_cause(error)) from error
            raise _Transient(_cause(error)) from error

    def _attempt(self) -> None:
        with self._request(self._held()) as response:
            self._answered = True
            self._validator = response.headers.get("ETag") or response.headers.get("Last-Modified")
            span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            # A server that cannot resume sends the whole file.
            start, total = (int(span[1]), int(span[2])) if span else (0, response.length)
            if start > self._held():
                raise Failed("the server sent a different byte range than was requested")
            self.resumed = start > 0
            with self._target.open("r+b") as copy:
                copy.truncate(start)
                copy.seek(start)
                began = time.monotonic()
                while chunk := _read(response):
                    copy.write(chunk)
                    rate = (copy.tell() - start) / max(time.monotonic() - began, 0.001)
                    whole = size(total) if total else "an unknown size"
                    self._progress(f"{size(copy.tell())} of {whole}, at {size(rate)}/s")
        if total is not None and self._held() < total:
            raise _Transient(f"the connection was cut at {size(self._held())} of {size(total)}")


def _read(response: http.client.HTTPResponse) -> bytes:
    """Read one chunk. Writing is separate, so that a full disk is not taken for a network fault."""
    try:
        return response.read1(1 << 20)
    except _NETWORK_ERRORS as error:
        raise _Transient(_cause(error)) from error
