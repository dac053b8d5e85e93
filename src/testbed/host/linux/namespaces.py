"""Mount and network namespaces that end with the process that holds them."""

from __future__ import annotations

import ctypes
import fcntl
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
    if status != 0:
        raise OSError(ctypes.get_errno(), f"{action}: {os.strerror(ctypes.get_errno())}")


def mount(source: object, target: object, kind: str = "", flags: int = 0, data: str = "") -> None:
    names = (os.fsencode(str(name)) for name in (source, target, kind))
    _checked(_LIBC.mount(*names, ctypes.c_ulong(flags), data.encode()), f"mount {target}")


def bind(source: object, target: object, writable: bool = True) -> None:
    mount(source, target, flags=_BIND)
    if not writable:
        mount("none", target, flags=_REMOUNT | _BIND | READ_ONLY)


def join_network(path: Path) -> None:
    with path.open("rb") as namespace:
        _checked(_LIBC.setns(namespace.fileno(), _CLONE_NEWNET), f"enter {path}")


def loopback_only() -> BinaryIO:
    """A new network namespace with its loopback up. It lasts while the file is open."""

    def make() -> BinaryIO:
        _checked(_LIBC.unshare(_CLONE_NEWNET), "unshare")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        return open("/proc/thread-self/ns/net", "rb")

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(make).result()


def _leave() -> None:
    _checked(_LIBC.unshare(_CLONE_NEWNS), "unshare")
    mount("none", "/", flags=_REC | _PRIVATE)


def apart(prepare: Callable[[], None], action: Callable[[], _T]) -> _T:
    """Both in a thread that has mounts and a root of its own, which its children inherit."""

    def both() -> _T:
        _leave()
        prepare()
        return action()

    # Under Python 3.8 and 3.9, glibc loads this when a thread ends, and aborts if it cannot. By
    # then the thread would see only the image's copy, which needs a newer glibc than Debian 11 has.
    ctypes.CDLL("libgcc_s.so.1")
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(both).result()


def privately(prepare: Callable[[], None]) -> Callable[[], None]:
    """`prepare` as the `enter` of a process, in a mount namespace of its own."""

    def enter() -> None:
        try:
            _leave()
            prepare()
        except OSError as error:
            # An exception's text would not reach the parent.
            os.write(2, f"{error}\n".encode())
            os._exit(125)

    return enter
