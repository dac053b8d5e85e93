"""Mount and network namespaces that end with the process that holds them."""

from __future__ import annotations

import ctypes
import fcntl
import functools
import os
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, Callable, TypeVar

_CLONE_NEWNS, _CLONE_NEWNET = 0x20000, 0x40000000
READ_ONLY, _REMOUNT, _BIND, _REC, _PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_LIBC = ctypes.CDLL(None, use_errno=True)
_T = TypeVar("_T")


def _checked(status: int, action: str) -> None:
    """Raise OSError if a libc call failed."""
    if status != 0:
        raise OSError(ctypes.get_errno(), f"{action}: {os.strerror(ctypes.get_errno())}")


def mount(source: object, target: object, kind: str = "", flags: int = 0, data: str = "") -> None:
    """Call mount(2)."""
    names = (os.fsencode(str(name)) for name in (source, target, kind))
    _checked(_LIBC.mount(*names, ctypes.c_ulong(flags), data.encode()), f"mount {target}")


def bind(source: object, target: object, writable: bool = True) -> None:
    """Bind-mount `source` on `target`."""
    mount(source, target, flags=_BIND)
    if not writable:
        mount("none", target, flags=_REMOUNT | _BIND | READ_ONLY)


def join_network(path: Path) -> None:
    """Move the calling thread into the network namespace at `path`."""
    with path.open("rb") as namespace:
        _checked(_LIBC.setns(namespace.fileno(), _CLONE_NEWNET), f"enter {path}")


def loopback_only() -> BinaryIO:
    """Create a network namespace with only loopback. It lasts while the returned file is open."""

    def make() -> BinaryIO:
        _checked(_LIBC.unshare(_CLONE_NEWNET), "unshare")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        return open("/proc/thread-self/ns/net", "rb")

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(make).result()


def _unshare_mounts() -> None:
    """Move the calling thread into a new, private mount namespace."""
    _checked(_LIBC.unshare(_CLONE_NEWNS), "unshare")
    mount("none", "/", flags=_REC | _PRIVATE)


@functools.lru_cache(maxsize=None)
def _load_libgcc() -> None:
    """Load what glibc needs when a thread ends under Python 3.8 and 3.9, or else it aborts.

    By then the thread would see only the image's copy, which needs a newer glibc than Debian 11's.
    """
    ctypes.CDLL("libgcc_s.so.1")


def apart(prepare: Callable[[], None], action: Callable[[], _T]) -> _T:
    """Run `prepare` and then `action` in a thread with its own mounts and root folder.

    Processes that `action` starts inherit both.
    """

    def both() -> _T:
        _unshare_mounts()
        prepare()
        return action()

    _load_libgcc()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(both).result()


def privately(prepare: Callable[[], None]) -> Callable[[], None]:
    """Return a `preexec_fn` that enters a private mount namespace and then runs `prepare`."""

    def enter() -> None:
        try:
            _unshare_mounts()
            prepare()
        except OSError as error:
            # An exception's text would not reach the parent.
            os.write(2, f"{error}\n".encode())
            os._exit(125)

    return enter
