"""Pins, downloads and bundles, against a server on loopback."""

import gzip
import hashlib
import io
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML
from serving import serve

from testbed import bundle, downloads
from testbed.cli import main
from testbed.host.errors import Refusal
from testbed.images.cache import ImageCache
from testbed.images.recipes import PACKAGES
from testbed.planning import pins, storage
from testbed.planning.source import Node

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


def component(arch="amd64", **pin):
    entry = pins.declared(Node({"tool": {"version": "1.10", **pin}}, "all.yml", 3))["tool"]
    return pins.component("tool", entry, arch)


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


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_go_module_is_built_for_the_hosts_architecture(tmp_path, settings, monkeypatch):
    versions = tmp_path / "proxy/modules.invalid/tool/@v"
    versions.mkdir(parents=True)
    (versions / "v1.0.0.mod").write_text("module modules.invalid/tool\n")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    (versions / "list").write_text("v1.0.0\n")
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as module:
        module.writestr("modules.invalid/tool@v1.0.0/main.go", "package main\nfunc main() {}\n")
    monkeypatch.setenv("GOPROXY", (tmp_path / "proxy").as_uri())
    monkeypatch.setenv("GONOSUMDB", "modules.invalid")
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    monkeypatch.setenv("GOFLAGS", "-modcacherw")
    part = component("arm64", go="modules.invalid/tool", version="v1.0.0")
    downloads.fetch(part, "arm64", settings)
    built = downloads.cached(part, settings["cache_dir"])
    assert "GOARCH=arm64" in subprocess.check_output(["go", "version", "-m", built], text=True)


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
        archive.write_bytes(data[:middle] + (b"?" + data[middle + 1 :]) * (damage == "flip"))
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
