"""Run a command, as root, that can execute arm64 programs: python -m tools.foreign COMMAND...

The emulator is registered in a user namespace of the command's own (Linux 6.7 and later), so the
machine's kernel is left as it is.
"""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
from pathlib import Path

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_BINFMT = Path("/proc/sys/fs/binfmt_misc")
_RULE = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")


def main(argv: list[str]) -> None:
    if (_BINFMT / "qemu-aarch64").exists():
        os.execvp(argv[0], argv)
    unshared, mapped = os.pipe(), os.pipe()
    child = os.fork()
    if child:
        os.close(unshared[1])
        if os.read(unshared[0], 1):
            for name in ("uid_map", "gid_map"):
                Path(f"/proc/{child}/{name}").write_text("0 0 65536\n")
            os.write(mapped[1], b".")
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os.close(mapped[1])
    if ctypes.CDLL(None).unshare(_CLONE_NEWUSER | _CLONE_NEWNS):
        sys.exit("user namespaces are off; turn them on, or register qemu-aarch64 with binfmt")
    os.write(unshared[1], b".")
    os.read(mapped[0], 1)
    subprocess.run(["mount", "-t", "binfmt_misc", "none", _BINFMT], check=True)
    (_BINFMT / "register").write_text(_RULE.read_text().strip().splitlines()[-1])
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    main(sys.argv[1:])
