"""A container's output, from the log file that an engine writes for the CRI."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

_LINE = re.compile(rb"(\S{19})(\.\d+)?(Z|[+-]\d\d:\d\d) (stdout|stderr) ([FP])(?: (.*))?", re.S)


class Log:
    """A reader that follows one container's log file as it grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._position = 0
        self.stdout, self.stderr = bytearray(), bytearray()
        # On the host's wall clock.
        self.first_output: float | None = None

    def read(self) -> None:
        """Read the complete lines that have been added since the last call."""
        if not self._path.exists():
            return
        with self._path.open("rb") as stream:
            stream.seek(self._position)
            lines = stream.read().split(b"\n")[:-1]
        self._position += sum(len(line) + 1 for line in lines)
        for entry in filter(None, map(_LINE.fullmatch, lines)):
            second, fraction, zone, name, tag, text = entry.groups(b"")
            # F marks a full line, and P a part of one.
            if tag == b"F":
                text += b"\n"
            output = self.stdout if name == b"stdout" else self.stderr
            output.extend(text)
            if name == b"stdout" and self.first_output is None:
                whole = datetime.strptime((second + zone).decode(), "%Y-%m-%dT%H:%M:%S%z")
                self.first_output = whole.timestamp() + float(fraction or 0)
