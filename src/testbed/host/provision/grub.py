"""Kernel options through GRUB: a drop-in file whose options win over the operator's."""

from __future__ import annotations

import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple, Sequence

from ..common import files, process
from ..common.errors import Refusal
from ..state import ledger
from . import cmdline

DROP_IN = Path("/etc/default/grub.d/99-testbed.cfg")
_DEFAULTS = Path("/etc/default/grub")
_MENU = Path("/boot/grub/grub.cfg")
# In their order on the command line. A recovery entry gets only the first.
_VARIABLES = ("GRUB_CMDLINE_LINUX", "GRUB_CMDLINE_LINUX_DEFAULT")


class _Step(NamedTuple):
    """The command line that GRUB's settings give once a file has been read."""

    path: Path
    line: str


def _is_installed() -> bool:
    return bool(shutil.which("update-grub", path="/usr/sbin:/sbin:/usr/bin"))


def _update() -> None:
    process.output(["update-grub"], 1800)


def _steps(drop_in: str) -> list[_Step]:
    """Source GRUB's settings as grub-mkconfig does, with `drop_in` as the testbed's file."""
    others = [path for path in DROP_IN.parent.glob("[!.]*.cfg") if path.exists()]
    sources = [_DEFAULTS] if _DEFAULTS.is_file() else []
    sources += sorted({*others, DROP_IN})
    script = ["sysconfdir=/etc"]
    for path in sources:
        script.append(drop_in if path == DROP_IN else f". {shlex.quote(str(path))} >/dev/null")
        script.append(f'printf \'%s %s\\0\' "${{{_VARIABLES[0]}-}}" "${{{_VARIABLES[1]}-}}"')
    result = process.run(["sh", "-c", "\n".join(script)], 60)
    lines = result.text.split("\0")[:-1]
    if len(lines) < len(sources):
        raise Refusal(
            f"the shell stops in {sources[len(lines)]} ({result.complaint()}), and so would "
            "update-grub; fix that file"
        )
    return [_Step(path, lines[index]) for index, path in enumerate(sources)]


def _explain(options: Sequence[str], steps: list[_Step]) -> str:
    """Say which of the operator's files keeps the options from working."""
    rival = cmdline.overruling(options, steps[-1].line)
    # The last file that ended their effect, or else the first that has the rival.
    culprits = [
        step
        for earlier, step in zip(steps, steps[1:])
        if cmdline.in_force(options, earlier.line) and not cmdline.in_force(options, step.line)
    ][-1:]
    culprits += [step for step in steps if rival in cmdline.tokens(step.line)]
    path, line = (culprits or steps[-1:])[0]
    rival = cmdline.overruling(options, line)
    if rival:
        return f"{path} sets {rival}, which overrules {' '.join(options)}; remove it"
    return (
        f"{path} discards the kernel options of {DROP_IN}; make it append, as in "
        f'{_VARIABLES[1]}="${_VARIABLES[1]} ..."'
    )


def _drop_in(options: Sequence[str]) -> str:
    """Return the shortest drop-in file whose options win. Raises Refusal if none does."""
    text = ""
    for variable in _VARIABLES:
        text += f'{variable}="${variable} {" ".join(options)}"\n'
        steps = _steps(text)
        if cmdline.in_force(options, steps[-1].line):
            return text
    raise Refusal(_explain(options, steps))


def _menu_has(options: Sequence[str]) -> bool:
    """Return whether the options work in the first entry of grub.cfg that has them."""
    lines = re.findall(r"^\s*linux(?:efi|16)?\s(.*)", files.read_text(_MENU) or "", re.M)
    ours = [line for line in lines if {*options} <= {*cmdline.tokens(line)}]
    return bool(ours) and cmdline.in_force(options, ours[0])


def ensure(options: Sequence[str], check: bool) -> list[str]:
    """Set kernel options in the drop-in file, and return the changes."""
    line = " ".join(options)
    if not _is_installed():
        raise Refusal(f"the host has no GRUB; add {line} to its boot loader yourself")
    text = _drop_in(options)
    if not check:
        ledger.make_folder(DROP_IN.parent)
    changes = ledger.own_file(DROP_IN, text, check)
    if changes or not _menu_has(options):
        changes.append("update-grub")
        if not check:
            _update()
            if not _menu_has(options):
                raise Refusal(
                    f"after update-grub, no entry of {_MENU} boots with {line}; see whether a "
                    f"script in /etc/grub.d ignores or overrules {_VARIABLES[0]}"
                )
    return changes


def withdraw(check: bool) -> list[str]:
    """Remove the drop-in file, and return the changes."""
    if str(DROP_IN) not in ledger.read("files"):
        return []
    if not check:
        DROP_IN.unlink(missing_ok=True)
        if _is_installed():
            _update()
    return [f"remove {DROP_IN}, and update-grub"]
