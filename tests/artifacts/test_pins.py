"""Pins, downloads and bundles, against a server on loopback."""

import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from conftest import ROOT
from ruamel.yaml import YAML
from serving import serve

from testbed.artifacts import bundle, downloads, host_downloads
from testbed.artifacts.images.cache import ImageCache
from testbed.artifacts.images.recipes import PACKAGES
from testbed.cli import main
from testbed.config import pins
from testbed.config.source import Node
from testbed.host.common.errors import Refusal
from testbed.planning import pin_sets, reproduction, storage

PROGRAM = Path(shutil.which("true")).read_bytes()
DIGEST = f"sha256:{hashlib.sha256(PROGRAM).hexdigest()}"
URL = "https://downloads.invalid/v{version}/tool.{arch}"


@pytest.fixture
def web(tmp_path):
    folder = tmp_path / "web/downloads.invalid/v1.10"
    folder.mkdir(parents=True)
    (folder / "tool.amd64").write_bytes(PROGRAM)
    (folder / "tool.arm64").write_bytes(PROGRAM + b"other")
    with serve(tmp_path / "web") as served:
        yield served


@pytest.fixture
def settings(tmp_path, web):
    cache = str(tmp_path / "cache")
    return {"cache_dir": cache, "bundle": None, "download_mirror": web[0], "snapshot": None}


def component(arch="amd64", name="tool", **pin):
    entry = pins.declared(Node({name: {"version": "1.10", **pin}}, "all.yml", 3))[name]
    return pins.component(name, entry, arch)


def test_a_download_is_fetched_once_and_checked_every_time(settings, web):
    part = component(url=URL, digests={"amd64": DIGEST})
    assert [downloads.fetch(part, "amd64", settings) for _ in range(2)] == [True, False]
    assert web[1] == ["/downloads.invalid/v1.10/tool.amd64"]
    downloads.cached(part, settings["cache_dir"]).write_bytes(b"bit rot")
    with pytest.raises(Refusal, match="is damaged"):
        downloads.fetch(part, "amd64", settings)


def test_a_wrong_digest_never_enters_the_cache(settings):
    part = component("arm64", url=URL, digests={"arm64": DIGEST})
    with pytest.raises(Refusal, match=f"is pinned to {DIGEST}"):
        downloads.fetch(part, "arm64", settings)
    assert not downloads.cached(part, settings["cache_dir"]).exists()


@pytest.mark.parametrize(
    ("pin", "message"),
    [
        ({"url": URL}, "`testbed pin tool 1.10 --into all.yml`"),
        ({"url": URL, "digests": {"arm64": DIGEST}}, "no digest for amd64.*--arch amd64"),
        ({"url": URL, "version": 1.1}, "put it in quotes"),
        ({"go": "x.invalid/tool", "version": "latest"}, "an exact version"),
        ({"url": URL, "package": "tool"}, "exactly one source"),
        ({"url": "https://x.invalid/{os}"}, "only {version}"),
        ({"package": "tool", "program": "../../bin/sh"}, "not a path inside"),
        ({"package": "tool", "digests": {"amd64": DIGEST}}, "digests.*apt verifies a `package`"),
        ({"go": "x.invalid/t", "version": "v1.0.0", "digests": {"amd64": DIGEST}}, "Go verifies"),
        ({"package": "tool", "sizes": {"amd64": 1}}, "sizes.*only for a `url` or `file`"),
        ({"package": "tool", "split_off": ["tool-cli"]}, "split_off.*only Docker or Podman"),
        ({"name": "podman", "package": "podman", "program": "p"}, "program.*installed whole"),
        ({"name": "docker", "package": "docker.io", "flags": {"a": 1}}, "only a runtime takes"),
        ({"package": "tool", "flags": {"a": "b; c"}}, "without spaces or shell"),
    ],
)
def test_a_bad_pin_is_refused(pin, message):
    with pytest.raises(Refusal, match=message):
        component(**pin)


def test_pin_writes_an_entry_and_keeps_the_rest_of_the_inventory(tmp_path, web, settings):
    inventory = tmp_path / "hosts.yml"
    inventory.write_text("---\n# My lab\nall:\n  hosts:\n    a: {serial: '007'}\n")
    options = ["--into", inventory, "--mirror", web[0], "--cache-dir", settings["cache_dir"]]
    result = CliRunner().invoke(main, ["pin", "tool", "1.10", "--url", URL, *map(str, options)])
    assert result.exit_code == 0, result.output
    assert inventory.read_text().startswith("---\n# My lab\nall:\n  hosts:\n    a: {serial: '007'}")
    entry = YAML(typ="safe").load(inventory)["all"]["vars"]["testbed_components"]["tool"]
    assert entry["digests"]["amd64"] == DIGEST != entry["digests"]["arm64"]
    assert not downloads.fetch(component(**entry), "amd64", settings)

    written = inventory.read_text()
    missing = CliRunner().invoke(main, ["pin", "tool", "2", *map(str, options)])
    assert "404" in missing.stderr
    assert inventory.read_text() == written


@pytest.mark.parametrize(
    ("versions", "file"),
    [
        (["20240729.0"], "runsc"),
        (["20260831.0"], "gvisor.tar.bz2"),
        (["20260817.0", "20261109.0"], "gvisor.tar.zstd"),
        (["20261109.0", "20260817.0"], "runsc"),
    ],
)
def test_pin_finds_each_release_of_gvisor_in_its_own_form(tmp_path, web, versions, file):
    releases = tmp_path / "web/storage.googleapis.com/gvisor/releases/release"
    options = ["--into", tmp_path / "pins.yml", "--mirror", web[0], "--cache-dir", tmp_path]
    for version in versions:
        (releases / version / "x86_64").mkdir(parents=True)
        for name in ("runsc", "gvisor.tar.bz2", "gvisor.tar.zstd"):
            (releases / version / "x86_64" / name).write_text(name)
        arguments = ["pin", "runsc", version, "--arch", "amd64", *map(str, options)]
        assert CliRunner().invoke(main, arguments).exit_code == 0
    entry = YAML(typ="safe").load(tmp_path / "pins.yml")["testbed_components"]["runsc"]
    assert entry["url"].endswith(f"/{{version}}/{{machine}}/{file}")
    assert entry["digests"] == {"amd64": f"sha256:{hashlib.sha256(file.encode()).hexdigest()}"}


def test_every_shipped_pin_has_only_keys_that_take_effect(catalogue):
    for pin_set in catalogue["pin_sets"].values():
        for group in ("components", *pins.MACHINES):
            for name, pin in pin_set.get(group, {}).items():
                assert pins.unused_keys(name, pin) == {}, name


def test_a_run_that_recorded_a_packages_digest_can_still_be_reproduced(tmp_path, catalogue):
    place = shutil.copytree(ROOT / "results/example", tmp_path / "run")
    run = json.loads((place / "run.json").read_text())
    for host in run["pins"].values():
        host["components"]["runc"] = {"package": "runc", "digests": {"amd64": DIGEST}}
    (place / "run.json").write_text(json.dumps(run))
    known = pin_sets.components(catalogue["pin_sets"])
    hosts = reproduction.read(place, catalogue["variants"], known)["hosts"]
    assert [host["components"]["runc"]["digests"] for host in hosts.values()] == [{}]


def test_a_bundle_with_the_former_gvisor_keeps_it(tmp_path, settings, catalogue):
    sets = catalogue["pin_sets"]
    current = sets["upstream"]["components"]["runsc"]
    system = {"id": "debian", "version": "13", "package_arch": "amd64"}
    for pin in (current["former"], current):
        # A stand-in for the release, under its name: choosing reads only the list of files.
        part = pins.component("runsc", pin, "amd64")
        held = downloads.cached(part, settings["cache_dir"])
        held.parent.mkdir(parents=True, exist_ok=True)
        held.write_bytes(PROGRAM)
        setup = {"downloads": [part], "components": [], "tools": [], "images": []}
        (tmp_path / "packages.tar").touch()
        plan = {"system": "debian 13", "arch": "amd64", "setup": setup}
        bundle.write(tmp_path / "bundle.tar", settings, [(plan, str(tmp_path / "packages.tar"))])
        chosen = {"pins": "upstream", "near": False, "components": {}}
        pinned = pin_sets.choose({**chosen, "bundle": tmp_path / "bundle.tar"}, sets, system)[1]
        assert pinned["runsc"]["version"] == pin["version"]
        assert "former" not in pinned["runsc"]
        assert bundle.download_size(tmp_path / "bundle.tar", held.name) == len(PROGRAM)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a Go module of empty programs on a proxy in a folder."""
    if not shutil.which("go"):
        pytest.skip("needs Go")
    monkeypatch.setenv("GOPROXY", (tmp_path / "proxy").as_uri())
    monkeypatch.setenv("GOSUMDB", "off")
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    monkeypatch.setenv("GOFLAGS", "-modcacherw")

    def module(name, *folders):
        versions = tmp_path / "proxy" / name / "@v"
        versions.mkdir(parents=True)
        (versions / "v1.0.0.mod").write_text(f"module {name}\n")
        (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
        (versions / "list").write_text("v1.0.0\n")
        with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
            for folder in folders:
                # New each time, so that Go's build cache does not have it.
                source = f"package main\nfunc main() {{}} // {os.urandom(8).hex()}\n"
                archive.writestr(f"{name}@v1.0.0/{folder}/main.go", source)

    return module


def test_a_go_module_is_built_for_the_hosts_architecture(settings, publish):
    publish("modules.invalid/tools", "tool")
    part, states = component("arm64", go="modules.invalid/tools/tool", version="v1.0.0"), []
    downloads.fetch(part, "arm64", settings, states.append)
    built = downloads.cached(part, settings["cache_dir"])
    assert "GOARCH=arm64" in subprocess.check_output(["go", "version", "-m", built], text=True)
    assert re.search(r"tool@v1.0.0: 1 modules fetched, [1-9]\d* packages compiled", states[-1])


def test_a_cached_runsc_gains_its_shim_and_is_usable_without(settings, publish):
    part = component(name="runsc", go="gvisor.dev/gvisor/runsc", version="v1.0.0")
    lone = downloads.cached(part, settings["cache_dir"])
    lone.parent.mkdir(parents=True)
    lone.write_bytes(PROGRAM)
    plan, said = {"arch": "amd64", "setup": {"downloads": [part]}}, []
    assert host_downloads.fetch_all(plan, settings, said.append, print).copies == {
        part["download"]: str(lone)
    }
    assert "runsc has no shim" in said[0]

    publish("gvisor.dev/gvisor", "shim")
    with tarfile.open(
        host_downloads.fetch_all(plan, settings, print, print).copies[part["download"]]
    ) as tar:
        assert tar.getnames() == ["runsc", "containerd-shim-runsc-v1"]
        assert tar.extractfile("runsc").read() == PROGRAM


@pytest.fixture
def packed(tmp_path, settings):
    part = component(url=URL, digests={"amd64": DIGEST})
    downloads.fetch(part, "amd64", settings)
    setup = {"downloads": [part], "components": [], "tools": ["zstd"], "images": []}
    plan = {"system": "debian 13", "arch": "amd64", "setup": setup}
    (tmp_path / "packages.tar").write_bytes(os.urandom(4096))
    bundle.write(tmp_path / "bundle.tar", settings, [(plan, str(tmp_path / "packages.tar"))])
    return tmp_path / "bundle.tar", plan


def test_a_bundle_serves_only_the_systems_that_it_was_made_for(packed, tmp_path):
    archive, plan = packed
    bundle.unpack(archive, tmp_path / "new")
    assert (tmp_path / "new" / bundle.packages(archive, plan)).stat().st_size == 4096
    with pytest.raises(Refusal, match="no packages for debian 12 amd64"):
        bundle.packages(archive, {**plan, "system": "debian 12"})


@pytest.mark.parametrize("damage", ["flip", "cut", "escape"])
def test_a_damaged_bundle_yields_nothing(packed, tmp_path, damage):
    archive, _ = packed
    data = archive.read_bytes()
    if damage == "escape":
        with tarfile.open(archive, "a") as tar:
            tar.addfile(tarfile.TarInfo("../out"), io.BytesIO())
    else:
        middle = data.index(PROGRAM) + 100
        archive.write_bytes(
            data[:middle] + (b"?" + data[middle + 1 :] if damage == "flip" else b"")
        )
    with pytest.raises(Refusal, match="is damaged"):
        bundle.unpack(archive, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_rebuilt_image_with_other_versions_says_so(settings):
    cache = ImageCache(settings, "amd64")

    def build(**packages):
        cache.folder.mkdir(parents=True)
        cache.archive({"digest": DIGEST}).write_bytes(gzip.compress(PROGRAM))
        differences = cache.admit({"digest": DIGEST, "packages": {**PACKAGES, **packages}})
        shutil.rmtree(cache.folder)
        return differences

    assert build(fio="3.39-1", sysbench="1.0.20+ds-7") == []
    assert build(fio="3.40-1", sysbench="1.0.20+ds-7") == [
        "fio is 3.40-1, and pinned to 3.39",
        "fio is 3.40-1, and was 3.39-1 last time",
    ]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"serial": 0x1234}, "put it in quotes"),
        ({"id": "/dev/nvme0n1"}, "kernel names change"),
        ({"path": "/dev/nvme0n1"}, "is a device"),
        ({"path": "/mnt", "format": True}, "for a whole disk"),
        ({"path": "/mnt", "serial": "A"}, "give one of"),
        ({"serial": "A", "wipe": True}, "name of the data to destroy"),
        ({"serial": "A", "filesystem": "ext3"}, "nearest is 'ext4'"),
    ],
)
def test_a_disk_has_to_be_named_beyond_doubt(entry, message):
    with pytest.raises(Refusal, match=message):
        storage.declared(Node({"nvme": entry}, "all.yml"))
