"""Reaching a Debian mirror: the proxy that apt is given, and the archive's keys."""

import lzma
import subprocess

import pytest
from serving import serve

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.provision import debian, proxy

ONE, TWO = "http://me:pw@127.0.0.1:1", "http://127.0.0.1:2"


@pytest.fixture(autouse=True)
def apt_conf(tmp_path, monkeypatch):
    """The only configuration that apt reads."""

    def write(text):
        (tmp_path / "apt.conf").write_text(
            f'Dir::Etc::parts "{tmp_path}/parts"; Dir::Etc::main "{tmp_path}/none"; {text}\n'
        )

    (tmp_path / "parts").mkdir()
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    write("")
    return write


@pytest.mark.parametrize(
    ("settings", "scheme", "expected"),
    [
        ({}, "http", {}),
        ({"http::Proxy": ONE}, "http", {"http_proxy": ONE}),
        ({"http::Proxy": ONE}, "https", {"https_proxy": ONE}),
        ({"http::Proxy": ONE}, "file", {}),
        ({"http::Proxy": ONE, "https::Proxy": TWO}, "https", {"https_proxy": TWO}),
        (
            {"http::Proxy": ONE, "https::Proxy": TWO},
            "http",
            {"http_proxy": ONE, "https_proxy": TWO},
        ),
        ({"http::Proxy": ONE, "http::Proxy::localhost": TWO}, "http", {"http_proxy": TWO}),
        ({"http::Proxy": ONE, "http::Proxy::other": TWO}, "http", {"http_proxy": ONE}),
        ({"http::Proxy::localhost": "DIRECT"}, "http", {"no_proxy": "localhost"}),
    ],
)
def test_the_build_gets_the_proxy_that_apt_would_use(apt_conf, settings, scheme, expected):
    apt_conf(" ".join(f'Acquire::{key} "{value}";' for key, value in settings.items()))
    assert proxy.variables(f"{scheme}://user:secret@localhost:3/debian") == expected


def test_a_script_that_detects_the_proxy_is_asked(apt_conf, tmp_path):
    script = tmp_path / "detect"
    script.write_text(f"#!/bin/sh\necho {TWO}\n")
    script.chmod(0o755)
    # apt's own user could not enter the test's folder.
    apt_conf(f'Acquire::http::Proxy-Auto-Detect "{script}"; APT::Sandbox::User "root";')
    assert proxy.variables("http://localhost:3/debian") == {"http_proxy": TWO}


@pytest.fixture
def mirror(tmp_path):
    """Its keyring package has a version that Debian never had, and two made-up keys."""
    tree, root = tmp_path / "package", tmp_path / "mirror"
    arch = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    name = "pool/main/d/debian-archive-keyring/debian-archive-keyring_2099.1_all.deb"
    index = root / f"dists/trixie/main/binary-{arch}/Packages.xz"
    for folder in (tree / "DEBIAN", (root / name).parent, index.parent):
        folder.mkdir(parents=True)
    (tree / "DEBIAN").chmod(0o755)
    (tree / "DEBIAN/control").write_text(
        "Package: keys\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n"
    )
    (tree / "pinned.pgp").write_text("pinned")
    (tree / "debian-archive-trixie-automatic.pgp").write_text("forged")
    subprocess.run(["dpkg-deb", "--build", tree, root / name], check=True, capture_output=True)
    index.write_bytes(lzma.compress(f"Package: a\nFilename: a.deb\n\nFilename: {name}\n".encode()))
    with serve(root) as (url, _):
        yield url, index


def test_only_pinned_keys_are_taken_from_whichever_package_is_current(
    mirror, tmp_path, monkeypatch
):
    digest = files.file_digest(tmp_path / "package/pinned.pgp")
    monkeypatch.setattr(debian, "_SUITE_KEY", digest)
    monkeypatch.setattr(debian, "_KEYS", {digest})
    assert debian.download_keyring(mirror[0], tmp_path).read_text() == "pinned"


def test_a_package_without_the_pinned_key_is_refused(mirror, tmp_path):
    with pytest.raises(Refusal, match="lacks the pinned key"):
        debian.download_keyring(mirror[0], tmp_path)


def test_an_index_that_is_some_other_page_is_refused(mirror, tmp_path):
    mirror[1].write_text("<html>Please log in</html>")
    with pytest.raises(Refusal, match="is damaged.*check the mirror"):
        debian.download_keyring(mirror[0], tmp_path)
