"""What a Kata sandbox needs on the host, whichever engine starts it, and the proof that it ran."""

from __future__ import annotations

import base64
import os
import shlex
import shutil
from pathlib import Path
from typing import Any, BinaryIO, Mapping, Sequence

from ..common import files, paths, process
from ..common.errors import InvalidResult, Refusal
from ..linux import mounts, procfs
from ..linux.procfs import Process
from . import kata_config
from .vm import guest, loop

# The names of the processes that make up a guest, as the kernel shortens them.
PROCESSES = ("qemu-system", "cloud-hyperviso", "virtiofsd")
DAX_REMEDY = "use the variant kata, or pin an archive of your own whose QEMU and virtiofsd have DAX"
_TEMPLATES = Path("/run/testbed-kata-templates")
_VOLUMES = Path("/run/kata-containers/shared/direct-volumes")


class Kata:
    def __init__(self, stack: Mapping[str, Any], resources: Mapping[str, Any]) -> None:
        size = guest.size(stack, resources)
        self._stack = stack
        self._settings = stack["settings"]
        self._table = kata_config.hypervisor_table(stack)
        self._template = _TEMPLATES / f"{stack['variant']}-{size.cpus}-{size.mebibytes}"
        self._config = kata_config.make(stack, size, self._template)
        if "cpuset" in resources:
            # Otherwise only the guest's CPUs would be confined, and not the I/O done for them.
            self._config.set("runtime", sandbox_cgroup_only=True)
        self._vmm = Path(self._config.get(self._table, "path"))
        self._volume: Path | None = None
        self._device: BinaryIO | None = None

    def configure(self) -> None:
        """The engines know the file's place. It is written anew for each sandbox's size."""
        if self._settings.get("dax"):
            device = process.run([str(self._vmm), "-device", "vhost-user-fs-pci,help"], 120)
            if device.status == 0 and "cache-size" not in device.text:
                raise Refusal(f"{self._vmm} is built without DAX; {DAX_REMEDY}")
        path = paths.kata_configuration(self._stack["variant"])
        path.parent.mkdir(parents=True, exist_ok=True)
        firmware = kata_config.home(self._stack) / "share/kata-qemu/qemu"
        if self._settings["hypervisor"] == "qemu" and firmware.is_dir():
            # A release's QEMU looks for its firmware under /opt/kata.
            launcher = path.with_name("qemu")
            words = (shlex.quote(str(word)) for word in (self._vmm, firmware))
            _write(launcher, '#!/bin/sh\nexec {} "$@" -L {}\n'.format(*words))
            launcher.chmod(0o755)
            self._config.set(self._table, path=str(launcher))
        _write(path, str(self._config))

    def lacks_template(self) -> bool:
        return bool(self._settings["template"]) and not (self._template / "state").exists()

    def pass_disk(self, folder: Path, disk: Path) -> None:
        """Have the guest mount `disk` where the engine asks for `folder`."""
        # Kata hands its VMM no plain file.
        self._device = loop.attach(disk, self._settings["direct_io"])
        self._volume = _VOLUMES / base64.urlsafe_b64encode(os.fsencode(folder)).decode()
        self._volume.mkdir(mode=0o700, parents=True, exist_ok=True)
        volume = {"volume-type": "block", "device": self._device.name, "fstype": "ext4"}
        # Kata passes over this last key, which tells `sweep` that the volume is ours.
        files.write_json(self._volume / "mountInfo.json", {**volume, "file": str(disk)})

    def release(self) -> None:
        if self._volume:
            shutil.rmtree(self._volume)
            self._volume = None
        if self._device:
            self._device.close()

    def evidence(self, tree: Sequence[Process], seen: Mapping[str, str]) -> dict[str, Any]:
        """Told from the guest's running processes, and from its own report."""
        vmm = _running(self._vmm, tree)
        keys = [key for key in ("kernel", "image", "initrd") if self._config.get(self._table, key)]
        paths = [self._vmm, *(Path(self._config.get(self._table, key)) for key in keys)]
        if self._settings["hypervisor"] == "qemu" and str(paths[1].resolve()) not in vmm.args:
            raise InvalidResult(f"QEMU did not boot {paths[1]}")
        guest.check_kernel(paths[1], seen)
        if self._settings["template"] and "-incoming" not in vmm.args:
            raise InvalidResult("Kata booted the guest, and did not clone its template")
        if self._settings["shared_fs"] == "virtio-fs":
            paths.append(Path(self._config.get(self._table, "virtio_fs_daemon")))
            args = _running(paths[-1], tree).args
            direct = "--allow-direct-io" in args
            cache = f"--cache={self._settings['cache']}"
            if cache not in args or direct != self._settings["direct_io"]:
                raise InvalidResult(f"virtiofsd runs with other settings: {shlex.join(args)}")
        return {
            "platform": self._settings["hypervisor"],
            "files": {str(path): files.file_digest(path) for path in paths},
            "configuration": str(self._config),
        }


def _write(path: Path, text: str) -> None:
    if files.read_text(path) != text.strip():
        files.replace(path, text.encode())


def _running(program: Path, tree: Sequence[Process]) -> Process:
    found = next((entry for entry in tree if entry.link("exe") == str(program.resolve())), None)
    if found is None:
        raise InvalidResult(f"{program} is not among the container's processes")
    return found


def _is_clone(entry: Process) -> bool:
    return entry.name.startswith(PROCESSES) and f"={_TEMPLATES}/" in " ".join(entry.args)


def sweep() -> None:
    """A template holds a guest's whole memory. Our volumes are left only by a killed runner."""
    procfs.kill_all(lambda: list(filter(_is_clone, procfs.processes())))
    for mount in mounts.table():
        if _TEMPLATES in Path(mount.point).parents:
            process.output(["umount", mount.point], 120)
    if _TEMPLATES.exists():
        shutil.rmtree(_TEMPLATES)
    for note in _VOLUMES.glob("*/mountInfo.json"):
        if f'/{paths.DATA_DISK}"' in note.read_text(errors="replace"):
            shutil.rmtree(note.parent)
