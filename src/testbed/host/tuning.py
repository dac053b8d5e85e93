"""Settings that hold for the length of a run.

The old values are on disk before anything changes, so whoever comes next can put them back. Each
setting is one that a reboot resets by itself.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Iterator, Mapping

from . import files, layout, process
from .errors import Refusal
from .files import read_text

SYS = Path("/sys")
_BOOT_ID = "/proc/sys/kernel/random/boot_id"
_TIMERS = (
    *("apt-daily", "apt-daily-upgrade", "dpkg-db-backup", "e2scrub_all", "fstrim", "logrotate"),
    *("man-db", "motd-news", "plocate-updatedb", "mlocate", "fwupd-refresh", "ua-timer"),
    *("systemd-tmpfiles-clean", "podman-auto-update", "xfs_scrub_all"),
)

# One change: a file with its old and new value, or a command and the one that undoes it.
Step = Mapping[str, Any]


def _value(path: Path) -> str | None:
    """Of a list of choices, the one in brackets."""
    text = read_text(path)
    chosen = re.search(r"\[(.*)\]", text or "")
    return chosen[1] if chosen else text


def _writes(values: Mapping[Path, str]) -> Iterator[Step]:
    for path, new in values.items():
        # The files of a CPU that is offline cannot be read.
        if _value(path) is not None:
            yield {"file": str(path), "old": _value(path), "new": new}


def _steps(name: str, value: Any) -> list[Step] | None:
    """None where the host has no such setting."""
    cpu = SYS / "devices/system/cpu"
    if name == "governor":
        found = _writes(dict.fromkeys(sorted(cpu.glob("cpufreq/policy*/scaling_governor")), value))
    elif name == "turbo":
        on, off = str(int(value)), str(int(not value))
        found = _writes({cpu / "intel_pstate/no_turbo": off, cpu / "cpufreq/boost": on})
    elif name == "transparent_hugepages":
        found = _writes({SYS / "kernel/mm/transparent_hugepage/enabled": value})
    elif name == "swap":
        return [] if value else list(_swap_off())
    else:
        return ([] if value else list(_timers_off())) if layout.has_systemd() else None
    return list(found) or None


def _swap_unit(area: str) -> str | None:
    """The unit that set the area up. A zram device that was off needs it to come back."""
    if not layout.has_systemd():
        return None
    unit = process.output(["systemd-escape", "--path", "--suffix=swap", area], 120).strip()
    show = ["systemctl", "show", "--value", "--property=FragmentPath", unit]
    return unit if process.output(show, 120).strip() else None


def _swap_off() -> Iterator[Step]:
    for line in (read_text("/proc/swaps") or "").splitlines()[1:]:
        name, *_, priority = line.split()
        area = name.replace("\\040", " ")
        unit = _swap_unit(area)
        if unit:
            yield {"do": ["systemctl", "stop", unit], "undo": ["systemctl", "start", unit]}
            continue
        # The kernel numbers the areas without a priority of their own downwards from -2.
        keep = [] if priority.startswith("-") else [f"--priority={priority}"]
        yield {"do": ["swapoff", area], "undo": ["swapon", *keep, area], "swap": name}


def _timers_off() -> Iterator[Step]:
    units = [f"{name}.timer" for name in _TIMERS]
    states = process.run(["systemctl", "is-active", *units], 120).text.split()
    active = [unit for unit, state in zip(units, states) if state == "active"]
    if active:
        yield {"do": ["systemctl", "stop", *active], "undo": ["systemctl", "start", *active]}


def apply(wanted: Mapping[str, Any], shares_kernel: bool) -> dict[str, Any]:
    """Apply the settings, and return what became of each."""
    if shares_kernel:
        reason = "the host is a container, whose kernel is not ours to tune"
        return {name: {"wanted": value, "reason": reason} for name, value in wanted.items()}
    restore()
    planned = {name: _steps(name, value) for name, value in wanted.items()}
    steps = [step for found in planned.values() for step in found or []]
    if steps:
        files.write_json(layout.TUNING, {"boot": read_text(_BOOT_ID), "steps": steps})
    record = {}
    for name, found in planned.items():
        detail = {"reason": "the host has no such setting"} if found is None else {"steps": found}
        record[name] = {"wanted": wanted[name], **detail}
        for step in found or []:
            try:
                _take(step, "new", "do")
            except (OSError, Refusal) as error:
                raise Refusal(
                    f"cannot set testbed_tuning.{name} to {wanted[name]} ({error}); choose a value "
                    "that the host offers, or leave it out"
                ) from error
    return record


def _take(step: Step, value: str, command: str) -> None:
    if "file" not in step:
        process.output(step[command], 1800)
    elif _value(Path(step["file"])) != step[value]:
        Path(step["file"]).write_text(step[value])


def restore() -> list[str]:
    """Put back what a run changed, if that is still to do. One failure does not stop the rest."""
    if not layout.TUNING.exists():
        return []
    record, failures = json.loads(layout.TUNING.read_text()), []
    for step in record["steps"] if record["boot"] == read_text(_BOOT_ID) else []:
        try:
            if step.get("swap") not in (read_text("/proc/swaps") or "").split():
                _take(step, "old", "undo")
        except (OSError, Refusal) as error:
            failures.append(str(error))
    if failures:
        raise Refusal(
            f"cannot put back the tuning ({'; '.join(failures)}); reboot the host, or set the old "
            f"values in {layout.TUNING} by hand and delete that file"
        )
    layout.TUNING.unlink()
    return ["put back the tuning"]
