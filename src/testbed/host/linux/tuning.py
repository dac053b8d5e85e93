"""Applying `testbed_tuning` for the length of a run, and restoring the old values.

The old values are saved to disk before anything changes, so a later run or a reset can restore them
after a crash. A reboot also resets every one of these settings.
"""

from __future__ import annotations

import json
import os
import re
import struct
from pathlib import Path
from typing import Callable, Iterator, Mapping

from ..common import files, paths, process, units
from ..common.errors import Refusal
from ..common.files import read_text
from ..model import SavedTuning, Tuning, TuningOutcome, TuningStep, TuningValue

SYS = Path("/sys")
CPU_LATENCY = Path("/dev/cpu_dma_latency")
# In microseconds. It is far above the exit latency of any idle state.
_LONGEST_LATENCY = 1_000_000
# The devices that this process holds open.
_held: list[int] = []
_BOOT_ID = "/proc/sys/kernel/random/boot_id"
# Where packages put their units. The operator's own are under /etc and /run.
_PACKAGED = ("/lib/systemd/", "/usr/lib/systemd/")


def _value(path: Path) -> str | None:
    """Read a sysfs setting. From a list of choices, return the selected one in brackets."""
    text = read_text(path)
    chosen = re.search(r"\[(.*)\]", text or "")
    return chosen[1] if chosen else text


def _writes(values: Mapping[Path, str]) -> Iterator[TuningStep]:
    """Yield a step for each of these files that the host has."""
    for path, new in values.items():
        # The files of a CPU that is offline cannot be read.
        if _value(path) is not None:
            yield {"file": str(path), "old": _value(path), "new": new}


def _policies() -> list[Path]:
    return sorted(SYS.glob("devices/system/cpu/cpufreq/policy*"))


def _governor(name: str) -> list[TuningStep] | None:
    """Return the steps that set the CPU frequency governor.

    `performance` also sets the energy preference, which amd-pstate does not restore. The preference
    cannot be written under that governor, so its steps come last.
    """
    steps = list(_writes({policy / "scaling_governor": name for policy in _policies()}))
    for path in (policy / "energy_performance_preference" for policy in _policies()):
        if _value(path):
            steps.append({"file": str(path), "old": _value(path)})
    return steps or None


def _turbo(wanted: bool) -> list[TuningStep] | None:
    """Return the steps that turn turbo on or off."""
    cpu = SYS / "devices/system/cpu"
    on, off = str(int(wanted)), str(int(not wanted))
    steps = list(_writes({cpu / "intel_pstate/no_turbo": off, cpu / "cpufreq/boost": on}))
    if steps or wanted:
        return steps or None
    return _nominal_clock()


def _nominal_clock() -> list[TuningStep] | None:
    """Return steps that cap each CPU at its nominal frequency, for hosts with no turbo switch."""
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    caps = {}
    for policy in _policies():
        limit, cpus = _value(policy / "scaling_max_freq"), _value(policy / "affected_cpus")
        if not limit or not cpus:
            continue
        nominal = _value(SYS / f"devices/system/cpu/cpu{cpus.split()[0]}/acpi_cppc/nominal_freq")
        # Before Linux 6.7 this driver accepts a limit and ignores it.
        ignored = _value(policy / "scaling_driver") == "amd-pstate-epp" and kernel < (6, 7)
        if ignored or not int(nominal or 0):
            return None
        caps[policy / "scaling_max_freq"] = str(min(int(limit), int(nominal or 0) * 1000))
    return list(_writes(caps)) or None


def _huge_pages(mode: str) -> list[TuningStep] | None:
    return list(_writes({SYS / "kernel/mm/transparent_hugepage/enabled": mode})) or None


def _swap(wanted: bool) -> list[TuningStep]:
    return [] if wanted else list(_swap_off())


def _timers(wanted: bool) -> list[TuningStep] | None:
    if not paths.has_systemd():
        return None
    return [] if wanted else list(_timers_off())


def latency(value: object) -> int:
    """Read `cstate_latency`, or raise ValueError."""
    if not re.fullmatch(r"[0-9]+", str(value)) or units.whole(value) > _LONGEST_LATENCY:
        raise ValueError(
            f"{value!r} is not a number of microseconds up to {_LONGEST_LATENCY}; 0 allows no "
            "C-state, and 2 usually only C1"
        )
    return units.whole(value)


def _cstates(microseconds: int) -> list[TuningStep] | None:
    """Return the step that keeps the CPUs out of deep idle states. Only an idle driver obeys it."""
    driver = read_text(SYS / "devices/system/cpu/cpuidle/current_driver")
    if driver in (None, "none") or not CPU_LATENCY.exists():
        return None
    return [{"hold": str(CPU_LATENCY), "value": microseconds}]


def _cool_below() -> list[TuningStep] | None:
    """Return no steps on a Raspberry Pi, where the runner waits before each sample instead."""
    model = read_text(SYS / "firmware/devicetree/base/model") or ""
    return [] if model.startswith("Raspberry Pi") else None


# One entry for each key of `Tuning`. It returns the steps, or None if the host lacks the setting.
_SETTINGS: Mapping[str, Callable[[Tuning], list[TuningStep] | None]] = {
    "governor": lambda tuning: _governor(tuning["governor"]),
    "turbo": lambda tuning: _turbo(tuning["turbo"]),
    "transparent_hugepages": lambda tuning: _huge_pages(tuning["transparent_hugepages"]),
    "swap": lambda tuning: _swap(tuning["swap"]),
    "timers": lambda tuning: _timers(tuning["timers"]),
    "cstate_latency": lambda tuning: _cstates(tuning["cstate_latency"]),
    "cool_below": lambda tuning: _cool_below(),
}


def _swap_unit(area: str) -> str | None:
    """Return the systemd unit of a swap area, or None. Only its unit can bring zram back."""
    if not paths.has_systemd():
        return None
    unit = process.output(["systemd-escape", "--path", "--suffix=swap", area], 120).strip()
    show = ["systemctl", "show", "--value", "--property=FragmentPath", unit]
    return unit if process.output(show, 120).strip() else None


def _swap_off() -> Iterator[TuningStep]:
    """Yield a step that turns off each active swap area."""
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


def _timers_off() -> Iterator[TuningStep]:
    """Yield a step that stops the active timers that packages have installed.

    The operator's own timers keep running, since stopping one could skip a backup.
    """
    show = ["systemctl", "show", "--property=Id,ActiveState,FragmentPath", "*.timer"]
    active = []
    for block in process.output(show, 120).split("\n\n"):
        unit = dict(re.findall(r"^(\w+)=(.*)$", block, re.M))
        if unit.get("ActiveState") == "active" and unit["FragmentPath"].startswith(_PACKAGED):
            active.append(unit["Id"])
    active.sort()
    if active:
        yield {"do": ["systemctl", "stop", *active], "undo": ["systemctl", "start", *active]}


def apply(wanted: Tuning, shares_kernel: bool) -> dict[str, TuningOutcome]:
    """Apply `testbed_tuning` to the host, and return the outcome of each setting."""
    values: dict[str, TuningValue] = {}
    for name, value in wanted.items():
        assert isinstance(value, (str, int, float))
        values[name] = value
    if shares_kernel:
        reason = "the host is a container, whose kernel is not ours to tune"
        return {name: {"wanted": value, "reason": reason} for name, value in values.items()}
    restore()
    planned = {name: _SETTINGS[name](wanted) for name in values}
    # What is held ends with this process, so there is nothing to save.
    steps: list[TuningStep] = [
        step for found in planned.values() for step in found or [] if "hold" not in step
    ]
    if steps:
        files.write_json(paths.TUNING, SavedTuning(boot=read_text(_BOOT_ID), steps=steps))
    outcomes: dict[str, TuningOutcome] = {}
    for name, found in planned.items():
        if found is None:
            outcomes[name] = {"wanted": values[name], "reason": "the host has no such setting"}
            continue
        outcomes[name] = {"wanted": values[name], "steps": found}
        try:
            for step in found:
                _do(step)
        except (OSError, Refusal) as error:
            raise Refusal(
                f"cannot set testbed_tuning.{name} to {values[name]} ({error}); choose a value "
                "that the host offers, or leave it out"
            ) from error
    return outcomes


def _write_if_different(path: Path, value: str) -> None:
    if _value(path) != value:
        path.write_text(value)


def _do(step: TuningStep) -> None:
    if "hold" in step:
        _held.append(os.open(step["hold"], os.O_WRONLY))
        os.write(_held[-1], struct.pack("i", step["value"]))
    elif "file" not in step:
        process.output(step["do"], 1800)
    elif "new" in step:
        _write_if_different(Path(step["file"]), step["new"])


def _undo(step: TuningStep) -> None:
    if "undo" in step:
        # swapon fails for an area that is already on.
        if step.get("swap") not in (read_text("/proc/swaps") or "").split():
            process.output(step["undo"], 1800)
    elif "file" in step and step["old"] is not None:
        _write_if_different(Path(step["file"]), step["old"])


def restore() -> list[str]:
    """Restore the saved settings, if any, and return the changes. It tries every step."""
    while _held:
        os.close(_held.pop())
    if not paths.TUNING.exists():
        return []
    saved: SavedTuning = json.loads(paths.TUNING.read_text())
    failures = []
    # A reboot has already reset every setting.
    if saved["boot"] == read_text(_BOOT_ID):
        for step in saved["steps"]:
            try:
                _undo(step)
            except (OSError, Refusal) as error:
                failures.append(str(error))
    if failures:
        raise Refusal(
            f"cannot put back the tuning ({'; '.join(failures)}); reboot the host, or set the old "
            f"values in {paths.TUNING} by hand and delete that file"
        )
    paths.TUNING.unlink()
    return ["put back the tuning"]


def not_applied(outcomes: Mapping[str, TuningOutcome]) -> list[str]:
    """Return a log line for each reason why `apply` skipped settings."""
    names: dict[str, list[str]] = {}
    for name, outcome in outcomes.items():
        if "reason" in outcome:
            names.setdefault(outcome["reason"], []).append(name)
    return [
        f"{', '.join(each)} {'was' if len(each) == 1 else 'were'} not tuned: {reason}"
        for reason, each in names.items()
    ]
