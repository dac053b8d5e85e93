"""Choosing and checking locked revisions, with real apt and a repository of made-up packages."""

import subprocess

import pytest

from testbed.config import pins
from testbed.host.common import files, paths
from testbed.host.common.errors import Unavailable
from testbed.host.provision import apt, components, dpkg, obtainable

REVISIONS = ("1.0-1", "1.0-2")


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """A folder with the package `mine` in two revisions, whose program holds its revision."""
    folder, index = tmp_path_factory.mktemp("mirror"), []
    for revision in REVISIONS:
        tree, package = folder / revision, folder / f"{revision}.deb"
        control = f"Package: mine\nVersion: {revision}\nArchitecture: all\nDescription: x\n"
        for name, text in (("DEBIAN/control", control), ("usr/bin/mine", revision)):
            (tree / name).parent.mkdir(parents=True)
            (tree / name).write_text(text)
            (tree / name).chmod(0o755)
        subprocess.run(["dpkg-deb", "--build", tree, package], check=True, capture_output=True)
        digest, size = files.file_digest(package).partition(":")[2], package.stat().st_size
        index.append(f"{control}Filename: ./{package.name}\nSize: {size}\nSHA256: {digest}\n")
    (folder / "Packages").write_text("\n".join(index))
    return folder


@pytest.fixture(autouse=True)
def host(mirror, tmp_path, monkeypatch):
    """An apt with only that mirror and no lists yet, and an empty prefix."""
    (tmp_path / "lists/partial").mkdir(parents=True)
    (tmp_path / "empty").mkdir()
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] copy:{mirror} ./\n")
    options = {
        "Dir::Etc::sourcelist": tmp_path / "sources.list",
        "Dir::Etc::sourceparts": tmp_path / "empty",
        "Dir::Etc::parts": tmp_path / "empty",
        "Dir::State::lists": tmp_path / "lists",
        "Dir::Cache": tmp_path / "empty",
        "Dir::Cache::pkgcache": "",
        "Dir::Cache::srcpkgcache": "",
        "APT::Sandbox::User": "root",
    }
    (tmp_path / "apt.conf").write_text("".join(f'{k} "{v}";\n' for k, v in options.items()))
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setattr(obtainable, "_LISTS", tmp_path / "lists")
    monkeypatch.setattr(obtainable, "_SCRATCH", tmp_path)
    monkeypatch.setattr(paths, "COMPONENTS", tmp_path / "components")
    monkeypatch.setattr(dpkg, "end", lambda: None)


@pytest.fixture
def locked(mirror):
    def component(revision, exact=True, program=None):
        digest = files.file_digest(mirror / (program or revision) / "usr/bin/mine")
        lock = {"packages": {"mine": revision}, "digest": digest, "exact": exact}
        return pins.component(
            "mine", {"package": "mine", "version": "1.0", "locked": lock}, "amd64"
        )

    return component


def install(component, check=False):
    return components.Installer(check, apt.Apt(check)).ensure([component], [])


@pytest.mark.parametrize("exact", [True, False])
def test_the_locked_revision_replaces_the_newer_one(locked, exact):
    install(pins.component("mine", {"package": "mine", "version": "1.0"}, "amd64"))
    older = locked("1.0-1", exact)
    assert obtainable.obstacles([older], None) == []
    assert (components.found(older) is None) == exact
    assert install(older).changes == [f"unpack mine=1.0-1 as {older['binary']}"]
    assert components.found(older)["digest"] == older["locked"]["digest"]
    assert install(older).changes == []


def test_a_revision_that_is_gone(locked, tmp_path):
    gone = locked("1.0-0", program="1.0-1")
    (obstacle,) = obtainable.obstacles([gone], None)
    assert obstacle["text"] == "mine=1.0-0 is not in the package sources, which have 1.0-2, 1.0-1"
    assert [path.name for path in (tmp_path / "lists").iterdir()] == ["partial"]
    with pytest.raises(Unavailable, match="no longer have mine=1.0-0"):
        components.packages_of(gone, apt.Apt())
    preferred = locked("1.0-0", exact=False, program="1.0-1")
    assert "unpack mine=1.0-2" in install(preferred).changes[0]
    assert install(preferred).changes == []


def test_a_revision_with_another_program_is_not_installed(locked):
    wrong = locked("1.0-1", program="1.0-2")
    (obstacle,) = obtainable.obstacles([wrong], None)
    assert "no program in there has the lock's digest" in obstacle["text"]
    assert "and the lock has" in install(wrong).failed_steps[0]
    assert not (paths.COMPONENTS / "mine/1.0").exists()


def test_a_bundle_replaces_the_package_sources(locked):
    assert obtainable.obstacles([locked("1.0-1")], ["mine=1.0-1"]) == []
    (obstacle,) = obtainable.obstacles([locked("1.0-1")], ["mine=1.0-2"])
    assert obstacle["text"] == "mine=1.0-1 is not in the bundle"


def test_a_check_does_not_take_old_lists_for_a_lost_revision(locked):
    outcome = install(locked("1.0-1"), check=True)
    assert (outcome.unavailable, len(outcome.changes)) == ({}, 1)
