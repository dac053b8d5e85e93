"""Flattening an image's layers into the one tar file that every stack gets."""

import tarfile

import pytest
from image_archives import docker_archive, docker_members, hard_link, oci_archive, symlink, tar

from testbed.artifacts.images import supplied
from testbed.host.common.errors import Refusal

STANDARD = {
    "./testbed-bash": b"shell",
    "./dev/null": {"type": tarfile.CHRTYPE, "devmajor": 1, "devminor": 3},
    "./usr/bin/fio": b"fio",
}


@pytest.fixture
def flatten(read_suite, tmp_path):
    """Returns the digest of an archive's flat image, and that image's file."""
    (tmp_path / "standard.tar").write_bytes(tar(STANDARD))

    def make(path):
        suite = read_suite(f"stacks: native\nworkloads: {{name: a, image: {path}, command: a}}")
        ((name, source),) = suite["images"].items()
        scratch = tmp_path / f"flat-{path.name}"
        scratch.mkdir()
        return supplied.make(name, source, tmp_path / "standard.tar", scratch)

    return make


@pytest.fixture
def merged(flatten, tmp_path):
    """Returns the content of each file, the target of each symbolic link, and None for the rest."""

    def make(*layers, **settings):
        path = docker_archive(tmp_path / "a.tar", [tar(layer) for layer in layers], **settings)
        with tarfile.open(flatten(path)[1]) as flat:
            return {
                member.name: flat.extractfile(member).read()
                if member.isreg() or member.islnk()
                else member.linkname or None
                for member in flat
            }

    return make


def test_later_layers_replace_and_delete(merged):
    found = merged(
        {"a/old": b"1", "a/kept": b"2", "b/old": b"3", "c/old": b"4", "d/old": b"5", "e": b"6"},
        {"a": None, "a/.wh.old": b"", "b/new": b"7", "b/.wh..wh..opq": b"", ".wh.c": b""},
        {"d": b"8", "e/new": b"9"},
    )
    ours = {name: value for name, value in found.items() if len(name.split("/")[0]) == 1}
    assert ours == {
        **dict.fromkeys("abe"),
        **{"a/kept": b"2", "b/new": b"7", "d": b"8", "e/new": b"9"},
    }


def test_a_hard_link_keeps_the_content_that_it_was_made_with(merged):
    found = merged({"a": b"old", "b": hard_link("a"), "c": hard_link("./a")}, {"a": b"new"})
    assert (found["a"], found["b"], found["c"]) == (b"new", b"old", b"old")


def test_no_file_is_written_through_a_link(merged):
    found = merged(
        {"usr/bin": None, "bin": symlink("usr/bin"), "up": symlink("../../etc")},
        {"bin/tool": b"1", "up/file": b"2", "proc": symlink("/etc")},
    )
    assert (found["usr/bin/tool"], found["etc/file"], found["proc"]) == (b"1", b"2", None)
    assert not {"bin/tool", "up/file"} & found.keys()


def test_only_what_a_sandbox_needs_is_added(merged):
    disk = {"type": tarfile.BLKTYPE, "devmajor": 8}
    found = merged({"app": b"1", "disk": disk, "dev/own": b"2"}, WorkingDir="/srv/new")
    assert found["testbed-bash"] == b"shell"
    assert b"localhost" in found["etc/hosts"]
    assert {"dev/null", "proc", "sys", "tmp", "data", "srv/new"} <= found.keys()
    assert not {"disk", "dev/own", "usr/bin/fio"} & found.keys()


def test_owners_modes_and_capabilities_stay(flatten, tmp_path):
    attributes = {"SCHILY.xattr.security.capability": "c", "SCHILY.xattr.security.selinux": "s"}
    layer = tar({"app": {"uid": 7, "gid": 8, "mode": 0o4750, "pax_headers": attributes}})
    with tarfile.open(flatten(docker_archive(tmp_path / "a.tar", [layer]))[1]) as flat:
        app = flat.getmember("app")
    assert (app.uid, app.gid, app.mode) == (7, 8, 0o4750)
    assert app.pax_headers == {"SCHILY.xattr.security.capability": "c"}


def test_every_format_gives_the_same_bytes(flatten, tmp_path):
    layers = [tar({"b": b"1", "a": b"2"}), tar({"c": hard_link("a")})]
    digest, flat = flatten(docker_archive(tmp_path / "docker.tar", layers, Cmd=["a"]))
    assert flatten(oci_archive(tmp_path / "oci.tar", layers, Cmd=["a"]))[0] == digest
    other = docker_archive(tmp_path / "other.tar", layers[:1], Cmd=["a"])
    assert flatten(other)[0] != digest
    with tarfile.open(flat) as first, tarfile.open(flatten(flat)[1]) as again:
        assert sorted(again.getnames()) == sorted(first.getnames())


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"../a": b"1"}, "it holds '../a'"),
        ({"a": hard_link("b")}, "a hard link to a file that it lacks"),
        ({"a": symlink("a"), "a/b": b"1"}, "form a loop"),
    ],
)
def test_a_bad_layer_is_refused(merged, layer, message):
    with pytest.raises(Refusal, match=message):
        merged(layer)


def test_a_layer_that_is_not_the_images_own_is_refused(flatten, tmp_path):
    members = {**docker_members([tar({"a": b"1"})]), "0/layer.tar": tar({"a": b"2"})}
    (tmp_path / "a.tar").write_bytes(tar(members))
    with pytest.raises(Refusal, match="0/layer.tar of .* is damaged"):
        flatten(tmp_path / "a.tar")
