"""A Raspberry Pi's config.txt: which files its firmware may take the kernel command line from.

A filter holds at the next ordinary boot (True), does not (False), or cannot be known here (None),
as with a GPIO pin. A setting therefore has a list of possible values.
"""

from __future__ import annotations

import operator
import re
from pathlib import Path
from typing import NamedTuple

from ..common.errors import Refusal
from ..common.files import read_text

_DEVICE_TREE = Path("/proc/device-tree")
# The firmware ignores the rest of a line.
_LINE_LENGTH = 98
_MOST_INCLUDES = 64
# The model filters that each 64-bit board matches, by the start of its name. The first entry wins.
_MODELS = (
    ("Compute Module 5", ("pi5", "cm5")),
    ("Compute Module 4S", ("pi4", "cm4s")),
    ("Compute Module 4", ("pi4", "cm4")),
    ("Compute Module 3 Plus", ("pi3", "pi3+", "cm3+")),
    ("Compute Module 3", ("pi3", "cm3")),
    ("500", ("pi5", "pi500")),
    ("400", ("pi4", "pi400")),
    ("5 Model", ("pi5",)),
    ("4 Model", ("pi4",)),
    (r"3 Model [AB]( Plus|\+)", ("pi3", "pi3+")),
    ("3 Model", ("pi3",)),
    ("2 Model", ("pi2",)),
    ("Zero 2", ("pi0", "pi0w", "pi02")),
)
_NUMBER = r"0x[0-9a-fA-F]+|0|[1-9][0-9]*"
_EXPRESSION = re.compile(rf"([a-z][a-z0-9_]*)(?:&({_NUMBER}))?(?:([=<>])({_NUMBER}))?")
_COMPARISONS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}


class Board(NamedTuple):
    """What the filters ask about a board. None is unknown."""

    model: str
    # The type in its revision code, and the last eight hexadecimal digits of its serial number.
    type: int | None = None
    serial: int | None = None
    boot_partition: int | None = None


PI_4 = Board("Raspberry Pi 4 Model B")


class _Filter(NamedTuple):
    """A line in brackets. It replaces an earlier one of its kind, and combines with the others."""

    kind: str
    holds: bool | None


def _cell(name: str) -> int | None:
    """Return a number from the device tree."""
    try:
        data = (_DEVICE_TREE / name).read_bytes()
    except OSError:
        return None
    return int.from_bytes(data, "big") if len(data) == 4 else None


def this_board(model: str) -> Board:
    """Read what the firmware has recorded about this board."""
    revision = _cell("system/linux,revision") or 0
    is_new_style = revision & (1 << 23)
    serial = re.search(r"([0-9a-f]{8})\0?$", read_text(_DEVICE_TREE / "serial-number") or "")
    return Board(
        model,
        type=(revision >> 4) & 0xFF if is_new_style else None,
        serial=int(serial[1], 16) if serial else None,
        boot_partition=_cell("chosen/bootloader/partition"),
    )


def _is_model(name: str, board: Board) -> bool | None:
    for pattern, names in _MODELS:
        if re.match(f"Raspberry Pi {pattern}", board.model):
            return name in names
    return None


def _equals(known: int | None, number: str) -> bool | None:
    return None if known is None else known == int(number, 0)


def _expression(found: re.Match[str], board: Board) -> _Filter:
    """Judge [NAME=1], [NAME&1], [NAME&3=1], [NAME<1] or [NAME>1]."""
    name, mask, comparison, number = found.groups()
    # The other variables, such as boot_count and a GPIO pin, may differ at the next boot.
    value = board.boot_partition if name == "boot_partition" else None
    if value is None:
        return _Filter(name, None)
    if mask:
        value &= int(mask, 0)
    if comparison:
        return _Filter(name, _COMPARISONS[comparison](value, int(number, 0)))
    return _Filter(name, value != 0)


def _judge(text: str, board: Board) -> _Filter:
    """Return the kind of the filter [text], and whether it holds."""
    if text in ("none", "tryboot"):
        return _Filter(text, False)
    if re.fullmatch(r"(pi|cm)[0-9]+[sw+]?", text):
        return _Filter("model", _is_model(text, board))
    if re.fullmatch(f"board-type=({_NUMBER})", text):
        return _Filter("board-type", _equals(board.type, text.partition("=")[2]))
    if re.fullmatch("0x[0-9a-fA-F]{1,8}", text):
        return _Filter("serial", _equals(board.serial, text))
    if re.match("EDID=|HDMI:|gpio[0-9]+=", text):
        return _Filter("attached", None)
    found = _EXPRESSION.fullmatch(text)
    if found and (found[2] or found[3]):
        return _expression(found, board)
    return _Filter("unknown", None)


def _may_replace(new: str, old: str) -> bool:
    """Return whether the documentation leaves open that two kinds of filter are one kind."""
    if new == "unknown":
        return old != "none"
    if old == "boot_partition":
        return new not in ("none", "tryboot", "model", "board-type", "serial", "attached")
    return {new, old} == {"model", "board-type"}


class _Reading:
    """One pass over a config.txt and its includes."""

    def __init__(self, folder: Path, board: Board) -> None:
        self._folder, self._board = folder, board
        self._filters: dict[str, bool | None] = {}
        self._includes = 0
        # The possible values of the settings that matter here. "" is unset.
        self.values = {
            "cmdline": ["cmdline.txt"],
            "os_prefix": [""],
            "upstream_kernel": [""],
            "kernel": [""],
            "boot_ramdisk": [""],
        }

    def read(self, name: str, is_read: bool = True) -> None:
        """Apply a file. Without `is_read`, the firmware may or may not include it."""
        for whole in (read_text(self._folder / name.lstrip("/")) or "").splitlines():
            line = re.split(r"(?:^|\s)#", whole[:_LINE_LENGTH])[0].strip()
            if line.startswith("["):
                self._filter(line[1:].partition("]")[0])
            elif False not in self._filters.values():
                self._statement(line, is_read and None not in self._filters.values())

    def _filter(self, text: str) -> None:
        if text == "all":
            self._filters = {}
            return
        new = _judge(text, self._board)
        for kind, holds in self._filters.items():
            if holds is False and _may_replace(new.kind, kind):
                self._filters[kind] = None
        self._filters[new.kind] = new.holds

    def _statement(self, line: str, is_certain: bool) -> None:
        key, equals, value = line.partition("=")
        if re.match(r"include\s", line):
            self._include(line.split(None, 1)[1], is_certain)
        elif equals and key in self.values:
            self.values[key] = [value] if is_certain else [*self.values[key], value]

    def _include(self, name: str, is_certain: bool) -> None:
        self._includes += 1
        if self._includes > _MOST_INCLUDES:
            raise Refusal(f"{self._folder / 'config.txt'} includes {name} without end")
        before = dict(self._filters)
        self.read(name, is_certain)
        if not is_certain and self._filters != before:
            # The included file's last filters are in force only if it was read.
            self._filters = {"unknown": None}


def _has(folder: Path, prefix: str, pattern: str) -> bool:
    """Return whether a file's name is the prefix, followed by a match of the pattern."""
    parent, start = prefix.rpartition("/")[::2]
    inside = folder / parent.lstrip("/")
    names = [path.name for path in inside.iterdir()] if inside.is_dir() else []
    return any(re.fullmatch(re.escape(start) + pattern, name) for name in names)


def _is_viable(folder: Path, prefix: str, kernels: list[str]) -> bool:
    """Return whether the firmware surely keeps an os_prefix: it has a kernel and a device tree."""
    patterns = [re.escape(kernel) or r"kernel.*\.img" for kernel in kernels]
    return all(_has(folder, prefix, pattern) for pattern in (*patterns, r".*\.dtb"))


def command_line_files(folder: Path, board: Board) -> list[Path]:
    """Return the files of a boot partition that may give the next boot its kernel command line.

    Raises Refusal if that is no file that could be edited.
    """
    reading = _Reading(folder, board)
    reading.read("config.txt")
    values = reading.values
    if "1" in values["boot_ramdisk"] and (folder / "boot.img").exists():
        raise Refusal(f"{folder / 'config.txt'} sets boot_ramdisk, so the board boots boot.img")
    prefixes = values["os_prefix"]
    if "1" in values["upstream_kernel"] and "" in prefixes:
        prefixes = [*prefixes, "upstream/"]
    found = []
    for name in values["cmdline"]:
        plain = folder / name.lstrip("/")
        for prefix in prefixes:
            # An absolute name is exempt from the prefix.
            prefixed = plain if name.startswith("/") else folder / f"{prefix}{name}".lstrip("/")
            found.append(prefixed)
            if not (prefixed.is_file() and _is_viable(folder, prefix, values["kernel"])):
                found.append(plain)
    return [path for path in dict.fromkeys(found) if path.is_file()]
