"""A kernel command line: which of its options count, and editing it token by token."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Sequence

from ..common.errors import Refusal
from ..common.files import read_text
from . import config_txt

MEMORY_ON, MEMORY_OFF = "cgroup_enable=memory", "cgroup_disable=memory"
LEGACY = "systemd.unified_cgroup_hierarchy=0"
# Ubuntu's A/B boot; Ubuntu, and Raspberry Pi OS from Bookworm; older Raspberry Pi OS.
_FOLDERS = ("firmware/current", "firmware", ".")
# systemd's spellings of a boolean. An option without a value is true.
_BOOLEANS = {
    "1": ("", "1", "y", "yes", "t", "true", "on"),
    "0": ("0", "n", "no", "f", "false", "off"),
}


def tokens(line: str) -> list[str]:
    """Split a kernel command line into options, keeping quoted text together."""
    return re.findall(r'(?:"[^"]*"|\S)+', line)


def _parse(token: str) -> tuple[str, str]:
    """Return an option's name and value. Quotes do not count, and `-` in a name equals `_`."""
    name, value = re.sub(r"[\"'\\]", "", token).partition("=")[::2]
    return name.replace("-", "_"), value


def _lists(token: str, name: str, items: Iterable[str]) -> bool:
    """Return whether a token is the option `name`, with one of `items` in its list."""
    found, value = _parse(token)
    return found == name and not {*items}.isdisjoint(value.split(","))


def _contradicts(token: str, option: str) -> bool:
    """Return whether a token undoes one of the testbed's options, if it comes later."""
    if option == MEMORY_ON:
        return _lists(token, "cgroup_disable", ["memory"])
    (name, value), (our_name, our_value) = _parse(token), _parse(option)
    return name == our_name and value.lower() not in _BOOLEANS.get(our_value, (our_value,))


def overruling(wanted: Sequence[str], line: str) -> str | None:
    """Return a token of the command line that keeps one of the `wanted` options from working."""
    words = tokens(line)
    for option in wanted:
        # The kernel stops reading at `--`, and systemd does not.
        read = words[: _end(words)] if option == MEMORY_ON else words
        for token in reversed(read):
            if token == option:
                break
            if _contradicts(token, option):
                return token
    if LEGACY in wanted:
        # No other option takes this one back, wherever it stands.
        for token in words[: _end(words)]:
            if _lists(token, "cgroup_no_v1", ["all", "named"]):
                return token
    return None


def in_force(wanted: Sequence[str], running: str) -> bool:
    """Return whether a command line has the options, and nothing that overrules them."""
    return set(wanted) <= set(tokens(running)) and not overruling(wanted, running)


def _end(words: list[str]) -> int:
    """Return where the kernel's options end, and init's arguments begin."""
    return words.index("--") if "--" in words else len(words)


def _first_line(path: Path) -> str:
    return (read_text(path) or "").partition("\n")[0]


def _root(line: str) -> list[str]:
    """Return the last root= option as a list, which is empty if there is none."""
    return [token for token in tokens(line) if token.startswith("root=")][-1:]


def _comparable(line: str) -> list[str]:
    """Return a line's options from last to first, without repeats and those that may differ.

    Cgroup options may await a reboot, and the firmware replaces the aliases of the serial ports.
    """
    words = dict.fromkeys(reversed(tokens(line)))
    return [word for word in words if not re.search(r"(?i)cgroup|=(serial|ttyS|ttyAMA)\d", word)]


def _running_file(possible: list[Path], running: str) -> Path | None:
    """Return the file that gives the longest end of the running line, unless two do.

    The firmware puts options of its own before those of the file.
    """
    ending = _comparable(running)
    lines = {path: _comparable(_first_line(path)) for path in possible}
    lengths = {path: len(line) for path, line in lines.items() if line == ending[: len(line)]}
    best = [path for path, length in lengths.items() if length == max(lengths.values())]
    return best[0] if len(best) == 1 else None


def booted(boot: Path, running: str, board: config_txt.Board = config_txt.PI_4) -> Path | None:
    """Return the Pi's cmdline.txt whose root= matches the running kernel's, or None.

    Raises Refusal if config.txt and the running command line leave several files possible.
    """
    for folder in (boot / name for name in _FOLDERS):
        if folder.name == "current" and (folder.parent / "config.txt").exists():
            # That file says whether this folder is booted.
            continue
        possible = [
            path
            for path in config_txt.command_line_files(folder, board)
            if _root(running) and _root(_first_line(path)) == _root(running)
        ]
        if len(possible) > 1:
            found = _running_file(possible, running)
            if not found:
                raise Refusal(
                    f"{folder / 'config.txt'} may boot {' or '.join(map(str, possible))}, and the "
                    "running kernel's command line does not show which"
                )
            return found
        if possible:
            return possible[0]
    return None


def _without_memory(token: str) -> list[str]:
    """Return what is left of a cgroup_disable= without the memory controller."""
    others = [name for name in _parse(token)[1].split(",") if name and name != "memory"]
    return [f"cgroup_disable={','.join(others)}"] if others else []


def edit(text: str, add: Sequence[str], remove: Iterable[str] = ()) -> tuple[str, list[str]]:
    """Add and remove options. Return the new single line, and the options that were dropped.

    The firmware reads only the first line. From any later line only the cgroup options are kept,
    since any other could stop the board from booting.
    """
    first, rest = text.strip().partition("\n")[::2]
    words, stray = tokens(first), tokens(rest)
    end, unwanted = _end(words), set(remove) - set(add)
    kernel: list[str] = []
    for token in words[:end] + [token for token in stray if token.startswith("cgroup_")]:
        if MEMORY_ON in add and _contradicts(token, MEMORY_ON):
            kernel += _without_memory(token)
        elif token not in unwanted and not any(_contradicts(token, option) for option in add):
            kernel.append(token)
    kernel += [token for token in add if token not in kernel]
    # The last of a repeated token stays: it decides the console. Huge page options pair by order.
    kernel = [
        token
        for index, token in enumerate(kernel)
        if token not in kernel[index + 1 :] or token.startswith("hugepages")
    ]
    left_out = [token for token in stray if not token.startswith("cgroup_")]
    return " ".join(kernel + words[end:]) + "\n", left_out


def undo(text: str, added: Sequence[str], displaced: Sequence[str]) -> str:
    """Take the testbed's options out of a text that others have edited since, and put theirs back.

    Those go where the testbed's stood, so that an option that was added after them still wins.
    """
    first, newline, rest = text.lstrip().partition("\n")
    words = tokens(first)
    end, ours = _end(words), set(added) - set(displaced)
    place = next((index for index, token in enumerate(words[:end]) if token in ours), end)
    back = [token for token in displaced if token not in words]
    after = [token for token in words[place:end] if token not in ours]
    undone = words[:place] + back + after + words[end:]
    return text if undone == words else " ".join(undone) + newline + rest
