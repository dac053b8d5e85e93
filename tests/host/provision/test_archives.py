"""Components from downloads: real archives, unpacked by the real tar into a temporary prefix."""

import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from testbed.host.common import files, paths
from testbed.host.common.errors import Refusal
from testbed.host.provision import apt, components, contents

SHIM = "opt/kata/bin/containerd-shim-kata-v2"
SHARE = "opt/kata/share/kata-containers"
GVISOR = ["runsc", "containerd-shim-runsc-v1", "gvisor-bin/gvisor-sentry"]


class NoApt(apt.Apt):
    """These tests run on the developer's machine, whose packages they must not touch."""

    def repair(self):
        return []

    def require_clean(self):
        pass

    def add(self, verb, *wanted):
        pytest.fail(f"this machine lacks {wanted}")


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "LEDGER", tmp_path / "ledger.json")
    monkeypatch.setattr(os, "sync", lambda: None)

    def make(name, program, members, packer="gzip", links=None, tar=()):
        tree, download = tmp_path / "trees" / name, tmp_path / f"{name}-download"
        for member in members:
            (tree / member).parent.mkdir(parents=True, exist_ok=True)
            (tree / member).write_text(member)
            (tree / member).chmod(0o755)
        for link, target in (links or {}).items():
            (tree / link).symlink_to(target)
        subprocess.run(["tar", "-I", packer, *tar, "-cf", download, "-C", tree, "."], check=True)
        folder, digest = tmp_path / "components" / name / "1", files.file_digest(download)
        return {
            **{"name": name, "version": "1", "package": None, "source": digest, "digest": digest},
            "companions": [],
            **{"download": str(download), "folder": str(folder), "binary": str(folder / program)},
        }

    return make


def install(*wanted):
    return components.Installer(False, NoApt()).ensure(wanted, [])


def tree_of(component):
    folder = Path(component["folder"])
    names = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    return names - {"component.json"}


@pytest.mark.parametrize("packer", ["gzip", "bzip2", "zstd"])
def test_gvisors_helpers_stay_beside_runsc_and_anyone_can_run_them(pinned, packer):
    runsc = pinned("runsc", "runsc", GVISOR, packer, tar=["--mode=go-rwx"])
    assert install(runsc).unavailable == {}
    assert tree_of(runsc) == set(GVISOR)
    folder = Path(runsc["folder"])
    paths = [folder, folder / "gvisor-bin", *(folder / name for name in GVISOR)]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o755}
    assert install(runsc).changes == []


def test_a_compressed_initrd_is_kept_as_it_is(pinned):
    initrd = pinned("initrd", "initrd", ["unused"])
    packed = subprocess.run(["zstd"], input=b"070701" * 200, capture_output=True, check=True).stdout
    Path(initrd["download"]).write_bytes(packed)
    install({**initrd, "digest": None})
    assert Path(initrd["binary"]).read_bytes() == packed


def test_katas_files_for_gpus_and_confidential_guests_are_left_out(pinned):
    used = [SHIM, "opt/kata/bin/qemu-system-x86_64", f"{SHARE}/vmlinux-6.18"]
    unused = [
        f"{SHARE}/vmlinux-6.18-nvidia-gpu",
        f"{SHARE}/kata-ubuntu-noble-confidential.image",
        "opt/kata/share/kata-qemu-snp-experimental/qemu/bios.bin",
    ]
    links = {
        f"{SHARE}/vmlinux.container": "vmlinux-6.18",
        f"{SHARE}/vmlinux-nvidia-gpu.container": "vmlinux-6.18-nvidia-gpu",
    }
    kata = pinned("kata-9p", SHIM, [*used, *unused], "zstd", links)
    other = pinned("mine", "mine", ["mine", "nvidia-hook"])
    install(kata, other)
    assert tree_of(kata) == {*used, f"{SHARE}/vmlinux.container"}
    assert tree_of(other) == {"mine", "nvidia-hook"}


def test_a_kata_whose_default_kernel_has_such_a_name_keeps_it(pinned):
    links = {f"{SHARE}/vmlinux.container": "vmlinux-experimental"}
    kata = pinned("kata", SHIM, [SHIM, f"{SHARE}/vmlinux-experimental"], links=links)
    install(kata)
    assert f"{SHARE}/vmlinux.container" in tree_of(kata)


def test_a_component_that_cannot_be_unpacked_costs_only_itself(pinned):
    empty = pinned("crio", "cri-o/bin/crio", ["README"])
    cut = {**pinned("kata", SHIM, [SHIM], "zstd"), "digest": None}
    os.truncate(cut["download"], 40)
    runsc = pinned("runsc", "runsc", GVISOR)
    outcome = install(empty, cut, runsc)
    assert outcome.unavailable["crio"] == (
        "crio could not be installed: its archive has no program cri-o/bin/crio; "
        "set `program` in the pin of crio"
    )
    assert outcome.unavailable["kata"].startswith("kata could not be installed: tar cannot unpack")
    assert outcome.failed_steps == list(outcome.unavailable.values())
    assert len(outcome.changes) == 1
    assert components.found(runsc)
    assert list(Path(cut["folder"]).parent.iterdir()) == []


def test_a_wrong_digest_stops_before_any_component_is_unpacked(pinned, tmp_path):
    wrong = {**pinned("crun", "crun", ["crun"]), "digest": "sha256:" + "0" * 64}
    with pytest.raises(Refusal, match="is not sha256:000"):
        install(pinned("runsc", "runsc", GVISOR), wrong)
    assert not (tmp_path / "components").exists()


def rewrite_keeping_size_and_time(path):
    before = path.stat()
    path.write_text(path.read_text().upper())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (Path.unlink, "is missing"),
        (rewrite_keeping_size_and_time, "has changed"),
        (lambda path: path.chmod(0o644), "has changed"),
    ],
)
def test_a_damaged_helper_is_noticed_and_put_back(pinned, damage, said):
    runsc = pinned("runsc", "runsc", GVISOR)
    install(runsc)
    sentry = Path(runsc["folder"], GVISOR[-1])
    damage(sentry)
    assert components.found(runsc) is None
    assert components.difference(runsc) == f"{sentry} {said}"
    assert len(install(runsc).changes) == 1
    assert components.found(runsc)


def test_only_a_helper_that_was_touched_is_read_again(pinned, monkeypatch):
    runsc = pinned("runsc", "runsc", GVISOR)
    install(runsc)
    read, entry = [], contents._entry
    monkeypatch.setattr(contents, "_entry", lambda path: read.append(path.name) or entry(path))
    Path(runsc["folder"], GVISOR[-1]).touch()
    assert components.found(runsc)
    assert read == ["gvisor-sentry"]


def test_a_record_without_the_helpers_is_still_valid(pinned):
    runsc = pinned("runsc", "runsc", GVISOR)
    install(runsc)
    reported = components.found(runsc)
    assert set(reported) == {"version", "package", "source", "path", "digest"}
    Path(runsc["folder"], "component.json").write_text(json.dumps(reported))
    assert components.found(runsc) == reported
    assert install(runsc).changes == []


def test_a_go_build_that_has_gained_a_shim_is_unpacked_again(pinned):
    built = {"source": "runsc@v1", "digest": None, "companions": [GVISOR[1]]}
    runsc = {**pinned("runsc", "runsc", ["runsc"]), **built}
    install(runsc)
    assert install(runsc).changes == []
    pinned("runsc", "runsc", GVISOR[:2])
    install(runsc)
    assert tree_of(runsc) == set(GVISOR[:2])
    assert install(runsc).changes == []
