"""What the release left on a host is still understood. See released/README.md.

A temporary folder stands in for the host's root. The one program that is started is dpkg-query, on
a database of that host's packages; any other succeeds without being run.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.config import pins
from testbed.host.common import files, paths, process
from testbed.host.engines.docker import docker_config
from testbed.host.linux import permissions, tuning
from testbed.host.provision import boot, components
from testbed.host.provision.reset import Reset
from testbed.host.state import ledger
from tools import released

HOST = released.RELEASED / "host"


def dpkg_database(root):
    stanzas = []
    for state, name in map(str.split, (HOST / "dpkg-query.txt").read_text().splitlines()):
        wanted = {"ii": "install", "hi": "hold"}[state]
        stanzas.append(f"Package: {name}\nStatus: {wanted} ok installed\nVersion: 1\n")
    folder = root / "var/lib/dpkg"
    folder.mkdir()
    (folder / "status").write_text("\n".join(stanzas))
    return folder


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = shutil.copytree(HOST, tmp_path / "root")
    for path in root.rglob("*.json"):
        path.write_text(path.read_text().replace('"/', f'"{root}/'))
    fstab = root / "etc/fstab"
    fstab.write_text(fstab.read_text().replace(" /", f" {root}/"))

    def moved(value):
        if type(value) is tuple:
            return tuple(map(moved, value))
        is_absolute = isinstance(value, Path) and value.is_absolute()
        return root / value.relative_to("/") if is_absolute else value

    for name, module in list(sys.modules.items()):
        # A moved module may be listed under its old path too.
        if name.startswith("testbed.host.") and name == module.__name__:
            for key, value in list(vars(module).items()):
                if isinstance(value, Path | tuple):
                    monkeypatch.setattr(module, key, moved(value))

    database = dpkg_database(root)

    def run(argv, *_, **__):
        if argv[0] != "dpkg-query":
            return process.Finished(list(argv), 0)
        done = subprocess.run([argv[0], f"--admindir={database}", *argv[1:]], capture_output=True)
        return process.Finished(list(argv), done.returncode, done.stdout, done.stderr)

    monkeypatch.setattr(process, "run", run)
    monkeypatch.setitem(paths.ENVIRONMENT, "PATH", str(root / "bin"))
    monkeypatch.setattr(paths, "has_systemd", lambda: False)
    # The folder need not be root's.
    monkeypatch.setattr(permissions, "exposed", lambda paths: None)
    return root


def stored_ledger(root):
    return json.loads((root / "var/lib/testbed/ledger.json").read_text())


def test_reset_would_take_back_every_entry_of_the_ledger(root):
    entries = stored_ledger(root)
    assert len(entries) == 7
    for name in (*entries["files"], *entries["folders"]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    reset = Reset(check=True)
    reset.run()

    def named_in(verb):
        lines = [line for line in reset.changes if verb in line]
        return {word.rstrip(":") for line in lines for word in line.split()}

    assert named_in("delete") >= {*entries["files"], *entries["folders"], str(paths.LEDGER)}
    assert named_in("remove the packages") >= {*entries["packages"]}
    assert named_in("hold") >= {*entries["holds"]}
    assert named_in("fstab") >= {*entries["mounts"]}
    assert named_in("runtimes.testbed-runc") >= {*entries["docker_config"]}
    assert named_in("cgroup_enable=memory") >= {*entries["cmdline"]}


def test_the_operators_files_are_put_back(root):
    entries = stored_ledger(root)
    boot.withdraw(check=False)
    ((path, entry),) = entries["cmdline"].items()
    assert Path(path).read_text() == entry["original"] != entry["written"]
    ((path, entry),) = ledger.read("docker_config").items()
    docker_config.withdraw(Path(path), entry["existed"], check=False)
    assert not Path(path).exists()


def test_a_new_entry_keeps_the_old_ones(root):
    before = stored_ledger(root)
    ledger.note("packages", {"new": None})
    before["packages"]["new"] = None
    assert {kind: ledger.read(kind) for kind in before} == before


def test_the_tuning_of_a_killed_run_is_put_back(root):
    path = root / "var/lib/testbed/tuning.json"
    record = json.loads(path.read_text())
    # The host has not been restarted since.
    record["boot"] = files.read_text("/proc/sys/kernel/random/boot_id")
    path.write_text(json.dumps(record))
    settings = [Path(step["file"]) for step in record["steps"]]
    for setting, step in zip(settings, record["steps"], strict=True):
        setting.parent.mkdir(parents=True, exist_ok=True)
        setting.write_text(step["new"])
    tuning.restore()
    assert [setting.read_text() for setting in settings] == ["powersave", "0", "always"]
    assert not path.exists()


@pytest.mark.parametrize("name", ["runc", "runsc", "containerd", "mine"])
def test_an_installed_component_is_not_installed_again(root, tmp_path, name):
    (path,) = root.glob(f"opt/testbed/components/{name}/*/component.json")
    record = json.loads(path.read_text())
    # The programs are too large to keep, so the script stands in for each.
    program = Path(shutil.copy(released.RELEASED / "lab/mine", record["path"]))
    record["digest"] = files.file_digest(program)
    path.write_text(json.dumps(record))
    run = json.loads((released.unpack("packed-run.tar.gz", tmp_path) / "run.json").read_text())
    pin = run["pins"]["host1"]["components"][name]
    assert components.found(pins.component(name, pin, "amd64")) == record
